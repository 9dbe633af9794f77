#include "cpu/norm.hpp"

#include <algorithm>

#include "cpu/copy.hpp"
#include "cpu/kernels.hpp"
#include "cpu/kernels/tile.hpp"

namespace tenon::cpu {
namespace {

constexpr Context one_thread = {.max_threads = 1};

void clear(const ConstView* output) {
  if (output != nullptr) fill(View(const_cast<void*>(output->data()), *output), 0, one_thread);
}

}  // namespace

void write_gradient(float* terms, int64_t parts, int64_t count, const View* gradient, bool accumulate) {
  if (gradient == nullptr) return;
  kernels().tile.fold(terms, parts, count);
  if (accumulate) {
    detail::Scratch scratch;
    const float* const old = floats_of(gradient, gradient->count(), 0, scratch);
    std::transform(old, old + gradient->count(), terms, terms, std::plus());
  }
  write_floats(terms, gradient);
}

void normalize(const Norm& norm) {
  if (norm.x->count() > 0) return norm.by_rows() ? normalize_rows(norm) : normalize_channels(norm);
  if (norm.computes_statistics()) {
    clear(norm.mean);
    clear(norm.variance);
  }
  if (!norm.accumulate) {
    clear(norm.dscale);
    clear(norm.dshift);
  }
}

}  // namespace tenon::cpu
