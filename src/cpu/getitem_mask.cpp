#include "cpu/getitem_mask.hpp"

#include <cstring>
#include <numeric>

#include "core/threads.hpp"
#include "cpu/getitem.hpp"

namespace tenon::cpu {
namespace {

// The most shares that a mask is cut into.
constexpr int64_t max_shares = 256;

/// Calls `visit(bytes, count, table_offset)` for each innermost run of the elements [begin, end) of a mask.
template <class Visit>
void for_each_run(const void* mask, const LoopPlan& walk, int64_t begin, int64_t end, Visit visit) {
  const LoopAxis& inner = walk.axes[0];
  LoopCursor row(walk, 1, begin / inner.size);
  for (int64_t column = begin % inner.size; begin < end; column = 0, row.next()) {
    const auto offset = [&](int operand) { return row.offset(operand) + column * inner.strides[operand]; };
    const int64_t count = min(inner.size - column, end - begin);
    visit(static_cast<const std::uint8_t*>(mask) + offset(Selector::own_operand), count,
          offset(Selector::table_operand));
    begin += count;
  }
}

int64_t count_between(const void* mask, const LoopPlan& walk, int64_t begin, int64_t end) {
  const int64_t stride = walk.axes[0].strides[Selector::own_operand];
  int64_t total = 0;
  for_each_run(mask, walk, begin, end, [&](const std::uint8_t* bytes, int64_t count, int64_t /*table_offset*/) {
    // Counts that fit a byte let the compiler add a vector of elements at a time.
    constexpr int64_t piece = 240;
    for (int64_t start = 0; start < count; start += piece) {
      std::uint8_t part = 0;
      for (int64_t i = start; i < min(start + piece, count); ++i) part += bytes[i * stride] != 0 ? 1 : 0;
      total += part;
    }
  });
  return total;
}

/// Bit i says whether byte i of 64 is true.
std::uint64_t true_bits(const std::uint8_t* bytes) {
  constexpr std::uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
  constexpr std::uint64_t collect = 0x0002040810204081;  // Moves the top bit of byte i to bit 56 + i.
  std::uint64_t bits = 0;
  for (int i = 0; i < 64; i += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes + i, sizeof word);
    const std::uint64_t tops = (((word & low_bits) + low_bits) | word) & ~low_bits;
    bits |= (tops * collect >> 56) << i;
  }
  return bits;
}

/// Fills [keys, last) from a run, as far as its true elements go, and returns where it stopped.
int64_t* list_run(const std::uint8_t* bytes, int64_t stride, int64_t count, int64_t key, int64_t weight, int64_t* keys,
                  const int64_t* last) {
  int64_t i = 0;
  for (; stride == 1 && i + 64 <= count; i += 64) {
    for (std::uint64_t bits = true_bits(bytes + i); bits != 0 && keys < last; bits &= bits - 1) {
      *keys++ = key + (i + __builtin_ctzll(bits)) * weight;
    }
  }
  // Every element is written and only a true one is kept, so that no branch depends on the mask.
  for (; i < count && keys < last; ++i) {
    *keys = key + i * weight;
    keys += bytes[i * stride] != 0 ? 1 : 0;
  }
  return keys;
}

}  // namespace

int64_t count_true(const ConstView& mask) {
  return mask.count() == 0 ? 0 : count_between(mask.data(), plan_loops(mask.shape(), {&mask}), 0, mask.count());
}

int64_t list_true(const Selector& mask, int64_t first_key, int64_t unit, int64_t capacity, int64_t* keys,
                  const Context& context) {
  const int64_t size = loop_count(mask.walk);
  if (size == 0) return 0;
  LoopPlan walk = mask.walk;
  for (int axis = 0; axis < walk.rank; ++axis) walk.axes[axis].strides[Selector::table_operand] /= unit;
  const LoopAxis& inner = walk.axes[0];

  const int threads = threads_for(context, size / 4);
  const int64_t share_size = divide_up(size, min(threads, max_shares));
  const int64_t shares = divide_up(size, share_size);
  const auto for_each_share = [&](auto visit) {
    parallel_for(threads, shares, [&](int64_t begin, int64_t end) {
      for (int64_t share = begin; share < end; ++share) {
        visit(share, share * share_size, min((share + 1) * share_size, size));
      }
    });
  };

  int64_t starts[max_shares + 1];
  starts[0] = 0;
  for_each_share([&](int64_t share, int64_t begin, int64_t end) {
    starts[share + 1] = count_between(mask.data, walk, begin, end);
  });
  std::partial_sum(starts, starts + shares + 1, starts);
  for_each_share([&](int64_t share, int64_t begin, int64_t end) {
    int64_t* next = keys + min(starts[share], capacity);
    const int64_t* const last = keys + min(starts[share + 1], capacity);
    for_each_run(mask.data, walk, begin, end, [&](const std::uint8_t* bytes, int64_t count, int64_t key) {
      next = list_run(bytes, inner.strides[Selector::own_operand], count, first_key + key,
                      inner.strides[Selector::table_operand], next, last);
    });
  });
  return starts[shares];
}

}  // namespace tenon::cpu
