#pragma once

#include "core/memory.hpp"
#include "core/threads.hpp"
#include "cpu/getitem_positions.hpp"

namespace tenon::cpu {

/// Cuts a row into strips: runs along one axis that a kernel takes whole. Each is an independent problem on the same
/// positions.
class Strips {
 public:
  /// Cuts into at least `least_count` strips if they stay wide enough to stream well.
  Strips(const GetitemProblem& problem, const Positions& positions, int64_t least_count = 1);

  int64_t count() const { return count_; }
  int64_t width() const { return width_; }

  /// Whether no thread would get much more than its share of the strips.
  bool shares_evenly(int threads) const { return threads == 1 || count_ % threads == 0 || count_ >= 8 * threads; }
  /// Whether adding a row takes much longer than finding its key, so that threads gain by all reading the indices.
  /// On the narrowest rows, filtering the keys costs two threads more than they save.
  bool worth_owners(int threads) const {
    return worth_owners_ && (threads > 2 || width_ > PackedPairs::max_prefetched_width);
  }
  /// Whether a strip of all rows is one run through the table.
  bool rows_join() const { return width_ == 1 || first_.unit == width_ * first_.table_column; }
  /// Whether a row is narrower than a cache line.
  bool narrow() const { return width_ * element_size_ < int64_t{cache_line}; }
  /// How many positions to find at a time: for one strip, and for all.
  int64_t single_use_batch() const { return first_.lookahead == 0 ? cached_batch : prefetched_batch; }
  int64_t batch() const { return count_ == 1 ? single_use_batch() : reused_batch; }
  /// A rough time for the whole problem on one thread.
  int64_t nanoseconds() const { return nanoseconds_; }

  /// Shares out the strips or, failing that, `parts` parts of each: calls `work(first_strip, last_strip, begin, end)`.
  template <class Work>
  void share(int threads, int64_t parts, Work work) const {
    if (shares_evenly(threads) || count_ > parts) {
      parallel_for(threads, count_, [&](int64_t begin, int64_t end) { work(begin, end, 0, parts); });
    } else {
      parallel_for(threads, parts, [&](int64_t begin, int64_t end) { work(0, count_, begin, end); });
    }
  }

  /// Run a kernel on pairs whose places ascend. A transposed picked tensor passes through a tile of dense rows.
  using Kernel = void (*)(const RowPairs&);
  void gather(Kernel kernel, const RowPairs& pairs) const {
    tiled_ ? through_tiles(kernel, pairs, true) : kernel(pairs);
  }
  void add(Kernel kernel, const RowPairs& pairs) const { tiled_ ? through_tiles(kernel, pairs, false) : kernel(pairs); }

  /// As `Positions::move_packed`, where the whole row is one strip.
  int64_t move_packed(PackedKernel kernel, const Positions& positions, int64_t begin, int64_t end) const {
    if (count_ == 1)
      for_each(0, 1, [&](const RowPairs& row) { begin = positions.move_packed(kernel, row, begin, end); });
    return begin;
  }

  /// Calls `visit` on the strips [begin, end), each described by pairs that lack only their lists.
  template <class Visit>
  void for_each(int64_t begin, int64_t end, Visit visit) const {
    RowPairs pairs = first_;
    LoopCursor strip(plan_, 0, begin);
    for (int64_t i = begin; i < end; ++i, strip.next()) {
      pairs.width = min(width_, run_length_ - strip.coordinate(run_axis_) * width_);
      pairs.table = advance(first_.table, strip.offset(GetitemProblem::table_operand) * element_size_);
      pairs.picked = advance(first_.picked, strip.offset(GetitemProblem::picked_operand) * element_size_);
      visit(pairs);
    }
  }

 private:
  // A batch's lists share L1 with a small table, are long beside the lookahead, or stay in L2 for many strips.
  static constexpr int64_t cached_batch = 512;
  static constexpr int64_t prefetched_batch = 2048;
  static constexpr int64_t reused_batch = 16384;

  void through_tiles(Kernel kernel, const RowPairs& pairs, bool gathers) const;

  Type type_;
  bool tiled_ = false;
  LoopPlan plan_;
  RowPairs first_;
  int run_axis_ = 0;
  int64_t run_length_;
  int64_t width_;
  int64_t count_;
  int64_t element_size_;
  int64_t nanoseconds_;
  bool worth_owners_;
};

/// The keys and places of some positions, in the calling thread's scratch.
class Batch {
 public:
  Batch(const Positions& positions, int64_t capacity)
      : positions_(positions), keys_(scratch_.take<int64_t>(capacity)), places_(scratch_.take<int64_t>(capacity)) {}

  /// Returns whether every index was in range.
  bool load(int64_t begin, int64_t count) {
    count_ = count;
    upcoming_ = positions_.indices_of(begin + count, count);
    if (positions_.places_are_even()) {
      // The list of the previous batch serves again, from another origin, unless a filter has changed it.
      if (listed_ < count) positions_.find_places(0, count, places_);
      listed_ = max(listed_, count);
      shift_ = positions_.even_place_bytes(begin);
    } else {
      positions_.find_places(begin, count, places_);
    }
    return positions_.find_keys(begin, count, keys_);
  }

  int64_t count() const { return count_; }

  void keep(const KeyFilter& filter);
  /// Treats the positions with this key as out of range.
  void drop(int64_t key);

  RowPairs in(RowPairs strip) const {
    strip.count = count_;
    strip.keys = keys_;
    strip.places = places_;
    strip.picked = advance(strip.picked, shift_);
    strip.upcoming = upcoming_.data();
    strip.upcoming_bytes = std::ssize(upcoming_);
    return strip;
  }

 private:
  const Positions& positions_;
  detail::Scratch scratch_;
  int64_t* keys_;
  int64_t* places_;
  int64_t count_ = 0;
  int64_t listed_ = 0;
  int64_t shift_ = 0;
  std::span<const std::byte> upcoming_;
};

}  // namespace tenon::cpu
