#include "cpu/getitem.hpp"

#include "core/threads.hpp"
#include "cpu/getitem_strips.hpp"
#include "cpu/kernels.hpp"

namespace tenon::cpu {
namespace {

void gather(const GetitemProblem& problem, const Positions& positions, const Context& context) {
  const Strips strips(problem, positions);
  const GetitemTypeKernels& type_kernels = kernels().getitem.of(problem.type);
  const auto kernel = type_kernels.gather;

  const auto gather_part = [&](int64_t first_strip, int64_t last_strip, int64_t begin, int64_t end) {
    begin = strips.move_packed(type_kernels.gather_packed, positions, begin, end);
    if (begin == end) return;
    Batch batch(positions, min(strips.batch(), end - begin));
    for (; begin < end; begin += strips.batch()) {
      const int64_t count = min(strips.batch(), end - begin);
      if (!batch.load(begin, count)) {
        int64_t zero = 0;
        batch.keep({.first = -1, .last = 0});
        strips.for_each(first_strip, last_strip, [&](RowPairs strip) {
          strip.table = &zero;
          strip.table_column = 0;
          kernel(batch.in(strip));
        });
        batch.load(begin, count);
        batch.keep({.first = 0, .last = positions.key_count()});
      }
      strips.for_each(first_strip, last_strip, [&](const RowPairs& strip) { strips.gather(kernel, batch.in(strip)); });
    }
  };

  strips.share(threads_for(context, strips.nanoseconds()), problem.used, gather_part);
}

}  // namespace

void getitem(const GetitemProblem& problem, const Context& context) {
  const Positions positions(problem, context);
  if (problem.used > 0) gather(problem, positions, context);
  positions.report();
}

}  // namespace tenon::cpu
