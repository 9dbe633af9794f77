// A formula here takes a double or a register of them, and a loop's tail goes one element at a time.

#include "cpu/kernels/wide.hpp"

#include "cpu/simd/simd.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

using F64 = double __attribute__((vector_size(sizeof(I32))));
constexpr int width = lanes / 2;
template <class V>
constexpr int width_of = sizeof(V) == sizeof(F64) ? width : 1;
// So many loads go into each step of a running total.
constexpr int together = 4;
constexpr double endless = __builtin_inf();

template <class V>
TENON_INLINE V read(const double* from) {
  V values;
  __builtin_memcpy(&values, from, sizeof values);
  return values;
}

template <class V>
TENON_INLINE void write(double* to, V values) {
  __builtin_memcpy(to, &values, sizeof values);
}

/// Calls `step(i, zero)` on the elements from `i` on, with a zero of the type that takes them.
template <class Step>
TENON_INLINE void for_elements(int64_t count, Step step) {
  int64_t i = 0;
  for (; i + width <= count; i += width) step(i, F64{});
#pragma GCC unroll 1
  for (; i < count; ++i) step(i, 0.0);
}

template <class V>
TENON_INLINE auto are_nan(V x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

TENON_INLINE double magnitude(double x) { return __builtin_fabs(x); }
TENON_INLINE F64 magnitude(F64 x) { return bits_as<F64>(bits_as<I64>(x) & INT64_MAX); }

/// A total, and for a search its position, which a double holds exactly.
template <class V>
struct Total {
  V value;
  V position;
};

template <Fold fold, bool prepared>
struct Folder {
  static constexpr bool least = fold == Fold::minimum || fold == Fold::first_minimum;
  static constexpr bool greatest = fold == Fold::maximum || fold == Fold::first_maximum;
  static constexpr bool searches = fold == Fold::first_minimum || fold == Fold::first_maximum;

  template <class V>
  TENON_INLINE static Total<V> none() {
    return {(least ? endless : greatest ? -endless : fold == Fold::product ? 1 : 0) - V{}, INT32_MAX - V{}};
  }

  template <class V>
  TENON_INLINE static Total<V> one(const double* element, V position, FoldParameters how) {
    V x = read<V>(element);
    if constexpr (prepared) x = are_nan(x) ? double{how.nan_as} - V{} : how.magnitudes ? magnitude(x) : x;
    return {fold == Fold::magnitudes ? magnitude(x) : fold == Fold::squares ? x * x : x, position};
  }

  template <class V>
  TENON_INLINE static Total<V> both(Total<V> a, Total<V> b) {
    if constexpr (least || greatest) {
      // A NaN beats every number.
      const auto beats = [](V x, V y) TENON_LAMBDA { return !(least ? x >= y : x <= y) && !are_nan(y); };
      const V earlier = a.position < b.position ? a.position : b.position;
      return {beats(b.value, a.value) ? b.value : a.value, beats(b.value, a.value)   ? b.position
                                                           : beats(a.value, b.value) ? a.position
                                                                                     : earlier};
    } else {
      return {fold == Fold::product ? a.value * b.value : a.value + b.value, a.position};
    }
  }

  /// The total of `count` evenly spaced elements or registers of them, pairwise.
  template <int count, class V>
  TENON_INLINE static Total<V> several(const double* first, int64_t stride, V position, int apart, FoldParameters how) {
    if constexpr (count == 1) {
      return one(first, position, how);
    } else {
      constexpr int half = count / 2;
      return both(
          several<half>(first, stride, position, apart, how),
          several<half>(first + half * stride, stride, position + static_cast<double>(half * apart), apart, how));
    }
  }

  template <int half = lanes / 2>
  TENON_INLINE static Total<double> of_lanes(Total<F64> x) {
    if constexpr (half == 1) {
      return {x.value[0], x.position[0]};
    } else {
      const auto upper = [](F64 whole) TENON_LAMBDA {
        return bits_as<F64>(shuffle<Blocks<half, 1>>(bits_as<F32>(whole), bits_as<F32>(whole)));
      };
      return of_lanes<half / 2>(both(x, {upper(x.value), upper(x.position)}));
    }
  }

  static double* values(Totals totals) { return reinterpret_cast<double*>(totals.values); }

  template <class V>
  TENON_INLINE static Total<V> get(Totals totals, int64_t i) {
    double positions[width_of<V>] = {};
    for (int lane = 0; searches && lane < width_of<V>; ++lane) positions[lane] = totals.positions[i + lane];
    return {read<V>(values(totals) + i), read<V>(positions)};
  }

  template <class V>
  TENON_INLINE static void put(Totals totals, int64_t i, Total<V> total) {
    write(values(totals) + i, total.value);
    double positions[width_of<V>];
    write(positions, total.position);
    for (int lane = 0; searches && lane < width_of<V>; ++lane) {
      totals.positions[i + lane] = static_cast<int32_t>(positions[lane]);
    }
  }

  static void clear(Totals totals, int64_t count) {
    for (int64_t i = 0; i < count; i += width) put(totals, i, none<F64>());
  }

  static void merge(Totals from, Totals into, int64_t count) {
    for_elements(count, [&]<class V>(int64_t i, V /*zero*/)
                            TENON_LAMBDA { put(into, i, both(get<V>(into, i), get<V>(from, i))); });
  }

  static void along(const FoldPlane& plane, Totals totals) {
    const FoldParameters how = plane.parameters;
    F64 first = {};
    for (int lane = 0; lane < width; ++lane) first[lane] = static_cast<double>(plane.position + lane);
    for (int64_t r = 0; r < plane.width; ++r) {
      const double* const row = static_cast<const double*>(plane.data) + r * plane.stride;
      Total<F64> parts = none<F64>();
      F64 positions = first;
      int64_t i = 0;
      for (; i + together * width <= plane.depth; i += together * width, positions += together * width) {
        parts = both(parts, several<together>(row + i, width, positions, width, how));
      }
#pragma GCC unroll 1
      for (; i + width <= plane.depth; i += width, positions += width)
        parts = both(parts, one(row + i, positions, how));
      Total<double> total = get<double>(totals, r);
      if (i > 0) total = both(total, of_lanes(parts));
#pragma GCC unroll 1
      for (; i < plane.depth; ++i) total = both(total, one(row + i, static_cast<double>(plane.position + i), how));
      put(totals, r, total);
    }
  }

  template <int rows>
  TENON_INLINE static void across_rows(const FoldPlane& plane, int64_t first, Totals totals) {
    const FoldParameters how = plane.parameters;
    const int64_t stride = plane.stride;
    const double* const row = static_cast<const double*>(plane.data) + first * stride;
    const auto position = static_cast<double>(plane.position + first);
    for_elements(plane.width, [&]<class V>(int64_t i, V zero) TENON_LAMBDA {
      put(totals, i, both(get<V>(totals, i), several<rows>(row + i, stride, position - zero, 1, how)));
    });
  }

  static void across(const FoldPlane& plane, Totals totals) {
    int64_t row = 0;
    for (; row + together <= plane.depth; row += together) across_rows<together>(plane, row, totals);
#pragma GCC unroll 1
    for (; row < plane.depth; ++row) across_rows<1>(plane, row, totals);
  }
};

void finish(const Finish& how, Totals totals, int64_t count) {
  auto* const values = reinterpret_cast<double*>(totals.values);
  for (int64_t i = 0; i < count; i += width) {
    F64 x = read<F64>(values + i) / how.divisor + double{how.offset};
    x = x < double{how.floor} ? double{how.floor} - F64{} : x;
    for (int lane = 0; how.exponent != 1 && lane < width; ++lane) x[lane] = __builtin_sqrt(x[lane]);
    write(values + i, x);
  }
}

template <Fold fold, bool prepared = true>
FoldKernels kernels_of() {
  using F = Folder<fold, prepared>;
  return {F::clear, F::merge, F::along, F::across, Type::f64, finish};
}

// Only a plain sum is quick enough to feel the preparation.
FoldKernels find_fold(Fold fold, bool prepared) {
  switch (fold) {
    // clang-format off
    case Fold::magnitudes: return kernels_of<Fold::magnitudes>();
    case Fold::squares: return kernels_of<Fold::squares>();
    case Fold::product: return kernels_of<Fold::product>();
    case Fold::minimum: return kernels_of<Fold::minimum>();
    case Fold::maximum: return kernels_of<Fold::maximum>();
    case Fold::first_minimum: return kernels_of<Fold::first_minimum>();
    case Fold::first_maximum: return kernels_of<Fold::first_maximum>();
    default: return prepared ? kernels_of<Fold::sum>() : kernels_of<Fold::sum, false>();
      // clang-format on
  }
}

void scale_add(const Lines& lines, double alpha, double beta) {
  for (int64_t line = 0; line < lines.count; ++line) {
    auto* const y = lines.line<double>(0, line);
    const double* const x = lines.line<double>(1, line);
    for_elements(lines.length, [&]<class V>(int64_t i, V /*zero*/) TENON_LAMBDA {
      write(y + i, beta == 0 ? alpha * read<V>(x + i) : alpha * read<V>(x + i) + beta * read<V>(y + i));
    });
  }
}

}  // namespace

extern constinit const WideKernels wide_kernels{.find_fold = find_fold, .scale_add = scale_add};

}  // namespace tenon::cpu::TENON_TARGET
