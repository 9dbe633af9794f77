#include "cpu/rnn/workspace.hpp"

#include <algorithm>

#include "cpu/matrix_pack.hpp"

namespace tenon::cpu {
namespace {

constexpr Rows Record::*parts[] = {&Record::gates,         &Record::extra,         &Record::h,
                                   &Record::unprojected,   &Record::diff_gates,    &Record::diff_extra,
                                   &Record::diff_peephole, &Record::diff_projected};

}  // namespace

Rows take_rows(detail::Scratch& scratch, int64_t rows, int64_t width) {
  const int64_t stride = spread_stride(width);
  return {scratch.take<float>(rows * stride), stride};
}

Rows take_zeros(detail::Scratch& scratch, int64_t rows, int64_t width) {
  const Rows zeros = take_rows(scratch, rows, width);
  std::fill_n(zeros.data, rows * zeros.stride, 0.0F);
  return zeros;
}

Workspace::Workspace(const RnnProblem& problem, const void* data)
    : problem_(problem),
      data_(static_cast<float*>(const_cast<void*>(data))),
      output_stride_(spread_stride(problem.output_width(0))) {
  const auto keep = [&](Rows& part, bool needed, int64_t width) {
    record_stride_ += part.stride = needed ? spread_stride(width) : 0;
  };
  const Rnn::Cell cell = problem.network.cell;
  const int64_t hidden = padded(problem.hidden);
  keep(strides_.gates, true, problem.gates * hidden);
  keep(strides_.extra, cell != Rnn::plain, hidden);
  keep(strides_.h, true, problem.state);
  keep(strides_.unprojected, problem.has_projection, hidden);
  keep(strides_.diff_gates, true, problem.gates * hidden);
  keep(strides_.diff_extra, cell == Rnn::gru_linear_before_reset, hidden);
  keep(strides_.diff_peephole, problem.has_peephole, 3 * hidden);
  keep(strides_.diff_projected, problem.has_projection, problem.outputs);
}

double Workspace::row_size() const {
  const auto layers = static_cast<double>(problem_.layers);
  return layers * problem_.directions * static_cast<double>(record_stride_) +
         (layers - 1) * static_cast<double>(output_stride_);
}

Record Workspace::record(int64_t layer, int direction) const {
  Record record = strides_;
  float* next = data_ + problem_.index(layer, direction) * record_stride_ * problem_.rows;
  for (const auto part : parts) {
    (record.*part).data = next;
    next += (record.*part).stride * problem_.rows;
  }
  return record;
}

Rows Workspace::output(int64_t layer) const {
  const int64_t before = problem_.index(problem_.layers, 0) * record_stride_ + layer * output_stride_;
  return {data_ + before * problem_.rows, output_stride_};
}

}  // namespace tenon::cpu
