#include <algorithm>
#include <atomic>
#include <bit>
#include <span>

#include "core/memory.hpp"
#include "core/threads.hpp"
#include "cpu/copy.hpp"
#include "cpu/getitem.hpp"
#include "cpu/getitem_sort.hpp"
#include "cpu/getitem_strips.hpp"
#include "cpu/kernels.hpp"

namespace tenon::cpu {
namespace {

// These decide where a sum is cut into chunks, and so its bits. None may depend on the machine.
constexpr int64_t max_chunks = 64;
constexpr int64_t least_chunk_elements = 8192;     // Outweighs the cost of starting one.
constexpr int64_t least_chunk_run = 64;            // Positions for each row, so that folding costs little.
constexpr int64_t max_copy_bytes = 256 << 10;      // Stays in L2.
constexpr int64_t max_all_copies_bytes = 4 << 20;  // Fits the scratch arena.
// A row is crowded if it takes about a fifth of a sample of the positions.
constexpr int64_t sample_size = 128;
constexpr int64_t crowded_share = 26;
constexpr int64_t least_sampled_positions = 1 << 15;

// A 16-bit table is summed in an f32 copy, not sorted, while the copy has at most this many elements for each position.
constexpr int64_t widened_elements_per_position = 8;
constexpr int64_t least_widened_elements = 512;  // Outweighs the cost of making a copy for each strip.
// From this many threads on, sharing a sort of narrow rows costs each less than reading every index.
constexpr int least_sorting_threads = 8;
// Threads own the table in pieces, so that a core's prefetchers take few lines from another. Narrow rows need pages.
// Wider ones are shared out more finely, since popular rows tend to be neighbours.
constexpr int64_t owned_bytes = 512;
constexpr int64_t owned_bytes_of_narrow_rows = 32 << 10;

/// The sum of the picked rows into the table, in one of three ways. Within a chunk, terms keep the order of positions.
class Scatter {
 public:
  Scatter(const GetitemProblem& problem, const Positions& positions, const Context& context)
      : problem_(problem),
        positions_(positions),
        context_(context),
        kernels_(kernels().getitem.of(problem.type)),
        strips_(problem, positions),
        sum_type_(problem.type == Type::f64 ? Type::f64 : Type::f32),
        threads_(threads_for(context, strips_.nanoseconds())) {}

  void run() {
    const int64_t rows = positions_.key_count();
    const bool rounds = problem_.type != sum_type_;
    if (positions_.keys_are_dense()) {
      const int64_t chunks = chunks_for(rows);
      const bool worth_widening = rounds && strips_.rows_join() &&
                                  problem_.used * strips_.width() >= least_widened_elements &&
                                  rows * strips_.width() / widened_elements_per_position <= problem_.used;
      if (chunks > 1 || worth_widening) {
        add_in_copies(0, rows, chunks);
        return;
      }
    }
    find_crowded_rows();
    int64_t left = problem_.used;
    for (const int64_t key : crowded()) left -= add_in_copies(key, 1, chunks_for(1));
    if (left == 0) return;
    const bool many_readers = threads_ >= least_sorting_threads && strips_.narrow() && !strips_.shares_evenly(threads_);
    rounds || (many_readers && !positions_.are_distinct()) ? add_sorted(rounds) : add_in_place();
  }

 private:
  std::span<const int64_t> crowded() const { return {crowded_, crowded_ + crowded_count_}; }

  int64_t chunks_for(int64_t rows) const {
    const int64_t copy_bytes = rows * strips_.width() * size_of(sum_type_);
    if (copy_bytes > max_copy_bytes || problem_.used < 2 * least_chunk_run * rows) return 1;
    const int64_t least_positions = max(least_chunk_run * rows, least_chunk_elements / strips_.width());
    const int64_t most = std::min({problem_.used / least_positions, max_all_copies_bytes / copy_bytes, max_chunks});
    return static_cast<int64_t>(std::bit_floor(static_cast<std::uint64_t>(max(most, 1))));
  }

  // One owner would do most of the work on such rows, so they are summed apart, in chunks.
  void find_crowded_rows() {
    if (problem_.used < least_sampled_positions || positions_.are_distinct()) return;
    int64_t sample[sample_size];
    const int64_t spacing = problem_.used / sample_size;
    // The squares keep the sample out of step with any period in the indices.
    for (int64_t i = 0; i < sample_size; ++i) positions_.find_keys(i * spacing + i * i % spacing, 1, sample + i);
    std::sort(sample, sample + sample_size);
    for (int64_t i = 0; i + crowded_share <= sample_size; ++i) {
      const bool first = i == 0 || sample[i - 1] != sample[i];
      if (first && sample[i] >= 0 && sample[i + crowded_share - 1] == sample[i]) crowded_[crowded_count_++] = sample[i];
    }
  }

  /// Narrows `filter` to the keys of the owners [begin, end), for rows that are `row_bytes` apart.
  static KeyFilter owned(KeyFilter filter, int64_t begin, int64_t end, int64_t owners, int64_t row_bytes) {
    if (end - begin == owners) return filter;
    const int64_t bytes = row_bytes < int64_t{cache_line} ? owned_bytes_of_narrow_rows : owned_bytes;
    const int64_t together = min(bytes / row_bytes, (filter.last - filter.first) / (8 * owners));
    while (int64_t{2} << filter.shift <= together) ++filter.shift;
    filter.first_hash = (begin << 32) / owners;
    filter.last_hash = (end << 32) / owners;
    return filter;
  }

  /// Calls `visit` with batches of the positions in [begin, end) that pass `filter` and are not `dropped`.
  template <class Visit>
  void for_each_batch(int64_t begin, int64_t end, int64_t size, const KeyFilter& filter,
                      std::span<const int64_t> dropped, Visit visit) const {
    if (begin >= end) return;
    const bool all_wanted = filter == KeyFilter{0, positions_.key_count()} && dropped.empty();
    Batch batch(positions_, min(size, end - begin));
    for (; begin < end; begin += size) {
      const bool in_range = batch.load(begin, min(size, end - begin));
      for (const int64_t key : dropped) batch.drop(key);
      if (!in_range || !all_wanted) batch.keep(filter);
      visit(batch);
    }
  }

  // f32 and f64 need no scratch. Threads share out the strips or, failing that, all read the indices and own rows.
  void add_in_place() const {
    const auto add = [&](const Strips& strips) {
      const int64_t row_bytes = positions_.unit() * size_of(problem_.type);
      const bool by_position = positions_.are_distinct();
      const int64_t parts = by_position ? problem_.used : strips.worth_owners(threads_) ? threads_ : 1;
      strips.share(threads_, parts, [&](int64_t first_strip, int64_t last_strip, int64_t begin, int64_t end) {
        const auto add_batch = [&](const Batch& batch) {
          strips.for_each(first_strip, last_strip,
                          [&](const RowPairs& strip) { strips.add(kernels_.add, batch.in(strip)); });
        };
        const KeyFilter all{0, positions_.key_count()};
        const auto add_all = [&](int64_t first, int64_t last) {
          first = strips.move_packed(kernels_.add_packed, positions_, first, last);
          for_each_batch(first, last, strips.batch(), all, {}, add_batch);
        };
        if (by_position) return add_all(begin, end);
        if (end - begin == parts && crowded().empty()) return add_all(0, problem_.used);
        for_each_batch(0, problem_.used, strips.batch(), owned(all, begin, end, parts, row_bytes), crowded(),
                       add_batch);
      });
    };
    threads_ == 1 ? add(strips_) : add(Strips(problem_, positions_, threads_));
  }

  // Sorting brings a row's terms together, so that a 16-bit row is widened and rounded once, and no thread
  // reads every index.
  void add_sorted(bool rounds) const {
    const int64_t count = problem_.used;
    const int sorters = threads_for(context_, 4 * count);
    detail::Scratch scratch;
    KeyedPlaces lists{scratch.take<int64_t>(count), scratch.take<int64_t>(count)};
    parallel_for(sorters, count, [&](int64_t begin, int64_t end) {
      positions_.find_keys(begin, end - begin, lists.keys + begin);
      positions_.find_places(begin, end - begin, lists.places + begin);
      for (const int64_t key : crowded()) std::replace(lists.keys + begin, lists.keys + end, key, int64_t{-1});
    });
    lists = sort_by_key(lists, count, positions_.key_count(), sorters, scratch);

    // A position that falls inside a row's run stands for the start of the next run.
    const auto next_run = [&](int64_t i) {
      return std::upper_bound(lists.keys, lists.keys + count, i == 0 ? -1 : lists.keys[i - 1]) - lists.keys;
    };
    const int64_t skipped = next_run(0);
    const auto add = [&](int64_t first_strip, int64_t last_strip, int64_t begin, int64_t end) {
      begin = next_run(skipped + begin);
      end = next_run(skipped + end);
      strips_.for_each(first_strip, last_strip, [&](RowPairs strip) {
        strip.count = end - begin;
        strip.keys = lists.keys + begin;
        strip.places = lists.places + begin;
        (rounds ? kernels_.add_sorted : kernels_.add)(strip);
      });
    };
    strips_.share(threads_, count - skipped, add);
  }

  // Each chunk of the positions adds into its own copy of some rows, and the copies are folded in order.
  // Returns how many positions fell on these rows.
  int64_t add_in_copies(int64_t first_key, int64_t rows, int64_t chunks) const {
    const bool by_strips = strips_.shares_evenly(threads_);
    std::atomic<int64_t> added = 0;
    parallel_for(by_strips ? threads_ : 1, strips_.count(), [&](int64_t begin, int64_t end) {
      strips_.for_each(begin, end, [&](const RowPairs& strip) {
        added = add_strip_in_copies(strip, {first_key, first_key + rows}, chunks, by_strips ? 1 : threads_);
      });
    });
    return added;
  }

  int64_t add_strip_in_copies(const RowPairs& strip, const KeyFilter& keys, int64_t chunks, int threads) const {
    const int64_t rows = keys.last - keys.first;
    const int64_t width = strip.width;
    const int64_t size = size_of(problem_.type);
    const int64_t sum_size = size_of(sum_type_);
    // A spare line between copies keeps one thread's prefetcher out of the next one's.
    const int64_t copy_bytes = round_up(rows * width * sum_size, cache_line) + 2 * cache_line;
    detail::Scratch scratch;
    void* const copies = scratch.take<char>(chunks * copy_bytes);

    // Calls `visit(table, stride, sums, count)` for runs of elements that cover the rows and the first copy.
    const auto for_each_run = [&](int64_t copy_count, auto visit) {
      const int workers =
          static_cast<int>(min(threads, threads_for(context_, nanoseconds_to_move(copy_count * copy_bytes))));
      parallel_for(workers, rows, [&](int64_t begin, int64_t end) {
        const int64_t joined = width == 1 || strip.unit == width * strip.table_column ? end - begin : 1;
        for (int64_t row = begin; row < end; row += joined) {
          visit(advance(strip.table, (keys.first + row) * strip.unit * size),
                width == 1 ? strip.unit : strip.table_column, advance(copies, row * width * sum_size), joined * width);
        }
      });
    };

    const PlaneCopier widen(problem_.type, sum_type_);
    for_each_run(1, [&](void* table, int64_t stride, void* sums, int64_t count) {
      widen({1, count, table, 0, stride, sums, 0, 1});
    });

    const int64_t owners = strips_.worth_owners(threads) ? max(threads / chunks, 1) : 1;
    const int64_t chunk_size = divide_up(problem_.used, chunks);
    const auto copy_of = [&](int64_t chunk) { return advance(copies, chunk * copy_bytes); };
    const auto clear = [&](int64_t chunk) {
      if (sum_type_ == Type::f64) std::fill_n(static_cast<double*>(copy_of(chunk)), rows * width, -0.0);
      if (sum_type_ == Type::f32) std::fill_n(static_cast<float*>(copy_of(chunk)), rows * width, -0.0F);
    };
    for (int64_t chunk = 1; owners > 1 && chunk < chunks; ++chunk) clear(chunk);
    std::atomic<int64_t> added = 0;
    parallel_for(threads, chunks * owners, [&](int64_t begin, int64_t end) {
      int64_t count = 0;
      for (int64_t task = begin; task < end; ++task) {
        const int64_t chunk = task / owners;
        if (owners == 1 && chunk > 0) clear(chunk);
        RowPairs pairs = strip;
        pairs.table = copy_of(chunk);
        pairs.unit = rows > 1 ? width : 0;
        pairs.table_column = 1;
        const KeyFilter filter = owned(keys, task % owners, task % owners + 1, owners, width * sum_size);
        int64_t first = chunk * chunk_size;
        const int64_t last = min(first + chunk_size, problem_.used);
        if (first < last && filter == KeyFilter{0, positions_.key_count()}) {
          const int64_t reached = positions_.move_packed(kernels_.add_packed, pairs, first, last);
          count += reached - first;
          first = reached;
        }
        for_each_batch(first, last, strips_.single_use_batch(), filter, {}, [&](const Batch& batch) {
          strips_.add(kernels_.add, batch.in(pairs));
          count += batch.count();
        });
      }
      added += count;
    });

    for_each_run(chunks, [&](void* table, int64_t stride, void* sums, int64_t count) {
      kernels_.fold({count, sums, chunks, copy_bytes / sum_size, table, stride});
    });
    return added;
  }

  const GetitemProblem& problem_;
  const Positions& positions_;
  const Context& context_;
  const GetitemTypeKernels& kernels_;
  const Strips strips_;
  const Type sum_type_;
  const int threads_;
  int64_t crowded_[sample_size / crowded_share] = {};
  int crowded_count_ = 0;
};

}  // namespace

void getitem_backward(const GetitemProblem& problem, const View* cleared, const Context& context) {
  const Positions positions(problem, context);
  if (cleared != nullptr) fill(*cleared, 0, context);
  if (problem.used > 0) Scatter(problem, positions, context).run();
  positions.report();
}

}  // namespace tenon::cpu
