#include "cpu/getitem_sort.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/threads.hpp"

namespace tenon::cpu {
namespace {

// Each digit value is the head of two output streams, whose cache lines must stay in L2.
constexpr int64_t most_digit_bits = 11;
constexpr int64_t least_digit_bits = 4;
// The streams are too many for the hardware, so each prefetches its own next cache line.
constexpr int64_t per_line = 8;

int64_t bits_of(int64_t value) { return static_cast<int64_t>(std::bit_width(static_cast<std::uint64_t>(value))); }

}  // namespace

// A radix sort from the lowest digit. Each thread counts, then moves, its own share of the list.
KeyedPlaces sort_by_key(KeyedPlaces lists, int64_t count, int64_t key_count, int threads, detail::Scratch& scratch) {
  if (std::is_sorted(lists.keys, lists.keys + count)) return lists;
  const int64_t share_size = divide_up(count, threads);
  const int64_t shares = divide_up(count, share_size);
  const int64_t passes =
      divide_up(bits_of(key_count), std::clamp(bits_of(share_size), least_digit_bits, most_digit_bits));
  const int64_t digit_bits = divide_up(bits_of(key_count), passes);
  const int64_t digits = int64_t{1} << digit_bits;
  KeyedPlaces sorted{scratch.take<int64_t>(count), scratch.take<int64_t>(count)};
  auto* const heads = scratch.take<int64_t>(shares * digits);

  for (int64_t shift = 0; shift < passes * digit_bits; shift += digit_bits) {
    const auto for_each_position = [&](auto visit) {
      parallel_for(threads, shares, [=](int64_t first_share, int64_t last_share) {
        for (int64_t share = first_share; share < last_share; ++share) {
          int64_t* __restrict const own_heads = heads + share * digits;
          const int64_t end = min((share + 1) * share_size, count);
          for (int64_t i = share * share_size; i < end; ++i)
            visit(i, own_heads[(lists.keys[i] + 1) >> shift & (digits - 1)]);
        }
      });
    };
    std::fill_n(heads, shares * digits, 0);
    for_each_position([](int64_t /*i*/, int64_t& head) { ++head; });
    for (int64_t digit = 0, start = 0; digit < digits; ++digit) {
      for (int64_t share = 0; share < shares; ++share) start += std::exchange(heads[share * digits + digit], start);
    }
    for_each_position([lists, sorted](int64_t i, int64_t& head) {
      const int64_t to = head++;
      __builtin_prefetch(sorted.keys + to + per_line);
      __builtin_prefetch(sorted.places + to + per_line);
      sorted.keys[to] = lists.keys[i];
      sorted.places[to] = lists.places[i];
    });
    std::swap(lists, sorted);
  }
  return lists;
}

}  // namespace tenon::cpu
