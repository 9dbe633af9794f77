#include "cpu/kernels/window.hpp"

#include "cpu/simd/block.hpp"
#include "cpu/simd/float.hpp"
#include "cpu/simd/permute.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

using Fold = WindowFold;

/// `count` vectors of outputs on their way. They share their taps, and so the cost of finding them.
template <Fold how, int count>
struct Bundle {
  static constexpr bool takes_greatest = how == Fold::max || how == Fold::argmax;

  TENON_INLINE explicit Bundle(I32 first_number) {
    TENON_UNROLL
    for (int v = 0; v < count; ++v) {
      value[v] = splat(takes_greatest ? -infinity : 0.0F);
      winner[v] = first_number;
    }
  }

  /// `index` is what `route` finds beside `x`.
  TENON_INLINE void take(int v, F32 x, I32 index, F32 weight, I32 number) {
    if constexpr (takes_greatest) {
      const I32 wins = (x > value[v]) | is_nan(x);
      value[v] = select(wins, x, value[v]);
      if constexpr (how == Fold::argmax) winner[v] = select(wins, number, winner[v]);
    } else if constexpr (how == Fold::sum) {
      value[v] = fma(x, weight, value[v]);
    } else {
      value[v] = select(index == number, value[v] + x, value[v]);
    }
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
        store_block(to, value);
      } else {
        TENON_UNROLL
        for (int v = 0; v < count; ++v) store(to + v * step, value[v], extent);
      }
    };
    if (std::is_same_v<T, float> || dst.type == Type::f32) return store_each(static_cast<float*>(dst.data) + offset);
    store_each(static_cast<T*>(dst.data) + offset);
  }

  template <class Extent>
  TENON_INLINE void store_winners(const BoxTensor& indices, int64_t offset, int64_t step, Extent extent) const {
    const auto store_each = [&]<class Index>(Index* to) TENON_LAMBDA {
      TENON_UNROLL
      for (int v = 0; v < count; ++v) {
        if constexpr (sizeof(Index) == 1) store_raw(to + v * step, narrow<Index>(winner[v]), extent);
        if constexpr (sizeof(Index) == 4) store_raw(to + v * step, winner[v], extent);
      }
    };
    if (indices.type == Type::u8) return store_each(static_cast<uint8_t*>(indices.data) + offset);
    store_each(static_cast<int32_t*>(indices.data) + offset);
  }

  F32 value[count];
  I32 winner[count];
};

template <Fold how, class Index, class Extent>
TENON_INLINE I32 load_index(const BoxTensor& indices, int64_t offset, Extent extent) {
  if constexpr (how != Fold::route) {
    return I32{};
  } else if constexpr (sizeof(Index) == 1) {
    return widen(load_raw(static_cast<const Index*>(indices.data) + offset, extent));
  } else {
    return load_raw(static_cast<const Index*>(indices.data) + offset, extent);
  }
}

/// A row of outputs, and the source rows that it reads.
struct OutputRow {
  const SourceRow* begin;
  const SourceRow* end;
  int64_t offset;
  int64_t index_offset;
  int32_t first_number;
  float divisor;
};

TENON_INLINE int64_t row_offset(const BoxTensor& tensor, int64_t z, int64_t y) {
  return tensor.origin + z * tensor.strides[0] + y * tensor.strides[1];
}

[[gnu::noinline]] OutputRow output_row(const WindowBox& box, int64_t z, int64_t y) {
  const AxisTaps depth = box.axes[0];
  const AxisTaps height = box.axes[1];
  const Taps deep = depth.of[z];
  const Taps high = height.of[y];
  SourceRow* end = box.rows;
  for (int64_t i = 0; i < deep.count; ++i) {
    for (int64_t j = 0; j < high.count; ++j) {
      const int64_t source_z = deep.first + i * depth.source_step;
      const int64_t source_y = high.first + j * height.source_step;
      *end++ = {row_offset(box.src, source_z, source_y), row_offset(box.indices, source_z, source_y),
                deep.weights[i * depth.weight_step] * high.weights[j * height.weight_step],
                static_cast<int32_t>(deep.number + i * depth.number_step + high.number + j * height.number_step)};
    }
  }
  return {box.rows,
          end,
          row_offset(box.dst, z, y),
          row_offset(box.indices, z, y),
          deep.number + high.number,
          deep.divisor * high.divisor};
}

template <class Visit>
TENON_INLINE void for_each_row(const WindowBox& box, Visit visit) {
  const Range depth = box.outputs[0];
  const Range height = box.outputs[1];
  for (int64_t z = depth.begin; z < depth.begin + depth.size; ++z) {
    for (int64_t y = height.begin; y < height.begin + height.size; ++y) visit(output_row(box, z, y));
  }
}

/// `count` vectors of channels, from `channel` on, at position `x` of `row`.
template <class T, Fold how, class Index, int count, class Extent>
TENON_INLINE void reduce_channels(const WindowBox& box, const AxisTaps& width, const OutputRow& row, int64_t x,
                                  int64_t channel, Extent extent) {
  const Taps taps = width.of[x];
  const int64_t first = taps.first * box.src.strides[2] + channel;
  const int64_t first_index = taps.first * box.indices.strides[2] + channel;
  Bundle<how, count> bundle(splat(row.first_number + taps.number));
  for (const SourceRow* source = row.begin; source != row.end; ++source) {
    for (int64_t k = 0; k < taps.count; ++k) {
      const T* from =
          static_cast<const T*>(box.src.data) + (source->offset + first + k * (width.source_step * box.src.strides[2]));
      const int64_t index = source->index_offset + first_index + k * (width.source_step * box.indices.strides[2]);
      const F32 weight = splat(source->weight * taps.weights[k * width.weight_step]);
      const I32 number = splat(static_cast<int32_t>(source->number + taps.number + k * width.number_step));
      TENON_UNROLL
      for (int v = 0; v < count; ++v) {
        bundle.take(v, load(from + v * lanes, extent), load_index<how, Index>(box.indices, index + v * lanes, extent),
                    weight, number);
      }
    }
  }
  if (how == Fold::sum && box.divides) bundle.divide(splat(row.divisor * taps.divisor));
  bundle.template store_values<T>(box.dst, row.offset + x * box.dst.strides[2] + channel, lanes, extent);
  if constexpr (how == Fold::argmax)
    bundle.store_winners(box.indices, row.index_offset + x * box.indices.strides[2] + channel, lanes, extent);
}

/// A register full of 8-bit channels, whose greatest needs no conversion.
template <class T>
TENON_INLINE void greatest_bytes(const WindowBox& box, const AxisTaps& width, const OutputRow& row, int64_t x,
                                 int64_t channel) {
  typedef T Bytes __attribute__((vector_size(sizeof(I32))));
  const Taps taps = width.of[x];
  Bytes greatest = Bytes{} + static_cast<T>(std::is_signed_v<T> ? INT8_MIN : 0);
  for (const SourceRow* source = row.begin; source != row.end; ++source) {
    for (int64_t k = 0; k < taps.count; ++k) {
      const int64_t offset = source->offset + (taps.first + k * width.source_step) * box.src.strides[2] + channel;
      Bytes bytes;
      __builtin_memcpy(&bytes, advance(box.src.data, offset), sizeof bytes);
      greatest = bytes > greatest ? bytes : greatest;
    }
  }
  __builtin_memcpy(advance(box.dst.data, row.offset + x * box.dst.strides[2] + channel), &greatest, sizeof greatest);
}

template <class T, Fold how, class Index>
void across_channels(const WindowBox& given) {
  const WindowBox box = given;  // No store can change a copy, so it stays in registers.
  const AxisTaps width = box.axes[2];
  for_each_row(given, [&](const OutputRow row) TENON_LAMBDA {
    for (int64_t x = box.outputs[2].begin; x < box.outputs[2].begin + box.outputs[2].size; ++x) {
      int64_t channel = 0;
      if constexpr (sizeof(T) == 1 && how == Fold::max) {
        for (; box.dst.type != Type::f32 && channel + block_elements <= box.channels; channel += block_elements)
          greatest_bytes<T>(box, width, row, x, channel);
      }
      for (; channel + block_elements <= box.channels; channel += block_elements)
        reduce_channels<T, how, Index, block_vectors>(box, width, row, x, channel, Whole{});
      for (; channel < box.channels; channel += lanes)
        reduce_channels<T, how, Index, 1>(box, width, row, x, channel, Part(min(lanes, box.channels - channel)));
    }
  });
}

/// One group of `row`, in `count` channels from `channel` on.
template <class T, Fold how, class Index, int count>
TENON_INLINE void reduce_group(const WindowBox& box, const OutputRow& row, const LaneGroup& group, int64_t channel) {
  const Part low(min(group.sources.size, lanes));
  const Part high(group.sources.size - low.count);
  Bundle<how, count> bundle(row.first_number + load_raw(group.taps->number, Whole{}));
  for (const SourceRow* source = row.begin; source != row.end; ++source) {
    F32 values[count][2];
    I32 indices[count][2];
    TENON_UNROLL
    for (int v = 0; v < count; ++v) {
      const T* from = static_cast<const T*>(box.src.data) +
                      (source->offset + (channel + v) * box.src.channel + group.sources.begin);
      const int64_t index = source->index_offset + (channel + v) * box.indices.channel + group.sources.begin;
      values[v][0] = load(from, low);
      values[v][1] = load(from + low.count, high);
      indices[v][0] = load_index<how, Index>(box.indices, index, low);
      indices[v][1] = load_index<how, Index>(box.indices, index + low.count, high);
    }
    for (const LaneTap* tap = group.taps; tap != group.taps + group.tap_count; ++tap) {
      const I32 place = load_raw(tap->source, Whole{});
      const I32 number = source->number + load_raw(tap->number, Whole{});
      const F32 weight = load(tap->weight);
      TENON_UNROLL
      for (int v = 0; v < count; ++v) {
        F32 x = permute(values[v][0], values[v][1], place);
        if constexpr (how == Fold::sum || how == Fold::route) x = select(weight != 0, x, F32{});
        bundle.take(v, x, permute(indices[v][0], indices[v][1], place), source->weight * weight, number);
      }
    }
  }
  if (how == Fold::sum && box.divides) bundle.divide(row.divisor * load(group.divisor));
  const Part outputs(group.outputs.size);
  bundle.template store_values<T>(box.dst, row.offset + channel * box.dst.channel + group.outputs.begin,
                                  box.dst.channel, outputs);
  if constexpr (how == Fold::argmax) {
    bundle.store_winners(box.indices, row.index_offset + channel * box.indices.channel + group.outputs.begin,
                         box.indices.channel, outputs);
  }
}

template <class T, Fold how, class Index>
void along_rows(const WindowBox& given) {
  constexpr int together = registers / 8;
  const WindowBox box = given;
  int64_t channel = 0;
  const auto sweep = [&]<int count>(std::integral_constant<int, count> /*tag*/) TENON_LAMBDA {
    for (; channel + count <= box.channels; channel += count) {
      for_each_row(given, [&](const OutputRow row) TENON_LAMBDA {
        for (int64_t i = 0; i < box.group_count; ++i)
          reduce_group<T, how, Index, count>(box, row, box.groups[i], channel);
      });
    }
  };
  sweep(std::integral_constant<int, together>{});
  sweep(std::integral_constant<int, 1>{});
}

template <class T, Fold how, class Index = uint8_t>
WindowKernels::Kernel find_form(WindowForm form) {
  // Only AVX-512 loads part of a vector of narrow elements as fast as a whole one.
  constexpr bool loads_parts = sizeof(T) == 4 || (lanes == 16 && std::is_same_v<T, BFloat16>);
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
  if constexpr (sizeof(T) == 4) return find_form<T, Fold::route, int32_t>(form);
  return nullptr;
}

WindowKernels::Kernel find(WindowForm form, Fold how, Type src, Type indices) {
  if (src == Type::f32) return find_fold<float>(form, how, indices);
  if (src == Type::bf16) return find_fold<BFloat16>(form, how, indices);
  if (src == Type::i8) return find_fold<int8_t>(form, how, indices);
  if (src == Type::u8) return find_fold<uint8_t>(form, how, indices);
  return nullptr;
}

}  // namespace

extern constinit const WindowKernels window_kernels{.lanes = lanes, .find = find};

}  // namespace tenon::cpu::TENON_TARGET
