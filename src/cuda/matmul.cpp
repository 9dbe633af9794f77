// Matmul on any tensors. What cuBLASLt cannot take as it lies goes through scratch.

#include <cstdint>

#include "cuda/blas.hpp"
#include "cuda/operators.hpp"
#include "cuda/stand_in.hpp"
#include "tenon/detail/fail.hpp"

namespace tenon::cuda {
namespace {

// A thinner slice of a wide matrix is always copied densely, so that no stand-in is as large as its parent.
constexpr int64_t most_spread = 4;

// A batch is gathered to save calls if it takes more than the copies would, and each call would move less memory than
// a GPU does in the time of a launch.
constexpr int64_t most_idle_calls = 4;
constexpr int64_t elements_per_launch = 1 << 20;
// Gathering repeats what is broadcast. Past this many elements it may not grow by more than `most_spread`.
constexpr int64_t freely_gathered = 1 << 26;

bool is_aligned(const ConstView& view) { return reinterpret_cast<std::uintptr_t>(view.data()) % matrix_alignment == 0; }

/// `input` with each batch axis that does not move shortened to 1.
ConstView without_repeats(const ConstView& input) {
  Dims shape = input.shape();
  for (int axis = 0; axis < input.rank() - 2; ++axis) shape[axis] = input.strides()[axis] == 0 ? 1 : shape[axis];
  return {input.data(), Layout(input.type(), shape, input.strides()), input.device()};
}

/// `input` at `shape`, which it broadcasts to.
ConstView stretched(const ConstView& input, const Dims& shape) {
  Dims strides;
  for (int axis = input.rank() - shape.size(); axis < input.rank(); ++axis)
    strides.push_back(axis < 0 || input.shape()[axis] == 1 ? 0 : input.strides()[axis]);
  return {input.data(), Layout(input.type(), shape, strides), input.device()};
}

/// The layout in which cuBLASLt sees `tensor` as `type`. Its address has no say, so that it cannot change the bits.
Layout blas_layout(const Layout& tensor, Type type) {
  const bool suits =
      tensor.type() == type && lines_of(tensor) && StandIn::span_of(tensor) <= most_spread * tensor.count();
  return suits ? tensor : Layout(type, tensor.shape());
}

/// `matrices` with a batch that is one row-major loop over `batch`.
Layout gathered(const Layout& matrices, Dims batch) {
  const Layout own = batch_of(matrices);
  if (loop_count(plan_row_major(batch, {&own}), 1) == 1) return matrices;
  for (const int from_end : {2, 1}) batch.push_back(matrices.shape()[matrices.rank() - from_end]);
  return {matrices.type(), batch};
}

struct Layouts {
  Layout a;
  Layout b;
  Layout c;

  int64_t count() const { return a.count() + b.count() + c.count(); }
};

Layouts choose_layouts(const Layout& a, const Layout& b, const Layout& c, Type factors) {
  const Layouts plain = {blas_layout(a, factors), blas_layout(b, factors),
                         blas_layout(c, c.type() == factors ? factors : Type::f32)};
  const int64_t calls = count_calls({{nullptr, plain.a}, {nullptr, plain.b}, {nullptr, plain.c}});
  if (calls <= most_idle_calls) return plain;
  const Dims batch = batch_of(c).shape();
  const Layouts merged = {gathered(plain.a, batch), gathered(plain.b, batch), gathered(plain.c, batch)};
  const bool pays = merged.count() / calls < elements_per_launch &&
                    merged.count() <= max(freely_gathered, most_spread * plain.count());
  return pays ? merged : plain;
}

class Product {
 public:
  Product(const MatmulProblem& problem, const Context& context)
      : c_(problem.c), fusion_(problem.fusion), context_(context), scratch_(c_.device(), context) {}

  void run(const ConstView& a, const ConstView& b) {
    const Type factors = a.type() == b.type() ? a.type() : Type::f32;
    const Layouts layouts = choose_layouts(a, b, c_, factors);
    const View left = loaded(a, layouts.a);
    const View right = loaded(b, layouts.b);

    // The result is rounded only once, so a 16-bit `c` can hold no more than one of the addends beforehand.
    const Type sums = layouts.c.type();
    const ConstView* const bias = fusion_.bias;
    const bool holds_bias = bias == nullptr || sums == Type::f32 || sums == bias->type();
    if (bias != nullptr && holds_bias && multiply_with_bias(left, right, layouts.c)) return;
    if (sums != Type::f32 && holds_bias && (bias == nullptr || fusion_.beta == 0) &&
        multiply_onto(left, right, layouts.c))
      return;
    detail::require_support(multiply_onto(left, right, sums == Type::f32 ? layouts.c : Layout(Type::f32, c_.shape())),
                            "cuBLASLt", "it has no kernel for ", a.shape(), " times ", b.shape(), " in ", factors);
  }

  /// With no depth, the product is that of a column and a row of zeros.
  void run_empty() {
    const View zero(scratch_.take<float>(1), Layout(c_.type(), {}), c_.device());
    fill(zero, 0, context_);
    const int last = c_.rank() - 1;
    run(stretched(zero, {c_.shape()[last - 1], 1}), stretched(zero, {1, c_.shape()[last]}));
  }

 private:
  StandIn place(const ConstView& tensor, const Layout& layout) {
    const bool is_own =
        layout.type() == tensor.type() && layout.shape() == tensor.shape() && layout.strides() == tensor.strides();
    return is_own && is_aligned(tensor) ? StandIn(tensor) : StandIn(tensor, layout, scratch_);
  }

  View loaded(const ConstView& tensor, const Layout& layout) {
    const StandIn stand_in = place(tensor, layout);
    stand_in.load(context_);
    return stand_in.view();
  }

  /// The bias as a vector, if it is the same for every line of `c`.
  std::optional<ConstView> bias_along(const Lines& lines) const {
    const ConstView bias = stretched(*fusion_.bias, c_.shape());
    const int along = bias.rank() - (lines.are_rows ? 1 : 2);
    for (int axis = 0; axis < bias.rank(); ++axis) {
      if (axis != along && bias.strides()[axis] != 0) return std::nullopt;
    }
    return ConstView(bias.data(), Layout(bias.type(), {lines.length}, {bias.strides()[along]}), bias.device());
  }

  /// With the bias in cuBLASLt's epilogue, if it can be.
  bool multiply_with_bias(const View& a, const View& b, const Layout& layout) {
    const std::optional<ConstView> bias = bias_along(lines_of(layout).value());
    if (!bias) return false;
    const View vector = loaded(*bias, Layout(layout.type(), bias->shape()));
    const StandIn c = place(c_, layout);
    if (fusion_.beta != 0) c.load(context_);
    if (!multiply({a, b, c.view(), fusion_.alpha, fusion_.beta, vector.data()}, context_)) return false;
    c.store(context_);
    return true;
  }

  /// Onto the old `c` or the bias. If there are both, the bias is added afterwards.
  bool multiply_onto(const View& a, const View& b, const Layout& layout) {
    const StandIn c = place(c_, layout);
    const bool from_bias = fusion_.bias != nullptr && fusion_.beta == 0;
    if (from_bias) copy(*fusion_.bias, c.view(), context_);
    if (fusion_.beta != 0) c.load(context_);
    if (!multiply({a, b, c.view(), fusion_.alpha, from_bias ? 1 : fusion_.beta}, context_)) return false;
    if (fusion_.bias != nullptr && !from_bias) sum_rows(stretched(*fusion_.bias, c_.shape()), c.view(), true, context_);
    c.store(context_);
    return true;
  }

  const View& c_;
  const Fusion& fusion_;
  const Context& context_;
  detail::DeviceScratch scratch_;
};

}  // namespace

void matmul(const MatmulProblem& problem, const Context& context) {
  const int64_t rows = problem.c.shape()[problem.c.rank() - 2];
  const int64_t columns = problem.c.shape()[problem.c.rank() - 1];
  const int64_t depth = problem.a.shape()[problem.a.rank() - 1];
  detail::require_support(max(depth, max(rows, columns)) <= INT32_MAX, "matmul", "on CUDA the rows (", rows,
                          "), the depth (", depth, ") and the columns (", columns, ") must each be under 2^31");
  Product product(problem, context);
  depth == 0 ? product.run_empty() : product.run(without_repeats(problem.a), without_repeats(problem.b));
}

}  // namespace tenon::cuda
