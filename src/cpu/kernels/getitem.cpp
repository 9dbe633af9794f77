#include "cpu/kernels/getitem.hpp"

#include "cpu/kernels/pieces.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

// ---- Keys and places

// Signs and masks, not comparisons, which the baseline lacks for 64 bits. The compiler vectorises the loop.
template <bool fresh, class Integer, class Stride, class Weight, class KeyStride = Fixed<1>>
TENON_INLINE bool add_plane(const IndexRule rule, const PositionPlane plane, Stride stride, Weight weight,
                            int64_t* __restrict keys, KeyStride key_stride = {}) {
  int64_t any_outside = 0;
  for (int64_t row = 0; row < plane.rows; ++row, keys += is_dense<KeyStride> ? plane.columns : 1) {
    const Integer* const indices = static_cast<const Integer*>(rule.data) + plane.first + row * plane.row_stride;
    for (int64_t i = 0; i < plane.columns; ++i) {
      const int64_t index = indices[i * stride];
      const uint64_t wrapped = index + (index >> 63 & rule.length);
      const int64_t outside = static_cast<int64_t>(wrapped | (rule.limit - 1 - wrapped)) >> 63;
      const int64_t key = fresh ? 0 : keys[i * key_stride];
      keys[i * key_stride] = static_cast<int64_t>(key + wrapped * static_cast<int64_t>(weight)) | outside | key >> 63;
      any_outside |= outside;
    }
  }
  return any_outside == 0;
}

template <class Integer>
bool add_indices(const IndexRule& rule, const PositionPlane& plane, bool fresh, int64_t* keys) {
  const bool short_rows = plane.columns < lanes && plane.rows > plane.columns;
  if (fresh && !short_rows && plane.column_stride == 1 && rule.weight == 1) {
    return add_plane<true, Integer>(rule, plane, dense, Fixed<1>{}, keys);
  }
  if (fresh) __builtin_memset(keys, 0, plane.rows * plane.columns * sizeof *keys);
  if (short_rows) {
    const PositionPlane turned{plane.columns, plane.rows, plane.first, plane.column_stride, plane.row_stride};
    return add_plane<false, Integer>(rule, turned, turned.column_stride, rule.weight, keys, plane.columns);
  }
  if (plane.column_stride == 1) return add_plane<false, Integer>(rule, plane, dense, rule.weight, keys);
  return add_plane<false, Integer>(rule, plane, plane.column_stride, rule.weight, keys);
}

void enumerate(const PositionPlane& positions, int64_t* places) {
  const PositionPlane plane = positions;
  for (int64_t row = 0; row < plane.rows; ++row) {
    int64_t place = plane.first + row * plane.row_stride;
    for (int64_t i = 0; i < plane.columns; ++i, place += plane.column_stride) *places++ = place;
  }
}

int64_t filter(const KeyFilter& wanted, int64_t count, int64_t* keys, int64_t* places) {
  constexpr int step = lanes / 2;
  const KeyFilter rule = wanted;
  // 2^32 over the golden ratio spreads any arithmetic progression evenly. The high half of each lane becomes 0.
  const auto multiplier = bits_as<U32>(I64{} + 0x9e3779b9);
  int64_t kept = 0;
  const auto keep = [&](int64_t i, int64_t present) TENON_LAMBDA {
    I64 key{};
    I64 place{};
    __builtin_memcpy(&key, keys + i, present * sizeof *keys);
    __builtin_memcpy(&place, places + i, present * sizeof *places);
    const auto hash = bits_as<I64>(bits_as<U32>(key >> rule.shift) * multiplier);
    const I64 outside =
        (key - rule.first) | (rule.last - 1 - key) | (hash - rule.first_hash) | (rule.last_hash - 1 - hash);
    const unsigned bits = ~sign_bits(outside) & ((1U << present) - 1);
    key = compress(key - rule.first, bits);
    place = compress(place, bits);
    __builtin_memcpy(keys + kept, &key, present * sizeof *keys);
    __builtin_memcpy(places + kept, &place, present * sizeof *places);
    kept += step == 2 ? bits - bits / 2 : __builtin_popcount(bits);
  };
  int64_t i = 0;
  for (; i + step <= count; i += step) keep(i, step);
  for (; i < count; ++i) keep(i, 1);
  return kept;
}

// ---- Rows

// Narrow rows go a few to a turn of the loop, and are fetched as far ahead as covers the latency of memory.
constexpr int64_t group = 4;
constexpr int64_t stream_lookahead_bytes = 2048;

template <class Bits>
struct Gather {
  using Table = Bits;
  using Picked = Bits;
  static constexpr bool writes_table = false;

  template <int n, class TableStride, class PickedStride>
  TENON_INLINE static void apply(const Table* table, TableStride stride, Picked* picked, PickedStride /*stride*/) {
    write(picked, read<n>(table, stride));
  }
};

template <class T>
struct Add {
  using Table = SumOf<T>;
  using Picked = T;
  static constexpr bool writes_table = true;

  template <int n, class TableStride, class PickedStride>
  TENON_INLINE static void apply(Table* table, TableStride /*stride*/, const Picked* picked, PickedStride stride) {
    write(table, read<n>(table, dense) + read<n>(picked, stride));
  }
};

/// Applies `Op` to every pair, in pieces of at most `most` elements. The written row is dense unless `most` is 1.
template <class Op, int most, class Width, class TableStride, class PickedStride>
void for_each_pair(const RowPairs& job, Width width, TableStride table_column, PickedStride picked_column) {
  constexpr bool narrow = !std::is_integral_v<Width>;
  const RowPairs pairs = job;
  auto* const table = static_cast<typename Op::Table*>(pairs.table);
  auto* const picked = static_cast<typename Op::Picked*>(pairs.picked);
  const auto visit = [&](int64_t i, auto prefetch) TENON_LAMBDA {
    auto* const table_row = table + pairs.keys[i] * pairs.unit;
    auto* const picked_row = picked + pairs.places[i];
    const auto step = [&]<int n>(int64_t column, Fixed<n> /*count*/) TENON_LAMBDA {
      Op::template apply<n>(table_row + column * table_column, table_column, picked_row + column * picked_column,
                            picked_column);
    };
    for (int64_t column = 0; column + most <= width; column += most) {
      prefetch(column);
      step(column, Fixed<most>{});
    }
    prefetch(width - 1);
    if (width % most != 0) for_each_short_piece<most / 2>(width, step);
  };

  const auto visit_and_prefetch = [&](int64_t i) TENON_LAMBDA {
    const auto* const next_table = table + pairs.keys[i + pairs.lookahead] * pairs.unit;
    const auto* const next_picked = picked + pairs.places[i + pairs.lookahead];
    visit(i, [&](int64_t column) TENON_LAMBDA {
      __builtin_prefetch(next_table + column * table_column);
      if constexpr (!narrow) __builtin_prefetch(next_picked + column * picked_column);
    });
  };

  const int64_t prefetched = pairs.lookahead > 0 ? pairs.count - pairs.lookahead : 0;
  int64_t i = 0;
  if constexpr (narrow) {
    // The indices and the picked rows are most of the traffic, and would stall the accesses to the table.
    const int64_t pace = pairs.upcoming_bytes > 0 && prefetched > 0 ? pairs.upcoming_bytes * group / pairs.count : 0;
    for (const void* upcoming = pairs.upcoming; i + group <= prefetched;
         i += group, upcoming = advance(upcoming, pace)) {
      __builtin_prefetch(upcoming, 0, 2);
      __builtin_prefetch(advance(picked + pairs.places[i], stream_lookahead_bytes), 0, 2);
      TENON_UNROLL
      for (int64_t member = 0; member < group; ++member) visit_and_prefetch(i + member);
    }
  } else {
    for (; i < prefetched; ++i) visit_and_prefetch(i);
  }
  const auto no_prefetch = [](int64_t /*column*/) TENON_LAMBDA {};
  for (; narrow && i + group <= pairs.count; i += group) {
    TENON_UNROLL
    for (int64_t member = 0; member < group; ++member) visit(i + member, no_prefetch);
  }
  for (; i < pairs.count; ++i) visit(i, no_prefetch);
}

template <class Op>
void apply_to_pairs(const RowPairs& pairs) {
  constexpr int most = sizeof(F32) / sizeof(typename Op::Table);
  const int64_t width = pairs.width;
  const int64_t table_column = pairs.table_column;
  const int64_t picked_column = pairs.picked_column;
  if (width == 1) return for_each_pair<Op, most>(pairs, Fixed<1>{}, dense, dense);
  if (table_column == 1 && picked_column == 1) {
    if (width == 2) return for_each_pair<Op, most>(pairs, Fixed<2>{}, dense, dense);
    if (width == 3) return for_each_pair<Op, most>(pairs, Fixed<3>{}, dense, dense);
    if (width == 4) return for_each_pair<Op, most>(pairs, Fixed<4>{}, dense, dense);
    return for_each_pair<Op, most>(pairs, width, dense, dense);
  }
  // Wider pieces cost as much to assemble as they save.
  constexpr int assembled = min(most, 4);
  if constexpr (Op::writes_table) {
    if (table_column == 1) return for_each_pair<Op, assembled>(pairs, width, dense, picked_column);
  } else {
    if (picked_column == 1) return for_each_pair<Op, assembled>(pairs, width, table_column, dense);
  }
  for_each_pair<Op, 1>(pairs, width, table_column, picked_column);
}

template <class T>
void add(const RowPairs& pairs) {
  if (pairs.unit != 0 || pairs.width != 1) return apply_to_pairs<Add<T>>(pairs);
  // One element takes every term, so it stays in a register.
  auto* const element = static_cast<SumOf<T>*>(pairs.table);
  SumOf<T> sum = *element;
  for (int64_t i = 0; i < pairs.count; ++i)
    sum += read<1>(static_cast<const T*>(pairs.picked) + pairs.places[i], dense);
  *element = sum;
}

// ---- Rows that are found straight from the indices

template <class Op, class Integer, class Width>
int64_t for_each_packed(const PackedPairs& job, Width width) {
  constexpr int most = sizeof(F32) / sizeof(typename Op::Table);
  const PackedPairs pairs = job;
  const auto rows = static_cast<uint64_t>(pairs.rows);
  const auto* const indices = static_cast<const Integer*>(pairs.indices);
  auto* const table = static_cast<typename Op::Table*>(pairs.table);
  auto* const picked = static_cast<typename Op::Picked*>(pairs.picked);
  const auto visit = [&](int64_t i) TENON_LAMBDA {
    const int64_t row = indices[i];
    if (__builtin_expect(static_cast<uint64_t>(row) >= rows, 0)) return false;
    const auto step = [&]<int n>(int64_t column, Fixed<n> /*count*/) TENON_LAMBDA {
      Op::template apply<n>(table + row * width + column, dense, picked + i * width + column, dense);
    };
    for (int64_t column = 0; column + most <= width; column += most) step(column, Fixed<most>{});
    if (width % most != 0) for_each_short_piece<most / 2>(width, step);
    return true;
  };

  int64_t i = 0;
  if constexpr (!std::is_integral_v<Width>) {
    const int64_t prefetched = pairs.lookahead > 0 ? pairs.count - pairs.lookahead : 0;
    for (; i + group <= prefetched; i += group) {
      __builtin_prefetch(advance(indices + i, stream_lookahead_bytes), 0, 2);
      __builtin_prefetch(advance(picked + i * width, stream_lookahead_bytes), 0, 2);
      TENON_UNROLL
      for (int64_t member = 0; member < group; ++member) {
        const auto next = static_cast<uint64_t>(indices[i + member + pairs.lookahead]);
        if (__builtin_expect(next < rows, 1)) __builtin_prefetch(table + next * width);
        if (!visit(i + member)) return i + member;
      }
    }
    for (; i + group <= pairs.count; i += group) {
      TENON_UNROLL
      for (int64_t member = 0; member < group; ++member) {
        if (!visit(i + member)) return i + member;
      }
    }
  }
  while (i < pairs.count && visit(i)) ++i;
  return i;
}

template <class Op>
int64_t apply_to_packed(const PackedPairs& pairs) {
  const auto with_width = [&](auto width) TENON_LAMBDA {
    return pairs.index_type == Type::i32 ? for_each_packed<Op, int32_t>(pairs, width)
                                         : for_each_packed<Op, int64_t>(pairs, width);
  };
  if (pairs.width == 1) return with_width(Fixed<1>{});
  if (pairs.width == 2) return with_width(Fixed<2>{});
  if (pairs.width == 3) return with_width(Fixed<3>{});
  if (pairs.width == 4) return with_width(Fixed<4>{});
  return with_width(pairs.width);
}

// ---- Sums that are rounded into the table

template <class T, class Width, class Stride>
void add_sorted_rows(const RowPairs& job, Width width, Stride table_column, Stride picked_column) {
  const RowPairs pairs = job;
  auto* const table = static_cast<T*>(pairs.table);
  const auto* const picked = static_cast<const T*>(pairs.picked);
  alignas(F32) float sums[GetitemKernels::max_width];
  alignas(F32) float short_sums[__builtin_ctz(lanes) + 1][lanes] = {};  // A whole vector for each size of piece.
  for (int64_t i = 0; i < pairs.count; ++i) {
    const bool opens = i == 0 || pairs.keys[i - 1] != pairs.keys[i];
    const bool closes = i + 1 == pairs.count || pairs.keys[i + 1] != pairs.keys[i];
    const int64_t next = min(i + pairs.lookahead, pairs.count - 1);
    T* const table_row = table + pairs.keys[i] * pairs.unit;
    const T* const picked_row = picked + pairs.places[i];
    const T* const next_table = table + pairs.keys[next] * pairs.unit;
    const T* const next_picked = picked + pairs.places[next];
    for_each_piece(width, [&]<int n>(int64_t column, Fixed<n> /*count*/) TENON_LAMBDA {
      __builtin_prefetch(next_table + column * table_column);
      __builtin_prefetch(next_picked + column * picked_column);
      T* const elements = table_row + column * table_column;
      const F32 term = load_short<n>(picked_row + column * picked_column, picked_column);
      float* const sum = n == lanes ? sums + column : short_sums[__builtin_ctz(n)];
      const F32 total = (opens ? load_short<n>(elements, table_column) : load(sum)) + term;
      if (closes) {
        store_short<n>(elements, table_column, total);
      } else {
        store(sum, total);
      }
    });
  }
}

template <class T>
void add_sorted(const RowPairs& pairs) {
  if (pairs.width == 1) return add_sorted_rows<T>(pairs, Fixed<1>{}, dense, dense);
  if (pairs.table_column == 1 && pairs.picked_column == 1) return add_sorted_rows<T>(pairs, pairs.width, dense, dense);
  add_sorted_rows<T>(pairs, pairs.width, pairs.table_column, pairs.picked_column);
}

/// Rounds `sums` into a 16-bit table. Rounding would make an untouched signalling NaN quiet, so such lanes are kept.
template <class T, class Stride>
TENON_INLINE void round_changed(const float* sums, int64_t count, T* table, Stride stride) {
  for_each_piece(count, [&]<int n>(int64_t i, Fixed<n> /*count*/) TENON_LAMBDA {
    T* const elements = table + i * stride;
    const F32 sum = n == lanes ? load(sums + i) : load(sums + i, Part(n));
    const I32 same = bits_as<I32>(sum) == bits_as<I32>(load_short<n>(elements, stride));
    const auto kept_nans = bits_as<I64>(same & (sum != sum));  // NOLINT(misc-redundant-expression)
    if (sign_bits(kept_nans | kept_nans << 32) == 0) return store_short<n>(elements, stride, sum);
#pragma GCC unroll 1
    for (int lane = 0; lane < n; ++lane) {
      if (same[lane] == 0) store_short<1>(elements + lane * stride, dense, splat(sum[lane]));
    }
  });
}

template <class T>
void fold(const CopyFold& job) {
  using Sum = SumOf<T>;
  using Bits = std::conditional_t<sizeof(Sum) == 8, int64_t, int32_t>;
  constexpr int64_t piece = 512;  // Stays in L1.
  const CopyFold folded = job;
  for (int64_t start = 0; start < folded.count; start += piece) {
    const int64_t count = min(piece, folded.count - start);
    const Sum* copy = static_cast<const Sum*>(folded.copies) + start;
    Sum sums[piece];
    __builtin_memcpy(sums, copy, count * sizeof(Sum));
    // If clang saw that a sum is kept, it would add -0 to it instead, which makes a signalling NaN quiet.
    Bits zero = 0;
    conceal(zero);
    for (int64_t added = 1; added < folded.copy_count; ++added) {
      copy += folded.copy_stride;
      for (int64_t i = 0; i < count; ++i) {
        const Sum sum = sums[i] + copy[i];
        const bool untouched = bits_as<Bits>(copy[i]) == bits_as<Bits>(-Sum{});
        sums[i] = bits_as<Sum>(untouched ? bits_as<Bits>(sums[i]) ^ zero : bits_as<Bits>(sum));
      }
    }
    T* const table = static_cast<T*>(folded.table) + start * folded.stride;
    if constexpr (!std::is_class_v<T>) {
      for (int64_t i = 0; i < count; ++i) table[i * folded.stride] = sums[i];
    } else if (folded.stride == 1) {
      round_changed(sums, count, table, dense);
    } else {
      round_changed(sums, count, table, folded.stride);
    }
  }
}

template <class T>
constexpr GetitemTypeKernels wide_kernels{
    apply_to_pairs<Gather<T>>, add<T>, nullptr, fold<T>, apply_to_packed<Gather<T>>, apply_to_packed<Add<T>>};
template <class T>
constexpr GetitemTypeKernels short_kernels{
    apply_to_pairs<Gather<uint16_t>>, add<T>, add_sorted<T>, fold<T>, apply_to_packed<Gather<uint16_t>>,
    apply_to_packed<Add<T>>};

const GetitemTypeKernels& kernels_of(Type type) {
  if (type == Type::f32) return wide_kernels<float>;
  if (type == Type::f64) return wide_kernels<double>;
  return type == Type::bf16 ? short_kernels<BFloat16> : short_kernels<Float16>;
}

}  // namespace

extern constinit const GetitemKernels getitem_kernels{
    .add_i32 = add_indices<int32_t>,
    .add_i64 = add_indices<int64_t>,
    .enumerate = enumerate,
    .filter = filter,
    .of = kernels_of,
};

}  // namespace tenon::cpu::TENON_TARGET
