#include "cpu/kernels/window.hpp"

#include "cpu/kernels/window_index.hpp"
#include "cpu/simd/block.hpp"
#include "cpu/simd/float.hpp"
#include "cpu/simd/permute.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

using Fold = WindowFold;

TENON_INLINE constexpr bool takes_greatest(Fold how) { return how == Fold::max || how == Fold::argmax; }

/// `count` vectors of outputs on their way. They share their taps, and so the cost of finding them.
///
/// A maximum that minds NaN costs twice as much, so only a `careful` bundle does. Any other keeps a plain sum of what
/// it took, which a NaN cannot pass unnoticed, and its work is redone with care if that sum `is_suspect`.
template <Fold how, int count, bool careful>
struct Bundle {
  TENON_INLINE explicit Bundle(I32 first_number = I32{}) {
    TENON_UNROLL
    for (int v = 0; v < count; ++v) {
      value[v] = splat(takes_greatest(how) ? -infinity : 0.0F);
      winner[v] = first_number;
      witness[v] = F32{};
    }
  }

  /// `index` is what `route` finds beside `x`.
  TENON_INLINE void take(int v, F32 x, I32 index, F32 weight, I32 number) {
    if constexpr (takes_greatest(how)) {
      const I32 wins = careful ? (x > value[v]) | is_nan(x) : x > value[v];
      value[v] = careful ? select(wins, x, value[v]) : at_least(value[v], x);
      winner[v] = select(wins, number, winner[v]);
      witness[v] += x;
    } else if constexpr (how == Fold::sum) {
      value[v] = fma(x, weight, value[v]);
    } else {
      value[v] = select(index == number, value[v] + x, value[v]);
    }
  }

  TENON_INLINE bool is_suspect() const {
    if constexpr (careful || !takes_greatest(how)) return false;
    F32 all = witness[0];
    TENON_UNROLL
    for (int v = 1; v < count; ++v) all += witness[v];
    return any_nan(all, all);
  }

  TENON_INLINE void divide(F32 divisor) {
    TENON_UNROLL
    for (int v = 0; v < count; ++v) value[v] /= divisor;
  }

  /// Stores the vectors `step` elements apart.
  template <class T, class Extent>
  TENON_INLINE void store_values(const BoxTensor& dst, int64_t offset, int64_t step, Extent extent) const {
    const auto store_each = [&](auto* to) TENON_LAMBDA {
      if constexpr (count == block_vectors && std::is_same_v<Extent, Whole>) {
        prefetch_run<count * lanes>(to, dst.ahead_bytes);
        store_block(to, value);
      } else {
        TENON_UNROLL
        for (int v = 0; v < count; ++v) {
          prefetch_run<lanes>(to + v * step, dst.ahead_bytes);
          store(to + v * step, value[v], extent);
        }
      }
    };
    if (std::is_same_v<T, float> || dst.type == Type::f32) return store_each(static_cast<float*>(dst.data) + offset);
    store_each(static_cast<T*>(dst.data) + offset);
  }

  template <class Extent>
  TENON_INLINE void store_winners(const BoxTensor& indices, int64_t offset, int64_t step, Extent extent) const {
    const auto store_each = [&](auto* to) TENON_LAMBDA {
      TENON_UNROLL
      for (int v = 0; v < count; ++v) store_indices(to + v * step, winner[v], extent);
    };
    if (indices.type == Type::u8) return store_each(static_cast<uint8_t*>(indices.data) + offset);
    if (indices.type == Type::i32) return store_each(static_cast<int32_t*>(indices.data) + offset);
    if (indices.type == Type::i64) return store_each(static_cast<int64_t*>(indices.data) + offset);
    store_each(static_cast<uint16_t*>(indices.data) + offset);
  }

  F32 value[count];
  I32 winner[count];
  F32 witness[count];
};

template <Fold how, class Index, class Extent>
TENON_INLINE I32 load_index(const BoxTensor& indices, int64_t offset, Extent extent) {
  if constexpr (how == Fold::route) return load_indices(static_cast<const Index*>(indices.data) + offset, extent);
  return I32{};
}

/// `count` vectors of channels, from `channel` on, at position `x` of `row`. Returns false if they need more care.
template <class T, Fold how, class Index, int count, class Extent = Whole>
TENON_INLINE bool fold_channels(const WindowBox& box, const OutputRow& row, int64_t x, int64_t channel,
                                Extent extent = {}) {
  const AxisTaps& width = box.width;
  const Taps taps = width.of[x];
  const int64_t first = taps.first * box.src.strides[2] + channel;
  const int64_t first_index = taps.first * box.indices.strides[2] + channel;
  const I32 number_step = splat(static_cast<int32_t>(width.number_step));
  Bundle<how, count, count == 1> bundle(splat(row.first_number + taps.number));
  for (const SourceRow* source = row.begin; source != row.end; ++source) {
    U32 number = bits_as<U32>(splat(source->number) + taps.number);
    for (int64_t k = 0; k < taps.count; ++k, number += bits_as<U32>(number_step)) {
      const T* from =
          static_cast<const T*>(box.src.data) + (source->offset + first + k * (width.source_step * box.src.strides[2]));
      const int64_t index = source->index_offset + first_index + k * (width.source_step * box.indices.strides[2]);
      const F32 weight = splat(source->weight) * taps.weights[k * width.weight_step];
      if (k >= taps.count - source->fresh_taps) prefetch_run<count * lanes>(from, box.src.ahead_bytes);
      TENON_UNROLL
      for (int v = 0; v < count; ++v) {
        bundle.take(v, load(from + v * lanes, extent), load_index<how, Index>(box.indices, index + v * lanes, extent),
                    weight, bits_as<I32>(number));
      }
    }
  }
  if (bundle.is_suspect()) [[unlikely]]
    return false;
  if (how == Fold::sum && box.divides) bundle.divide(splat(row.divisor * taps.divisor));
  bundle.template store_values<T>(box.dst, row.offset + x * box.dst.strides[2] + channel, lanes, extent);
  if constexpr (how == Fold::argmax)
    bundle.store_winners(box.indices, row.index_offset + x * box.indices.strides[2] + channel, lanes, extent);
  return true;
}

/// A register full of 8-bit channels, whose greatest needs no conversion.
template <class T>
TENON_INLINE void greatest_bytes(const WindowBox& box, const OutputRow& row, int64_t x, int64_t channel) {
  const AxisTaps& width = box.width;
  typedef T Bytes __attribute__((vector_size(sizeof(I32))));
  const Taps taps = width.of[x];
  Bytes greatest = Bytes{} + static_cast<T>(std::is_signed_v<T> ? INT8_MIN : 0);
  for (const SourceRow* source = row.begin; source != row.end; ++source) {
    for (int64_t k = 0; k < taps.count; ++k) {
      const int64_t offset = source->offset + (taps.first + k * width.source_step) * box.src.strides[2] + channel;
      prefetch_run<block_elements>(static_cast<const T*>(box.src.data) + offset, box.src.ahead_bytes);
      Bytes bytes;
      __builtin_memcpy(&bytes, advance(box.src.data, offset), sizeof bytes);
      greatest = bytes > greatest ? bytes : greatest;
    }
  }
  __builtin_memcpy(advance(box.dst.data, row.offset + x * box.dst.strides[2] + channel), &greatest, sizeof greatest);
}

template <class T, Fold how, class Index>
[[gnu::noinline]] void across_single_vectors(const WindowBox& box, const OutputRow& row, Range positions,
                                             int64_t first_channel) {
  for (int64_t x = positions.begin; x < positions.begin + positions.size; ++x) {
    for (int64_t channel = first_channel; channel < box.channels; channel += lanes)
      fold_channels<T, how, Index, 1>(box, row, x, channel, Part(min(lanes, box.channels - channel)));
  }
}

/// All whole bundles of `count` vectors from `first_channel` on. Returns the first channel that is left.
template <class T, Fold how, class Index, int count>
[[gnu::noinline]] int64_t across_bundles(const WindowBox& given, const OutputRow& given_row, int64_t first_channel) {
  const WindowBox box = given;  // No store can change a copy, so it stays in registers.
  const OutputRow row = given_row;
  const int64_t end = box.channels - (box.channels - first_channel) % (count * lanes);
  for (int64_t x = box.positions.begin; x < box.positions.begin + box.positions.size; ++x) {
    for (int64_t channel = first_channel; channel < end; channel += count * lanes) {
      if constexpr (sizeof(T) == 1 && how == Fold::max && count == block_vectors) {
        if (box.dst.type != Type::f32) {
          greatest_bytes<T>(box, row, x, channel);
          continue;
        }
      }
      if (fold_channels<T, how, Index, count>(box, row, x, channel)) continue;
      across_single_vectors<T, how, Index>(given, given_row, {x, 1}, channel);
      break;
    }
  }
  return end;
}

template <class T, Fold how, class Index>
void across_channels(const WindowBox& box) {
  for (const OutputRow* row = box.rows; row != box.rows + box.row_count; ++row) {
    int64_t done = 0;
    if (box.channels >= block_elements) done = across_bundles<T, how, Index, block_vectors>(box, *row, done);
    if constexpr (lanes == most_lanes) {
      if (box.channels - done >= 2 * lanes) done = across_bundles<T, how, Index, 2>(box, *row, done);
    }
    if (done < box.channels) across_single_vectors<T, how, Index>(box, *row, box.positions, done);
  }
}

/// One group of `row`, in `count` channels from `channel` on. Its sources take `span` vectors.
/// Returns false if it needs more care.
template <class T, Fold how, class Index, int count, int span>
TENON_INLINE bool fold_group(const WindowBox& box, const OutputRow& row, const LaneGroup& group, int64_t channel) {
  constexpr bool careful = count == 1;
  // Without indices the order of the taps is free: the rows are folded first, and only that result is permuted.
  constexpr bool rows_first = how == Fold::sum || how == Fold::max;
  const Part low(min(group.sources.size, lanes));
  const Part parts[] = {low, Part(group.sources.size - low.count)};
  Bundle<how, count * span, careful> columns;
  Bundle<how, count, careful> bundle(row.first_number + load_raw(group.taps->number, Whole{}));
  I32 indices[count * span];  // Only `route` has any.

  const auto take_taps = [&](const F32(&values)[count * span], int32_t row_number) TENON_LAMBDA {
    for (const LaneTap* tap = group.taps; tap != group.taps + group.tap_count; ++tap) {
      const I32 place = load_raw(tap->source, Whole{});
      const I32 number = row_number + load_raw(tap->number, Whole{});
      const F32 weight = load(tap->weight);
      TENON_UNROLL
      for (int v = 0; v < count; ++v) {
        const int first = v * span;
        const int last = first + span - 1;
        F32 x = permute(values[first], values[last], place);
        if constexpr (!takes_greatest(how)) x = select(weight != 0, x, F32{});
        bundle.take(v, x, how == Fold::route ? permute(indices[first], indices[last], place) : I32{}, weight, number);
      }
    }
  };

  for (const SourceRow* source = row.begin; source != row.end; ++source) {
    const T* from =
        static_cast<const T*>(box.src.data) + (source->offset + channel * box.src.channel + group.sources.begin);
    const int64_t index = source->index_offset + channel * box.indices.channel + group.sources.begin;
    if (source->fresh_taps > 0) {
      TENON_UNROLL
      for (int v = 0; v < count; ++v) prefetch_run<span * lanes>(from + v * box.src.channel, box.src.ahead_bytes);
    }
    F32 values[count * span];
    TENON_UNROLL
    for (int i = 0; i < count * span; ++i) {
      const int64_t skipped = i % span * low.count;
      values[i] = load(from + i / span * box.src.channel + skipped, parts[i % span]);
      indices[i] =
          load_index<how, Index>(box.indices, index + i / span * box.indices.channel + skipped, parts[i % span]);
      if constexpr (rows_first) columns.take(i, values[i], I32{}, splat(source->weight), I32{});
    }
    if constexpr (!rows_first) take_taps(values, source->number);
  }
  if constexpr (rows_first) take_taps(columns.value, 0);
  if (rows_first ? columns.is_suspect() : bundle.is_suspect()) [[unlikely]]
    return false;

  if (how == Fold::sum && box.divides) bundle.divide(row.divisor * load(group.divisor));
  const Part outputs(group.outputs.size);
  bundle.template store_values<T>(box.dst, row.offset + channel * box.dst.channel + group.outputs.begin,
                                  box.dst.channel, outputs);
  if constexpr (how == Fold::argmax) {
    bundle.store_winners(box.indices, row.index_offset + channel * box.indices.channel + group.outputs.begin,
                         box.indices.channel, outputs);
  }
  return true;
}

/// All rows of `count` channels. Returns false if they need more care.
template <class T, Fold how, class Index, int count, int span>
[[gnu::noinline]] bool fold_planes(const WindowBox& given, int64_t channel) {
  const WindowBox box = given;
  for (int64_t y = 0; y < box.row_count; ++y) {
    const OutputRow row = box.rows[y];
    for (const LaneGroup* group = box.groups; group != box.groups + box.group_count; ++group) {
      if (!fold_group<T, how, Index, count, span>(box, row, *group, channel)) return false;
    }
  }
  return true;
}

template <class T, Fold how, class Index>
void along_rows(const WindowBox& box) {
  constexpr int together = registers / 8;
  bool narrow_groups = true;
  for (int64_t i = 0; i < box.group_count; ++i) narrow_groups &= box.groups[i].sources.size <= lanes;
  const auto fold_together =
      narrow_groups ? fold_planes<T, how, Index, together, 1> : fold_planes<T, how, Index, together, 2>;
  for (int64_t first = 0; first < box.channels; first += together) {
    const int64_t end = min(first + together, box.channels);
    if (end - first == together && fold_together(box, first)) continue;
    for (int64_t channel = first; channel < end; ++channel) fold_planes<T, how, Index, 1, 2>(box, channel);
  }
}

template <class T, Fold how, class Index = uint8_t>
WindowKernels::Kernel find_form(WindowForm form) {
  // Only AVX-512 loads part of a vector of narrow elements as fast as a whole one.
  constexpr bool loads_parts = sizeof(T) == 4 || lanes == most_lanes;
  if constexpr (loads_parts) {
    if (form == WindowForm::along_rows) return along_rows<T, how, Index>;
  }
  return form == WindowForm::across_channels ? across_channels<T, how, Index> : nullptr;
}

template <class T>
WindowKernels::Kernel find_fold(WindowForm form, Fold how, Type indices) {
  if (how == Fold::sum) return find_form<T, Fold::sum>(form);
  if (how == Fold::max) return find_form<T, Fold::max>(form);
  if constexpr (sizeof(T) > 1) {
    if (how == Fold::argmax) return find_form<T, Fold::argmax>(form);
    if (indices == Type::u8) return find_form<T, Fold::route>(form);
  }
  if constexpr (sizeof(T) == 4) {
    if (indices == Type::i32) return find_form<T, Fold::route, int32_t>(form);
    if (indices == Type::i64) return find_form<T, Fold::route, int64_t>(form);
    return find_form<T, Fold::route, uint16_t>(form);
  }
  return nullptr;
}

WindowKernels::Kernel find(WindowForm form, Fold how, Type src, Type indices) {
  if (src == Type::f32) return find_fold<float>(form, how, indices);
  // Four lanes widen narrow types slowly, so there each source is converted once rather than for every tap.
  if constexpr (lanes > 4) {
    if (src == Type::bf16) return find_fold<BFloat16>(form, how, indices);
    if (src == Type::i8) return find_fold<int8_t>(form, how, indices);
    if (src == Type::u8) return find_fold<uint8_t>(form, how, indices);
  }
  return nullptr;
}

}  // namespace

extern constinit const WindowKernels window_kernels{.lanes = lanes, .find = find};

}  // namespace tenon::cpu::TENON_TARGET
