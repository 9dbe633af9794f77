// Selection by counting, which has no branch on the data and fills whole vectors. Floats become integer keys in the
// same order, and an array of keys is padded to whole vectors with the greatest.

#include "cpu/kernels/kth_value.hpp"

#include "cpu/kernels/map.hpp"
#include "cpu/simd/float.hpp"
#include "cpu/simd/permute.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

static_assert(lanes <= kth_value_slack);

// Comparing all pairs of so few keys is quicker than bisection.
constexpr int64_t most_paired = 4 * lanes;
// From this many keys on, a sample narrows them down first.
constexpr int64_t least_sampled = 2048;
constexpr int sample_size = 256;
// The wanted key lies this near its expected place in the sample, in all but 1 of 100 cases.
constexpr int sample_margin = 20;

TENON_INLINE I32 lesser(I32 a, I32 b) { return a < b ? a : b; }
TENON_INLINE I32 greater(I32 a, I32 b) { return a < b ? b : a; }
TENON_INLINE int32_t least_lane(I32 x) {
  return across_lanes(x, [](I32 a, I32 b) TENON_LAMBDA { return lesser(a, b); });
}
TENON_INLINE int32_t greatest_lane(I32 x) { return ~least_lane(~x); }

TENON_INLINE I32 key_of(F32 x) {
  const I32 bits = bits_as<I32>(x);
  return select(is_nan(x), splat(INT32_MAX), bits ^ (bits >> 31 & INT32_MAX));
}

struct Keys {
  int32_t* data;
  int64_t count;

  TENON_INLINE I32 at(int64_t i) const { return load_raw(data + i, Whole{}); }
  TENON_INLINE void pad() const { store_raw(data + count, splat(INT32_MAX), Whole{}); }
};

int64_t count_below(Keys keys, int32_t limit) {
  I32 counts[2] = {};
  int64_t i = 0;
  for (; i + lanes < keys.count; i += 2 * lanes) {
    TENON_UNROLL
    for (int v = 0; v < 2; ++v) counts[v] = select(keys.at(i + v * lanes) < limit, counts[v] + 1, counts[v]);
  }
  if (i < keys.count) counts[0] -= keys.at(i) < limit;
  return across_lanes(counts[0] + counts[1], [](I32 a, I32 b) TENON_LAMBDA { return a + b; });
}

// The wanted key is the greatest that has no more than `rank` below it.
int32_t by_pairs(Keys keys, int64_t rank) {
  I32 best = splat(INT32_MIN);
  for (int64_t i = 0; i < keys.count; i += lanes) {
    const I32 own = keys.at(i);
    I32 below = {};
    for (int64_t other = 0; other < keys.count; ++other) below = select(keys.data[other] < own, below + 1, below);
    best = select(below <= static_cast<int32_t>(rank), greater(best, own), best);
  }
  return greatest_lane(best);
}

// It takes 32 passes at most, and stops once a limit falls just under the wanted key.
int32_t by_bisection(Keys keys, int64_t rank, int64_t low = INT32_MIN, int64_t high = INT32_MAX) {
  while (low < high) {
    const int64_t middle = high - (high - low) / 2;
    const int64_t below = count_below(keys, static_cast<int32_t>(middle));
    high = below > rank ? middle - 1 : high;
    low = below > rank ? low : middle;
    if (below == rank) break;
  }
  I32 best = splat(INT32_MAX);
  for (int64_t i = 0; i < keys.count; i += lanes) {
    best = select(keys.at(i) >= static_cast<int32_t>(low), lesser(best, keys.at(i)), best);
  }
  return least_lane(best);
}

struct Bounds {
  int32_t low;
  int32_t high;
};

Bounds likely_bounds(Keys keys, int64_t rank) {
  int32_t drawn[sample_size];
  for (int i = 0; i < sample_size; ++i) drawn[i] = keys.data[i * keys.count / sample_size];
  const Keys sample = {drawn, sample_size};
  const int64_t place = rank * sample_size / keys.count;
  return {place < sample_margin ? INT32_MIN : by_bisection(sample, place - sample_margin),
          place + sample_margin >= sample_size ? INT32_MAX : by_bisection(sample, place + sample_margin)};
}

/// Spoils `keys`.
int32_t key_at_rank(Keys keys, int64_t rank) {
  Bounds bounds = {INT32_MIN, INT32_MAX};
  while (keys.count >= least_sampled) {
    const auto [low, high] = likely_bounds(keys, rank);
    const int64_t below = count_below(keys, low);
    const int64_t through = high == INT32_MAX ? keys.count : count_below(keys, high + 1);
    if (rank < below || through <= rank) break;
    bounds = {low, high};
    if (through - below > keys.count / 2) break;
    int32_t* kept = keys.data;
    for (int64_t i = 0; i < keys.count; i += lanes) {
      kept = store_where(kept, keys.at(i), (keys.at(i) >= low) & (keys.at(i) <= high));
    }
    keys.count = through - below;
    keys.pad();
    rank -= below;
  }
  return keys.count <= most_paired ? by_pairs(keys, rank) : by_bisection(keys, rank, bounds.low, bounds.high);
}

void select_in_lines(const Lines& lines, int64_t rank, int32_t* room) {
  const Keys keys = {room, lines.length};
  for (int64_t line = 0; line < lines.count; ++line) {
    const float* const x = lines.line<float>(0, line);
    for_each_vector(keys.count, [&](int64_t i, auto extent) TENON_LAMBDA {
      store_raw(room + i, select(lane_numbers() < extent.count, key_of(load(x + i, extent)), splat(INT32_MAX)),
                Whole{});
    });
    const int32_t wanted = key_at_rank(keys, rank);
    // A lane past the end may match too, but never first.
    I32 first = splat(INT32_MAX);
    for_each_vector(keys.count, [&](int64_t i, auto extent) TENON_LAMBDA {
      const I32 positions = lane_numbers() + static_cast<int32_t>(i);
      first = select(key_of(load(x + i, extent)) == wanted, lesser(first, positions), first);
    });
    const int32_t index = least_lane(first);
    *lines.line<float>(1, line) = x[index];
    if (lines.data[2] != nullptr) *lines.line<int32_t>(2, line) = index;
  }
}

}  // namespace

extern constinit const KthValueKernels kth_value_kernels{.select = select_in_lines};

}  // namespace tenon::cpu::TENON_TARGET
