// Both directions are a softmax that keeps its statistics, and then a correction at each example's label.

#include "cpu/cross_entropy.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "cpu/copy.hpp"
#include "cpu/kernels.hpp"
#include "cpu/panels.hpp"
#include "tenon/detail/fail.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {
namespace {

using Batch = Panels::Batch;

enum Operand { dlogits_operand, logits_operand, labels_operand = panel_operands, loss_operand };

/// A tensor that broadcasts to the labels, repeated to the shape of the logits.
ConstView at_every_class(const ConstView& tensor, const Classification& problem) {
  Dims strides = problem.logits.shape();
  int own = tensor.rank();
  for (int axis = strides.size() - 1; axis >= 0; --axis) {
    const bool moves = axis != problem.axis && --own >= 0 && tensor.shape()[own] > 1;
    strides[axis] = moves ? tensor.strides()[own] : 0;
  }
  return {tensor.data(), Layout(tensor.type(), problem.logits.shape(), strides)};
}

void copy_element(const void* from, void* to, int64_t size) {
  if (size == sizeof(float)) {
    std::memcpy(to, from, sizeof(float));
  } else {
    std::memcpy(to, from, sizeof(Float16));
  }
}

/// A few values for each example, in the order of the walk.
class Examples {
 public:
  /// `loss` is its gradient if there are `dlogits`.
  Examples(const Classification& problem, const ConstView& loss, const View* dlogits, const Context& context)
      : problem_(problem),
        labels_(at_every_class(problem.labels, problem)),
        loss_(at_every_class(loss, problem)),
        dlogits_(dlogits),
        panels_({dlogits, &problem.logits, nullptr, &labels_, &loss_}, problem.axis, context),
        peaks_(scratch_.take<float>(panels_.lines())),
        sums_(scratch_.take<float>(panels_.lines())),
        weights_(scratch_.take<float>(panels_.lines())),
        values_(scratch_.take<float>(panels_.lines())) {}

  void compute() const {
    std::atomic<bool> valid = true;
    panels_.for_each_batch([&](const Batch& batch) {
      if (!gather(batch)) valid = false;
    });
    if (!valid) refuse_first_bad_label();
    const Pass pass = dlogits_ != nullptr ? Pass::whole : Pass::measure;
    panels_.run(kernels().softmax.forward(panels_.grain(), panels_.type()),
                {.pass = pass, .scales = weights_, .peaks = peaks_, .sums = sums_});
    panels_.for_each_batch([&](const Batch& batch) { dlogits_ != nullptr ? correct(batch) : write_losses(batch); });
  }

 private:
  int64_t classes() const { return problem_.logits.shape()[problem_.axis]; }
  bool is_bad(int64_t label) const { return label != problem_.ignored_label && (label < 0 || label >= classes()); }

  int64_t label_at(int64_t offset) const {
    if (labels_.type() == Type::i32) return static_cast<const std::int32_t*>(labels_.data())[offset];
    return static_cast<const int64_t*>(labels_.data())[offset];
  }
  int64_t label_of(const Batch& batch, int64_t line) const {
    return label_at(batch.offsets[labels_operand] + line * panels_.line_stride(labels_operand));
  }

  void* element(const ConstView& view, Operand operand, const Batch& batch, int64_t line, int64_t label) const {
    const int64_t offset =
        batch.offsets[operand] + line * panels_.line_stride(operand) + label * panels_.element_stride(operand);
    return const_cast<void*>(advance(view.data(), offset * size_of(view.type())));
  }

  /// Finds each example's weight, and the logit of its label. Returns whether all labels are good.
  bool gather(const Batch& batch) const {
    const int64_t count = batch.lines;
    float* const weights = weights_ + batch.first;
    if (dlogits_ == nullptr) {
      std::fill_n(weights, count, 1.0F);
    } else {
      PlaneCopier(loss_.type(), Type::f32)(
          {1, count, element(loss_, loss_operand, batch, 0, 0), 0, panels_.line_stride(loss_operand), weights, 0, 1});
    }

    void* const picked = peaks_ + batch.first;  // Not yet in use.
    const int64_t size = size_of(problem_.logits.type());
    for (int64_t line = 0; line < count; ++line) {
      int64_t label = label_of(batch, line);
      if (is_bad(label)) return false;
      if (label == problem_.ignored_label) {
        weights[line] = 0;
        label = 0;
      }
      copy_element(element(problem_.logits, logits_operand, batch, line, label), advance(picked, line * size), size);
    }
    PlaneCopier(problem_.logits.type(), Type::f32)({1, count, picked, 0, 1, values_ + batch.first, 0, 1});
    return true;
  }

  void refuse_first_bad_label() const {
    const LoopPlan plan = plan_row_major(problem_.labels.shape(), {&problem_.labels});
    LoopCursor cursor(plan, 0, 0);
    for (int64_t position = 0; position < problem_.labels.count(); ++position, cursor.next()) {
      const int64_t label = label_at(cursor.offset(0));
      if (!is_bad(label)) continue;
      detail::fail(ErrorKind::index_out_of_range, problem_.who, "element ", position, " of labels is ", label,
                   " but there are ", classes(), " classes");
    }
  }

  LabelledLines lines_of(const Batch& batch) const {
    return {batch.lines, peaks_ + batch.first, sums_ + batch.first, weights_ + batch.first, values_ + batch.first};
  }

  void write_losses(const Batch& batch) const {
    kernels().softmax.losses(lines_of(batch));
    PlaneCopier(Type::f32,
                loss_.type())({1, batch.lines, values_ + batch.first, 0, 1, element(loss_, loss_operand, batch, 0, 0),
                               0, panels_.line_stride(loss_operand)});
  }

  // Each label's gradient is computed afresh, so that it is rounded only once.
  void correct(const Batch& batch) const {
    kernels().softmax.label_gradients(lines_of(batch));
    void* const rounded = peaks_ + batch.first;  // No longer in use.
    PlaneCopier(Type::f32, dlogits_->type())({1, batch.lines, values_ + batch.first, 0, 1, rounded, 0, 1});
    const int64_t size = size_of(dlogits_->type());
    for (int64_t line = 0; line < batch.lines; ++line) {
      const int64_t label = label_of(batch, line);
      if (label == problem_.ignored_label) continue;
      copy_element(advance(rounded, line * size), element(*dlogits_, dlogits_operand, batch, line, label), size);
    }
  }

  const Classification& problem_;
  ConstView labels_;
  ConstView loss_;
  const View* dlogits_;
  Panels panels_;
  detail::Scratch scratch_;
  float* peaks_;
  float* sums_;
  float* weights_;
  float* values_;
};

}  // namespace

void cross_entropy(const Classification& problem, const View& loss, const Context& context) {
  if (problem.labels.count() > 0) Examples(problem, loss, nullptr, context).compute();
}

void cross_entropy_backward(const Classification& problem, const ConstView& dloss, const View& dlogits,
                            const Context& context) {
  if (problem.labels.count() > 0) Examples(problem, dloss, &dlogits, context).compute();
}

}  // namespace tenon::cpu
