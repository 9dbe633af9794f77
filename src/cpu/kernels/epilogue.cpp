// An interpreter whose operands are half the register file: a group of vectors is loaded, goes through all the steps in
// registers, and is stored. Any chain thus makes one pass over memory, and choosing a step costs one jump a group.

#include "cpu/kernels/epilogue.hpp"

#include "cpu/kernels/activate.hpp"
#include "cpu/kernels/convert.hpp"
#include "cpu/simd/derivative.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

/// `runs` stretches of a plane's rows, each of `width` vectors.
template <int runs, int width, class Extent>
class Group {
 public:
  /// `staged` has room for a group. It lies outside, so that the members can stay in registers.
  TENON_INLINE Group(const PlaneEpilogue& plane, Extent extent, float* staged)
      : plane_(plane), extent_(extent), staged_(staged) {}

  /// Computes columns [first, end), in the order of memory.
  TENON_INLINE void sweep(int64_t first, int64_t end) {
    int64_t row = 0;
    int64_t column = first;
    for (int64_t left = plane_.rows * divide_up(end - first, width * lanes); left > 0; left -= runs) {
      count_ = static_cast<int>(min(left, runs));
      TENON_UNROLL
      for (int r = 0; r < runs; ++r) {
        rows_[r] = row;
        columns_[r] = column;
        if (r + 1 >= left) continue;  // A short group repeats its last run, and does not store the repeats.
        column += width * lanes;
        if (width == 1 || column >= end) column = first, ++row;
      }
      with_f32_or_narrower(plane_.values.type, [&]<class T>(T* /*tag*/) TENON_LAMBDA { read(plane_.values.as<T>()); });
      for (const PlaneStep* step = plane_.first_step; step != plane_.end_step; ++step) apply(*step);
      with_f32_or_narrower(plane_.output.type, [&]<class T>(T* /*tag*/) TENON_LAMBDA { write(plane_.output.as<T>()); });
    }
  }

 private:
  template <class Visit>
  TENON_INLINE static void with_f32_or_narrower(Type type, Visit visit) {
    with_storage_of(type, [&]<class T>(T* tag) TENON_LAMBDA {
      if constexpr (sizeof(T) <= 4 && !std::is_same_v<T, bool>) {
        visit(tag);
      } else {
        __builtin_unreachable();
      }
    });
  }

  template <class Visit>
  TENON_INLINE void for_each(Visit visit) {
    TENON_UNROLL
    for (int r = 0; r < runs; ++r) {
      TENON_UNROLL
      for (int v = 0; v < width; ++v) visit(x_[r][v], r, v);
    }
  }

  template <class T>
  TENON_INLINE T* start_of(int r, T* data, int64_t row) const {
    return data + rows_[r] * row + columns_[r];
  }

  template <class T>
  TENON_INLINE void look_ahead(Matrix<T> matrix, int64_t bytes) const {
    if (bytes == 0) return;
    TENON_UNROLL
    for (int r = 0; r < runs; ++r) prefetch_run<width * lanes>(start_of(r, matrix.data, matrix.row), bytes);
  }

  template <class T>
  TENON_INLINE void read(Matrix<T> from) {
    look_ahead(from, plane_.values_ahead_bytes);
    for_each([&](F32& x, int r, int v)
                 TENON_LAMBDA { x = load(start_of(r, from.data, from.row) + v * lanes, extent_); });
  }

  template <class T>
  TENON_INLINE void write(Matrix<T> to) {
    look_ahead(to, plane_.output_ahead_bytes);
    TENON_UNROLL
    for (int r = 0; r < runs; ++r) {
      if (r >= count_) break;
      if constexpr (width == block_vectors) {
        store_block(start_of(r, to.data, to.row), x_[r], plane_.streams);
      } else {
        store(start_of(r, to.data, to.row), x_[r][0], extent_);
      }
    }
  }

  TENON_INLINE void apply(const PlaneStep& step) {
    if (step.kind == Formula::activation) return is_long(step) ? call_out(step) : activation(step);
    const auto* const floats = static_cast<const float*>(step.operand);
    // Partial and converting loads are too long to repeat in every formula, so those operands wait in `staged_`.
    const float* starts[runs];
    if (width > 1 && step.type == Type::f32 && step.scale == 1 && !step.uniform && !is_long(step)) {
      look_ahead(Matrix<const float>{floats, step.row}, step.ahead_bytes);
      for_each([&](F32& /*x*/, int r, int /*v*/) TENON_LAMBDA { starts[r] = start_of(r, floats, step.row); });
    } else if (width > 1 && step.uniform && !is_long(step)) {
      return combine(step,
                     [&](int r, int /*v*/) TENON_LAMBDA { return splat(step.scale * floats[rows_[r] * step.row]); });
    } else {
      stage(step);
      if (is_long(step)) return call_out(step);
      for_each([&](F32& /*x*/, int r, int /*v*/) TENON_LAMBDA { starts[r] = staged_ + r * width * lanes; });
    }
    combine(step, [&](int r, int v) TENON_LAMBDA { return load(starts[r] + v * lanes); });
  }

  TENON_INLINE void stage(const PlaneStep& step) {
    const float scale = step.scale;
    const auto each = [&](auto operand) TENON_LAMBDA {
      for_each([&](F32& /*x*/, int r, int v)
                   TENON_LAMBDA { store(staged_ + (r * width + v) * lanes, scale * operand(r, v)); });
    };
    if (step.uniform) {
      return each([&](int r, int /*v*/)
                      TENON_LAMBDA { return splat(static_cast<const float*>(step.operand)[rows_[r] * step.row]); });
    }
    with_f32_or_narrower(step.type, [&]<class T>(T* /*tag*/) TENON_LAMBDA {
      const Matrix<const T> from = {static_cast<const T*>(step.operand), step.row};
      look_ahead(from, step.ahead_bytes);
      each([&](int r, int v) TENON_LAMBDA { return load(start_of(r, from.data, from.row) + v * lanes, extent_); });
    });
  }

  template <class Operand>
  TENON_INLINE void combine(const Formula& step, Operand operand) {
    const auto each = [&](auto formula) TENON_LAMBDA {
      for_each([&](F32& x, int r, int v) TENON_LAMBDA { x = formula(x, operand(r, v)); });
    };
    if (step.kind == Formula::prelu) return each([](F32 x, F32 y) { return prelu(x, y); });
    if (step.kind == Formula::accumulate) return each([&](F32 x, F32 y) { return x + step.alpha * (y - step.beta); });
    if (step.kind != Formula::binary) {
      if (step.alpha == 0) return each([](F32 x, F32 dy) { return relu_gradient(x, dy); });
      return each([&](F32 x, F32 dy) { return prelu_gradient(x, dy, step.alpha); });
    }
    switch (step.formula) {
      // clang-format off
      case Binary::add: return each([](F32 x, F32 y) { return x + y; });
      case Binary::subtract: return each([](F32 x, F32 y) { return x - y; });
      case Binary::multiply: return each([](F32 x, F32 y) { return x * y; });
      case Binary::divide: return each([](F32 x, F32 y) { return x / y; });
      case Binary::minimum: return each([](F32 x, F32 y) { return minimum(x, y); });
      case Binary::maximum: return each([](F32 x, F32 y) { return maximum(x, y); });
      case Binary::equal: return each([](F32 x, F32 y) { return one_if(x == y); });
      case Binary::not_equal: return each([](F32 x, F32 y) { return one_if(x != y); });
      case Binary::less: return each([](F32 x, F32 y) { return one_if(x < y); });
      case Binary::less_equal: return each([](F32 x, F32 y) { return one_if(x <= y); });
      case Binary::greater: return each([](F32 x, F32 y) { return one_if(x > y); });
      case Binary::greater_equal: return each([](F32 x, F32 y) { return one_if(x >= y); });
      default: __builtin_unreachable();
        // clang-format on
    }
  }

  TENON_INLINE void activation(const Formula& step) {
    const auto each = [&](auto formula) TENON_LAMBDA {
      for_each([&](F32& x, int /*r*/, int /*v*/) TENON_LAMBDA { x = formula(x); });
    };
    if (step.formula == Activation::relu) {
      if (step.alpha == 0) return each([](F32 x) { return relu(x); });
      return each([&](F32 x) { return prelu(x, splat(step.alpha)); });
    }
    if (step.formula == Activation::linear) return each([&](F32 x) { return step.alpha * x + step.beta; });
    each([&](F32 x) { return clip(x, step.alpha, step.beta); });
  }

  // A long formula needs the registers for itself.
  TENON_INLINE void call_out(const Formula& step) {
    alignas(F32) float spilled[runs * width * lanes];
    for_each([&](F32& x, int r, int v) TENON_LAMBDA { store(spilled + (r * width + v) * lanes, x); });
    activate(step, {count_ * width * lanes, spilled, staged_, spilled, 0});
    for_each([&](F32& x, int r, int v) TENON_LAMBDA { x = load(spilled + (r * width + v) * lanes); });
  }

  const PlaneEpilogue& plane_;
  Extent extent_;
  float* staged_;
  int count_ = 0;
  int64_t rows_[runs] = {};
  int64_t columns_[runs] = {};
  F32 x_[runs][width] = {};
};

[[gnu::noinline]] void apply_to_blocks(const PlaneEpilogue& plane, int64_t columns) {
  alignas(F32) float staged[registers / 2 * lanes];
  Group<registers / 2 / block_vectors, block_vectors, Whole>(plane, {}, staged).sweep(0, columns);
}

[[gnu::noinline]] void apply_to_vectors(const PlaneEpilogue& plane, int64_t first) {
  const int64_t end = min(first + lanes, plane.columns);
  alignas(F32) float staged[registers / 4 * lanes];
  Group<registers / 4, 1, Part>(plane, Part(end - first), staged).sweep(first, end);
}

/// Whether the plane is one long formula on floats, which then needs no interpreter.
bool is_one_call(const PlaneEpilogue& plane) {
  if (plane.end_step - plane.first_step != 1) return false;
  const PlaneStep& step = *plane.first_step;
  return is_long(step) && plane.values.type == Type::f32 && plane.output.type == Type::f32 &&
         (step.kind == Formula::activation || (step.type == Type::f32 && step.scale == 1 && !step.uniform));
}

void call_on_rows(const PlaneEpilogue& plane, int64_t columns) {
  const PlaneStep& step = *plane.first_step;
  for (int64_t row = 0; row < plane.rows; ++row) {
    const float* const dy =
        step.kind == Formula::activation ? nullptr : static_cast<const float*>(step.operand) + row * step.row;
    activate(step, {columns, plane.values.as<float>().at(row, 0), dy, plane.output.as<float>().at(row, 0),
                    plane.values_ahead_bytes});
  }
}

void apply(const PlaneEpilogue& plane) {
  const int64_t whole = plane.columns / block_elements * block_elements;
  if (whole > 0) is_one_call(plane) ? call_on_rows(plane, whole) : apply_to_blocks(plane, whole);
  for (int64_t column = whole; column < plane.columns; column += lanes) apply_to_vectors(plane, column);
  if (plane.streams) finish_streaming();
}

}  // namespace

extern constinit const EpilogueKernels epilogue_kernels{.apply = apply};

}  // namespace tenon::cpu::TENON_TARGET
