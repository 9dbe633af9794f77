#include "cpu/kernels/reduce.hpp"

#include "cpu/kernels/copy.hpp"
#include "cpu/kernels/map.hpp"
#include "cpu/simd/elementary.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

static_assert(lanes <= totals_slack);

[[gnu::noinline]] F32 raise(F32 x, float power) { return pow(x, power); }

// A fold gives the total of no elements, the total of one, and the total of two totals.

struct Add {
  TENON_INLINE static F32 none() { return F32{}; }
  TENON_INLINE static F32 one(F32 x, I32 /*position*/, FoldParameters /*how*/) { return x; }
  TENON_INLINE static F32 both(F32 a, F32 b) { return a + b; }
};

// Its lanes hold the bits of integers.
struct AddExactly : Add {
  TENON_INLINE static F32 both(F32 a, F32 b) { return bits_as<F32>(bits_as<U32>(a) + bits_as<U32>(b)); }
};

struct AddMagnitudes : Add {
  TENON_INLINE static F32 one(F32 x, I32 /*position*/, FoldParameters /*how*/) { return abs(x); }
};

struct AddSquares : Add {
  TENON_INLINE static F32 one(F32 x, I32 /*position*/, FoldParameters /*how*/) { return x * x; }
};

struct AddPowers : Add {
  TENON_INLINE static F32 one(F32 x, I32 /*position*/, FoldParameters how) { return raise(abs(x), how.power); }
};

struct Multiply : Add {
  TENON_INLINE static F32 none() { return splat(1.0F); }
  TENON_INLINE static F32 both(F32 a, F32 b) { return a * b; }
};

struct Least : Add {
  TENON_INLINE static F32 none() { return splat(infinity); }
  TENON_INLINE static F32 both(F32 a, F32 b) { return select(is_nan(b), b, at_most(a, b)); }
};

struct Greatest : Add {
  TENON_INLINE static F32 none() { return splat(-infinity); }
  TENON_INLINE static F32 both(F32 a, F32 b) { return select(is_nan(b), b, at_least(a, b)); }
};

/// The best elements so far. Ranks are integers in the order of the floats, in which both zeros tie and NaN is best.
struct Leaders {
  I32 rank;
  I32 position;
};

template <bool greatest>
struct First {
  TENON_INLINE static Leaders none() { return {splat(INT32_MIN), I32{}}; }
  TENON_INLINE static Leaders one(F32 x, I32 position, FoldParameters /*how*/) {
    const I32 magnitude = bits_as<I32>(abs(x));
    return {select(is_nan(x), splat(INT32_MAX), select(greatest ? x < 0 : x > 0, -magnitude, magnitude)), position};
  }
  TENON_INLINE static Leaders both(Leaders a, Leaders b) {
    const I32 earlier = select(a.position < b.position, a.position, b.position);
    return {select(a.rank < b.rank, b.rank, a.rank),
            select(a.rank == b.rank, earlier, select(a.rank < b.rank, b.position, a.position))};
  }
};

template <class F>
struct Prepared : F {
  TENON_INLINE static auto one(F32 x, I32 position, FoldParameters how) {
    const F32 kept = bits_as<F32>(bits_as<I32>(x) & (how.magnitudes ? INT32_MAX : -1));
    return F::one(select(is_nan(x), splat(how.nan_as), kept), position, how);
  }
};

template <class F, class T, class Extent>
TENON_INLINE F32 fetch(const T* from, Extent extent) {
  if constexpr (std::is_same_v<F, AddExactly>) {
    return bits_as<F32>(widen(load_raw(from, extent)));
  } else {
    return load(from, extent);
  }
}

// What the loops do with a vector of totals, in each of its two forms.

TENON_INLINE void read(Totals from, F32& total) { total = load(from.values); }
TENON_INLINE void read(Totals from, Leaders& total) {
  total = {bits_as<I32>(load(from.values)), load_raw(from.positions, Whole{})};
}

TENON_INLINE void write(Totals to, F32 total) { store(to.values, total); }
TENON_INLINE void write(Totals to, Leaders total) {
  store(to.values, bits_as<F32>(total.rank));
  store_raw(to.positions, total.position, Whole{});
}

TENON_INLINE F32 choose(I32 condition, F32 a, F32 b) { return select(condition, a, b); }
TENON_INLINE Leaders choose(I32 condition, Leaders a, Leaders b) {
  return {select(condition, a.rank, b.rank), select(condition, a.position, b.position)};
}

template <class Source>
TENON_INLINE F32 mix(F32 a, F32 b) {
  return shuffle<Source>(a, b);
}
template <class Source>
TENON_INLINE Leaders mix(Leaders a, Leaders b) {
  return {shuffle<Source>(a.rank, b.rank), shuffle<Source>(a.position, b.position)};
}

/// Lane i of the result is the total of all lanes of `rows[i]`.
template <class F, int width = lanes / 2, class Total>
TENON_INLINE Total fold_lanes(Total (&rows)[lanes]) {
  TENON_UNROLL
  for (int i = 0; i < width; ++i) {
    rows[i] = F::both(mix<Blocks<width, 0>>(rows[i], rows[i + width]), mix<Blocks<width, 1>>(rows[i], rows[i + width]));
  }
  if constexpr (width > 1) {
    return fold_lanes<F, width / 2>(rows);
  } else {
    return rows[0];
  }
}

/// Folds the first `count` lanes of `total`, or all, into `totals`.
template <class F, class Total>
TENON_INLINE void fold_into(Totals totals, Total total, int64_t count) {
  Total old;
  read(totals, old);
  const Total folded = F::both(old, total);
  write(totals, count >= lanes ? folded : choose(lane_numbers() < static_cast<int32_t>(count), folded, old));
}

template <class F>
void clear(Totals totals, int64_t count) {
  for (int64_t i = 0; i < count; i += lanes) write(totals.from(i), F::none());
}

template <class F>
void merge(Totals from, Totals into, int64_t count) {
  for (int64_t i = 0; i < count; i += lanes) {
    auto total = F::none();
    read(from.from(i), total);
    fold_into<F>(into.from(i), total, count - i);
  }
}

// Each row becomes one vector, and `lanes` of those are folded together, so a short row costs two shuffles.
template <class F, class T>
void along(const FoldPlane& plane, Totals totals) {
  using Total = decltype(F::none());
  const FoldParameters how = plane.parameters;
  const int64_t depth = plane.depth;
  const int64_t in_blocks = depth - depth % block_elements;
  const int64_t in_vectors = depth - depth % lanes;
  const Part tail(depth % lanes);
  const I32 in_tail = lane_numbers() < tail.count;
  const U32 positions = bits_as<U32>(lane_numbers()) + static_cast<uint32_t>(plane.position);

  for (int64_t first = 0; first < plane.width; first += lanes) {
    const int64_t count = min(lanes, plane.width - first);
    Total rows[lanes];
#pragma GCC unroll 1
    for (int64_t r = count; r < lanes; ++r) rows[r] = F::none();
#pragma GCC unroll 1
    for (int64_t r = 0; r < count; ++r) {
      const T* row = static_cast<const T*>(plane.data) + (first + r) * plane.stride;
      const auto at = [&](int64_t i, auto extent) TENON_LAMBDA {
        return F::one(fetch<F>(row + i, extent), bits_as<I32>(positions + static_cast<uint32_t>(i)), how);
      };
      Total total = F::none();
      for (int64_t i = 0; i < in_blocks; i += block_elements) {
        prefetch_run<block_elements>(row + i, prefetch_bytes);
        total = F::both(total, F::both(F::both(at(i, Whole{}), at(i + lanes, Whole{})),
                                       F::both(at(i + 2 * lanes, Whole{}), at(i + 3 * lanes, Whole{}))));
      }
#pragma GCC unroll 1
      for (int64_t i = in_blocks; i < in_vectors; i += lanes) total = F::both(total, at(i, Whole{}));
      rows[r] = in_vectors == depth ? total : choose(in_tail, F::both(total, at(in_vectors, tail)), total);
    }
    fold_into<F>(totals.from(first), fold_lanes<F>(rows), count);
  }
}

/// Folds `rows` rows, from row `first` on, with one access to each total.
template <class F, class T, int rows>
TENON_INLINE void across_rows(const FoldPlane& plane, int64_t first, Totals totals) {
  const T* const data = static_cast<const T*>(plane.data) + first * plane.stride;
  const int64_t stride = plane.stride;
  const int64_t width = plane.width;
  const FoldParameters how = plane.parameters;
  const auto position = static_cast<int32_t>(plane.position + first);
  const auto step = [&](int64_t i, auto extent) TENON_LAMBDA {
    auto total = F::one(fetch<F>(data + i, extent), splat(position), how);
    TENON_UNROLL
    for (int r = 1; r < rows; ++r) {
      total = F::both(total, F::one(fetch<F>(data + r * stride + i, extent), splat(position + r), how));
    }
    TENON_UNROLL
    for (int r = 0; r < rows; ++r) prefetch_run<lanes>(data + r * stride + i, rows * stride * int64_t{sizeof(T)});
    fold_into<F>(totals.from(i), total, extent.count);
  };
  int64_t i = 0;
  for (; i + lanes <= width; i += lanes) step(i, Whole{});
  if (i < width) step(i, Part(width - i));
}

template <class F, class T>
void across(const FoldPlane& plane, Totals totals) {
  constexpr int rows_at_once = 4;
  int64_t row = 0;
  for (; row + rows_at_once <= plane.depth; row += rows_at_once) across_rows<F, T, rows_at_once>(plane, row, totals);
#pragma GCC unroll 1
  for (; row < plane.depth; ++row) across_rows<F, T, 1>(plane, row, totals);
}

void finish(const Finish& how, Totals totals, int64_t count) {
  for (int64_t i = 0; i < count; i += lanes) {
    const F32 x = at_least(load(totals.values + i) / static_cast<float>(how.divisor) + how.offset, splat(how.floor));
    store(totals.values + i, how.exponent == 1 ? x : how.exponent == 0.5F ? sqrt(x) : raise(x, how.exponent));
  }
}

template <class F, class T = float, class Reading = F>
FoldKernels kernels_of() {
  return {clear<F>, merge<F>, along<Reading, T>, across<Reading, T>, type_of<T>, finish};
}

/// The common folds also read a `Narrow` type where it lies.
template <class F, class Narrow = float>
FoldKernels kernels_for(Type type, bool prepared) {
  if (prepared) return kernels_of<F, float, Prepared<F>>();
  return type == type_of<Narrow> ? kernels_of<F, Narrow>() : kernels_of<F>();
}

FoldKernels find(Fold fold, Type type, bool prepared) {
  switch (fold) {
    // clang-format off
    case Fold::sum: return kernels_for<Add, BFloat16>(type, prepared);
    case Fold::exact_sum: return type == Type::i8 ? kernels_of<AddExactly, int8_t>() : kernels_of<AddExactly, uint8_t>();
    case Fold::magnitudes: return kernels_for<AddMagnitudes>(type, prepared);
    case Fold::squares: return kernels_for<AddSquares, BFloat16>(type, prepared);
    case Fold::powers: return kernels_for<AddPowers>(type, prepared);
    case Fold::product: return kernels_for<Multiply>(type, prepared);
    case Fold::minimum: return kernels_for<Least, BFloat16>(type, prepared);
    case Fold::maximum: return kernels_for<Greatest, BFloat16>(type, prepared);
    case Fold::first_minimum: return kernels_for<First<false>>(type, prepared);
    default: return kernels_for<First<true>>(type, prepared);
      // clang-format on
  }
}

}  // namespace

extern constinit const ReduceKernels reduce_kernels{.find = find};

}  // namespace tenon::cpu::TENON_TARGET
