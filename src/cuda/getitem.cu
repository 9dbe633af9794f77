#include "cuda/operators.hpp"
#include "cuda/rows.cuh"

namespace tenon::cuda {
namespace {

struct GatherJob {
  RowFinder finder;
  Items items;
  Walk<1> places;
  Walk<2> row;
  const char* table;
  char* picked;
  int64_t size;
};

template <class Bits>
TENON_KERNEL gather_kernel(const __grid_constant__ GatherJob job) {
  if (item_index() >= job.items.count()) return;
  const auto [position, packet] = job.items.at(item_index());
  const int64_t row = job.finder.row(position);
  const auto within = job.row.locate(packet);
  Bits value{};
  if (row != no_row)
    value =
        *reinterpret_cast<const Bits*>(job.table + (row + within.offsets[GetitemProblem::table_operand]) * job.size);
  const int64_t destination = job.places.locate(position).offsets[0] + within.offsets[GetitemProblem::picked_operand];
  *reinterpret_cast<Bits*>(job.picked + destination * job.size) = value;
}

}  // namespace

void getitem(const GetitemProblem& problem, const Context& context) {
  detail::DeviceScratch scratch(Device::cuda(current_device()), context);
  const RowFinder finder = prepare_rows(problem, scratch, context);
  if (problem.used == 0) return;

  const int64_t width = row_access_width(problem);
  const Walk<2> row = row_walk(problem, width);
  const GatherJob job{finder,
                      Items(problem, problem.used, row.count()),
                      Walk<1>(problem.places),
                      row,
                      static_cast<const char*>(problem.table),
                      static_cast<char*>(problem.picked),
                      size_of(problem.type)};
  with_bits(width * job.size,
            [&]<class Bits>(Bits /*tag*/) { launch_for_each(gather_kernel<Bits>, job.items.count(), job, context); });
}

}  // namespace tenon::cuda
