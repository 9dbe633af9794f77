// A formula here takes a double or a register of them, and a loop's tail goes one element at a time.

#include "cpu/kernels/wide.hpp"

#include "cpu/simd/simd.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

using F64 = double __attribute__((vector_size(sizeof(I32))));
constexpr int width = lanes / 2;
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

template <Fold fold>
struct Folder {
  static constexpr bool least = fold == Fold::minimum || fold == Fold::first_minimum;
  static constexpr bool greatest = fold == Fold::maximum || fold == Fold::first_maximum;
  static constexpr bool searches = fold == Fold::first_minimum || fold == Fold::first_maximum;

  template <class V>
  TENON_INLINE static Total<V> none() {
    return {(least ? endless : greatest ? -endless : fold == Fold::product ? 1 : 0) - V{}, INT32_MAX - V{}};
  }

  template <class V>
  TENON_INLINE static Total<V> one(V x, V position) {
    return {fold == Fold::magnitudes ? magnitude(x) : fold == Fold::squares ? x * x : x, position};
  }

  template <class V>
  TENON_INLINE static Total<V> both(Total<V> a, Total<V> b) {
    if constexpr (least || greatest) {
      const auto beats = [](V x, V y)
                             TENON_LAMBDA { return (least ? x < y : x > y) | (are_nan(x) & (are_nan(y) == 0)); };
      const V earlier = a.position < b.position ? a.position : b.position;
      return {beats(b.value, a.value) ? b.value : a.value, beats(b.value, a.value)   ? b.position
                                                           : beats(a.value, b.value) ? a.position
                                                                                     : earlier};
    } else {
      return {fold == Fold::product ? a.value * b.value : a.value + b.value, a.position};
    }
  }

  static double* values(Totals totals) { return reinterpret_cast<double*>(totals.values); }

  template <class V>
  TENON_INLINE static Total<V> get(Totals totals, int64_t i) {
    double positions[sizeof(V) / sizeof(double)] = {};
    for (unsigned lane = 0; searches && lane < sizeof(V) / sizeof(double); ++lane)
      positions[lane] = totals.positions[i + lane];
    return {read<V>(values(totals) + i), read<V>(positions)};
  }

  template <class V>
  TENON_INLINE static void put(Totals totals, int64_t i, Total<V> total) {
    write(values(totals) + i, total.value);
    double positions[sizeof(V) / sizeof(double)];
    write(positions, total.position);
    for (unsigned lane = 0; searches && lane < sizeof(V) / sizeof(double); ++lane) {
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
    F64 first = {};
    for (int lane = 0; lane < width; ++lane) first[lane] = static_cast<double>(plane.position + lane);
    for (int64_t r = 0; r < plane.width; ++r) {
      const double* const row = static_cast<const double*>(plane.data) + r * plane.stride;
      Total<F64> parts = none<F64>();
      F64 positions = first;
      int64_t i = 0;
      for (; i + 2 * width <= plane.depth; i += 2 * width, positions += 2 * width) {
        parts =
            both(parts, both(one(read<F64>(row + i), positions), one(read<F64>(row + i + width), positions + width)));
      }
      Total<double> total = get<double>(totals, r);
#pragma GCC unroll 1
      for (int lane = 0; i > 0 && lane < width; ++lane) total = both(total, {parts.value[lane], parts.position[lane]});
#pragma GCC unroll 1
      for (; i < plane.depth; ++i) total = both(total, one(row[i], static_cast<double>(plane.position + i)));
      put(totals, r, total);
    }
  }

  static void across(const FoldPlane& plane, Totals totals) {
    for (int64_t r = 0; r < plane.depth; ++r) {
      const double* const row = static_cast<const double*>(plane.data) + r * plane.stride;
      const auto position = static_cast<double>(plane.position + r);
      for_elements(plane.width, [&]<class V>(int64_t i, V zero) TENON_LAMBDA {
        put(totals, i, both(get<V>(totals, i), one(read<V>(row + i), position - zero)));
      });
    }
  }
};

void prepare(Preparation how, void* elements, int64_t count) {
  auto* const values = static_cast<double*>(elements);
  for (int64_t i = 0; i < count; i += width) {
    const auto x = read<F64>(values + i);
    write(values + i, are_nan(x) ? double{how.nan_as} - F64{} : how.magnitudes ? magnitude(x) : x);
  }
}

void finish(const Finish& how, Totals totals, int64_t count) {
  auto* const values = reinterpret_cast<double*>(totals.values);
  for (int64_t i = 0; i < count; i += width) {
    F64 x = read<F64>(values + i) / how.divisor + double{how.offset};
    x = x < double{how.floor} ? double{how.floor} - F64{} : x;
    for (int lane = 0; how.exponent != 1 && lane < width; ++lane) x[lane] = __builtin_sqrt(x[lane]);
    write(values + i, x);
  }
}

template <Fold fold>
FoldKernels kernels_of() {
  using F = Folder<fold>;
  return {F::clear, F::merge, F::along, F::across, Type::f64, prepare, finish};
}

FoldKernels find_fold(Fold fold) {
  switch (fold) {
    // clang-format off
    case Fold::magnitudes: return kernels_of<Fold::magnitudes>();
    case Fold::squares: return kernels_of<Fold::squares>();
    case Fold::product: return kernels_of<Fold::product>();
    case Fold::minimum: return kernels_of<Fold::minimum>();
    case Fold::maximum: return kernels_of<Fold::maximum>();
    case Fold::first_minimum: return kernels_of<Fold::first_minimum>();
    case Fold::first_maximum: return kernels_of<Fold::first_maximum>();
    default: return kernels_of<Fold::sum>();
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
