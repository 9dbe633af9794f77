#pragma once

#include <atomic>
#include <span>

#include "core/getitem_problem.hpp"
#include "cpu/kernels/getitem.hpp"
#include "tenon/context.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {

/// Reads a problem's indices and masks, and gives each position its key and its place.
///
/// The row with key k starts `origin() + k * unit()` elements into the table.
class Positions {
 public:
  /// Throws at a bad index or mask, unless the problem has an error tensor.
  Positions(const GetitemProblem& problem, const Context& context);

  int64_t origin() const { return origin_; }
  int64_t unit() const { return unit_; }
  int64_t key_count() const { return key_count_; }
  /// Whether every key names a row. If not, some fall between the rows.
  bool keys_are_dense() const { return key_count_ == row_count_; }

  /// Whether no two positions can have one row.
  bool are_distinct() const { return problem_.selector_count == 1 && problem_.selectors[0].type == Type::boolean; }

  /// Both work on `count` positions from `begin`, on any thread. The first returns whether no key is -1.
  bool find_keys(int64_t begin, int64_t count, int64_t* keys) const;
  void find_places(int64_t begin, int64_t count, int64_t* places) const;

  /// Whether places are multiples of one step, and if so how many bytes that puts a position past the first.
  bool places_are_even() const { return problem_.places.axes[1].size == 1; }
  int64_t even_place_bytes(int64_t position) const {
    return position * problem_.places.axes[0].strides[0] * size_of(problem_.type);
  }

  /// The memory that holds the indices of some positions, if that is one stretch of one tensor. Otherwise empty.
  std::span<const std::byte> indices_of(int64_t begin, int64_t count) const;

  /// Runs `kernel` on a strip from position `begin`, if its rows are packed and one dense tensor numbers them. Returns
  /// the first position that is left for batches: `end`, one with a negative or bad index, or else `begin`.
  int64_t move_packed(PackedKernel kernel, const RowPairs& strip, int64_t begin, int64_t end) const;

  /// Marks the error tensor, once every used position has been through `find_keys`.
  void report() const;

 private:
  struct Source {
    IndexRule rule;
    GetitemKernels::AddIndices add;
    const LoopPlan* walk;
  };

  void number_rows();
  void list_masks(const Context& context);
  void check(int64_t begin, const Context& context) const;
  [[noreturn]] void refuse(int selector) const;

  const GetitemProblem& problem_;
  const GetitemKernels& kernels_;
  detail::Scratch scratch_;
  int64_t origin_ = 0;
  int64_t unit_ = 0;
  int64_t key_count_ = 1;
  int64_t row_count_ = 1;
  int64_t first_key_ = 0;  // Of the row where every index is 0. Negative strides make it positive.
  Source sources_[max_rank];
  LoopPlan mask_walk_;
  mutable std::atomic<unsigned> faulty_ = 0;  // One bit for each selector.
};

}  // namespace tenon::cpu
