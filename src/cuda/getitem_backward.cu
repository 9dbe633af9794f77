// The index gradient. Each part of a destination row has one owner thread, which adds its terms in a fixed order.
//
// A stable sort brings each row's terms together as a run. So that a long run does not fall to one thread, aligned
// groups of 32, 32^2, ... sorted terms that lie within one run are summed beforehand, level by level. The owner then
// covers its run with the largest groups that fit, which is at most 62 for each level.

#include <bit>

#include "cuda/cub.hpp"
#include "cuda/operators.hpp"
#include "cuda/rows.cuh"

namespace tenon::cuda {
namespace {

constexpr int group_bits = 5;
constexpr int group_size = 1 << group_bits;
constexpr int most_levels = 6;  // 32^6 terms is half the limit on positions.

// Up to this many elements of dy, comparing every pair of positions is quicker than the launches that sorting takes.
constexpr int64_t most_small_elements = 1 << 20;

/// dy and dx, in packets.
struct Gradients {
  Walk<1> places;
  Walk<2> row;
  const void* picked;
  void* table;
};

template <class T, int width>
struct Sums {
  template <class Term>
  TENON_DEVICE_INLINE void add(const Term* from) {
    constexpr int piece = width * sizeof(Term) <= widest_access ? width : widest_access / sizeof(Term);
#pragma unroll
    for (int first = 0; first < width; first += piece) {
      const Pack<Term, piece> terms = load_pack<piece>(from + first);
#pragma unroll
      for (int i = 0; i < piece; ++i) at[first + i] += widen(terms.at[i]);
    }
  }

  template <class Result>
  TENON_DEVICE_INLINE void store(Result* to) const {
    constexpr int piece = width * sizeof(Result) <= widest_access ? width : widest_access / sizeof(Result);
#pragma unroll
    for (int first = 0; first < width; first += piece) {
      Pack<Result, piece> rounded;
#pragma unroll
      for (int i = 0; i < piece; ++i) rounded.at[i] = narrow<Result>(at[first + i]);
      store_pack(to + first, rounded);
    }
  }

  // Adding to -0 changes nothing, not even a zero's sign.
  TENON_DEVICE_INLINE Sums() {
#pragma unroll
    for (int i = 0; i < width; ++i) at[i] = -Wide<T>{0};
  }

  Wide<T> at[width];
};

/// One packet of the rows of dy and dx.
template <class T>
struct Column {
  TENON_DEVICE_INLINE Column(const Gradients& all, int64_t packet) : gradients(all), within(all.row.locate(packet)) {}

  TENON_DEVICE_INLINE const T* term(int64_t position) const {
    return static_cast<const T*>(gradients.picked) + gradients.places.locate(position).offsets[0] +
           within.offsets[GetitemProblem::picked_operand];
  }
  TENON_DEVICE_INLINE T* destination(int64_t row) const {
    return static_cast<T*>(gradients.table) + row + within.offsets[GetitemProblem::table_operand];
  }

  const Gradients& gradients;
  Walk<2>::Place within;
};

struct SmallJob {
  RowFinder finder;
  Items items;
  Gradients gradients;
};

/// For at most a block's worth of positions. The first to name a row owns it.
template <class T, int width>
TENON_KERNEL small_kernel(const __grid_constant__ SmallJob job) {
  __shared__ int64_t rows[block_threads];
  const auto used = static_cast<int>(job.gradients.places.count());
  if (static_cast<int>(threadIdx.x) < used) rows[threadIdx.x] = job.finder.row(threadIdx.x);
  __syncthreads();
  if (item_index() >= job.items.count()) return;

  const auto [position, packet] = job.items.at(item_index());
  const int64_t row = rows[position];
  bool owns = row != no_row;
  for (int i = 0; i < position; ++i) owns &= rows[i] != row;
  if (!owns) return;

  const Column<T> column(job.gradients, packet);
  Sums<T, width> sums;
  sums.add(column.destination(row));
  for (auto i = static_cast<int>(position); i < used; ++i) {
    if (rows[i] == row) sums.add(column.term(i));
  }
  sums.store(column.destination(row));
}

struct KeyJob {
  RowFinder finder;
  int64_t used;
  RowRange range;
  Divisor unit;
  Pairs pairs;
};

/// A key is a row's number in the range; skipped positions get the one after the last.
TENON_KERNEL key_kernel(const __grid_constant__ KeyJob job) {
  const int64_t position = item_index();
  if (position >= job.used) return;
  const int64_t row = job.finder.row(position);
  job.pairs.keys[position] =
      static_cast<std::uint32_t>(row == no_row ? job.range.count : job.unit.divide(row - job.range.lowest));
  job.pairs.values[position] = static_cast<std::uint32_t>(position);
}

struct SortedJob {
  Items items;
  Gradients gradients;
  RowRange range;
  Pairs sorted;
  int levels;  ///< How many are summed so far. Level 0 is dy itself.
  void* groups[most_levels + 1];
};

/// Adds the groups [first, last) of `level`.
template <class T, int width>
TENON_DEVICE_INLINE void add_groups(const SortedJob& job, int level, int64_t first, int64_t last,
                                    const Column<T>& column, int64_t packet, Sums<T, width>& sums) {
  if (level == 0) {
#pragma unroll 4
    for (int64_t i = first; i < last; ++i) sums.add(column.term(job.sorted.values[i]));
    return;
  }
  const auto* groups = static_cast<const Wide<T>*>(job.groups[level]);
#pragma unroll 4
  for (int64_t i = first; i < last; ++i) sums.add(groups + (i * job.gradients.row.count() + packet) * width);
}

/// Sums the next level's groups, where they lie within a run.
template <class T, int width>
TENON_KERNEL group_kernel(const __grid_constant__ SortedJob job) {
  if (item_index() >= job.items.count()) return;
  const auto [group, packet] = job.items.at(item_index());
  const int shift = (job.levels + 1) * group_bits;
  const std::uint32_t key = job.sorted.keys[group << shift];
  if (key == job.range.count || key != job.sorted.keys[((group + 1) << shift) - 1]) return;

  Sums<T, width> sums;
  add_groups(job, job.levels, group * group_size, (group + 1) * group_size, Column<T>(job.gradients, packet), packet,
             sums);
  sums.store(static_cast<Wide<T>*>(job.groups[job.levels + 1]) + (group * job.gradients.row.count() + packet) * width);
}

/// The end of the run that starts at `first`, found in a time that grows with the logarithm of its length.
TENON_DEVICE_INLINE int64_t end_of_run(const std::uint32_t* keys, int64_t count, int64_t first) {
  const std::uint32_t key = keys[first];
  int64_t last = first;
  int64_t step = 1;
  for (; last + step < count && keys[last + step] == key; step *= 2) last += step;
  while ((step /= 2) > 0) last += last + step < count && keys[last + step] == key ? step : 0;
  return last + 1;
}

template <class T, int width>
TENON_KERNEL owner_kernel(const __grid_constant__ SortedJob job) {
  if (item_index() >= job.items.count()) return;
  const auto [first, packet] = job.items.at(item_index());
  const std::uint32_t key = job.sorted.keys[first];
  if (key == job.range.count || (first > 0 && job.sorted.keys[first - 1] == key)) return;
  const int64_t end = end_of_run(job.sorted.keys, job.gradients.places.count(), first);

  const Column<T> column(job.gradients, packet);
  T* const destination = column.destination(job.range.lowest + key * job.range.unit);
  Sums<T, width> sums;
  sums.add(destination);
  // Climbs while a whole group of the level above fits in what is left, and then comes down again.
  int level = 0;
  for (int64_t next = first; level >= 0;) {
    const int shift = level * group_bits;
    const int64_t above = int64_t{group_size} << shift;
    const int64_t aligned = (next + above - 1) & -above;
    const bool climbs = level < job.levels && aligned + above <= end;
    const int64_t last = (climbs ? aligned : end) >> shift;
    add_groups(job, level, next >> shift, last, column, packet, sums);
    next = last << shift;
    level += climbs ? 1 : -1;
  }
  sums.store(destination);
}

template <class T, int width>
void add_sorted(const GetitemProblem& problem, const RowFinder& finder, const Gradients& gradients,
                detail::DeviceScratch& scratch, const Context& context) {
  const int64_t used = problem.used;
  const int64_t packets = gradients.row.count();
  const RowRange range = row_range(problem);
  auto* const keys = scratch.take<std::uint32_t>(2 * used);
  const Pairs pairs{keys, keys + used};
  launch_for_each(key_kernel, used, {finder, used, range, Divisor(range.unit), pairs}, context);
  const Pairs sorted =
      sort_stably(pairs, used, static_cast<int>(std::bit_width<std::uint64_t>(range.count)), scratch, context);

  SortedJob job{Items(problem, used, packets), gradients, range, sorted, 0, {}};
  for (int64_t groups = used / group_size; groups >= 2; groups /= group_size, ++job.levels) {
    job.items = Items(problem, groups, packets);
    job.groups[job.levels + 1] = scratch.take<Wide<T>>(groups * packets * width);
    launch_for_each(group_kernel<T, width>, job.items.count(), job, context);
  }
  job.items = Items(problem, used, packets);
  launch_for_each(owner_kernel<T, width>, job.items.count(), job, context);
}

template <class T, int width>
void add_rows(const GetitemProblem& problem, bool sorts, const RowFinder& finder, detail::DeviceScratch& scratch,
              const Context& context) {
  const Gradients gradients{Walk<1>(problem.places), row_walk(problem, width), problem.picked, problem.table};
  if (sorts) return add_sorted<T, width>(problem, finder, gradients, scratch, context);
  const Items items(problem, problem.used, gradients.row.count());
  launch_for_each(small_kernel<T, width>, items.count(), {finder, items, gradients}, context);
}

}  // namespace

void getitem_backward(const GetitemProblem& problem, const View* cleared, const Context& context) {
  // By the shapes alone, since the two ways add in different orders.
  const bool sorts = problem.used > block_threads ||
                     (problem.used > 0 && problem.used * loop_count(problem.row) > most_small_elements);
  detail::require_support(!sorts || (problem.used <= INT32_MAX && row_range(problem).count <= UINT32_MAX), problem.name,
                          "on CUDA there must be fewer than 2^31 positions, and the indexed axes must span fewer than "
                          "2^32 times the common divisor of their strides");
  detail::DeviceScratch scratch(Device::cuda(current_device()), context);
  const RowFinder finder = prepare_rows(problem, scratch, context);
  if (cleared != nullptr) fill(*cleared, 0, context);
  if (problem.used == 0) return;

  const auto add_as = [&]<class T>(T /*tag*/) {
    constexpr int full = widest_access / sizeof(T);
    if (row_access_width(problem) == full) return add_rows<T, full>(problem, sorts, finder, scratch, context);
    add_rows<T, 1>(problem, sorts, finder, scratch, context);
  };
  problem.type == Type::f64 ? add_as(double{}) : with_float(problem.type, add_as);
}

}  // namespace tenon::cuda
