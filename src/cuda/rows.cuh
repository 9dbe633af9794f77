#pragma once

// From a position of getitem's block to its row of the table, without the host reading an index.

#include "core/getitem_problem.hpp"
#include "cuda/elements.cuh"
#include "cuda/walk.cuh"
#include "tenon/detail/scratch.hpp"

namespace tenon::cuda {

/// The row of a position that some index or mask has ruled out.
inline constexpr int64_t no_row = INT64_MIN;

/// A selector's element of the error tensor, if there is one.
struct Flag {
  TENON_DEVICE_INLINE void raise() const {
    if (element != nullptr) store_bits(element, size, 0, minus_one);
  }

  void* element;
  int64_t size;
  std::uint64_t minus_one;
};

struct IndexTensor {
  /// How far the value at `position` moves the row, in elements.
  TENON_DEVICE_INLINE int64_t shift(int64_t position) const {
    const int64_t offset = walk.locate(position).offsets[0];
    int64_t value = wide ? static_cast<const int64_t*>(data)[offset] : static_cast<const std::int32_t*>(data)[offset];
    if (value < 0) value += length;
    if (0 <= value && value < limit) return value * stride;
    flag.raise();
    return no_row;
  }

  const void* data;
  bool wide;
  Walk<1> walk;
  int64_t length;
  int64_t limit;
  int64_t stride;
  Flag flag;
};

TENON_DEVICE_INLINE int64_t combine(int64_t row, int64_t shift) {
  return row == no_row || shift == no_row ? no_row : row + shift;
}

/// Kernels read a few index tensors themselves. Masks and further indices are resolved beforehand, into `resolved`.
struct RowFinder {
  static constexpr int most_indices = 2;

  /// The row's offset in the table, or `no_row`. Flags every selector that is out of range at `position`.
  TENON_DEVICE_INLINE int64_t row(int64_t position) const {
    int64_t offset = resolved != nullptr ? resolved[position] : 0;
#pragma unroll
    for (int i = 0; i < most_indices; ++i) {
      if (i < index_count) offset = combine(offset, indices[i].shift(position));
    }
    return offset;
  }

  const int64_t* resolved;
  int index_count;
  IndexTensor indices[most_indices];
};

/// Queues what must run before the finder is used, and checks the positions that move no data.
RowFinder prepare_rows(const GetitemProblem& problem, detail::DeviceScratch& scratch, const Context& context);

/// Every row's offset is `lowest + unit * n`, with n in [0, count).
struct RowRange {
  int64_t lowest;
  int64_t unit;
  int64_t count;
};
RowRange row_range(const GetitemProblem& problem);

/// The most elements, up to a full access, that every part of every row can move at once.
int64_t row_access_width(const GetitemProblem& problem);

/// The items of a kernel: some number of rows, each cut into packets. Neighbours are close in the picked tensor.
class Items {
 public:
  struct Item {
    int64_t row;
    int64_t packet;
  };

  Items(const GetitemProblem& problem, int64_t rows, int64_t packets);

  __host__ TENON_DEVICE_INLINE int64_t count() const { return count_; }

  TENON_DEVICE_INLINE Item at(int64_t index) const {
    const int64_t slow = fast_count_.divide(index);
    const int64_t fast = index - slow * fast_count_.value();
    return rows_are_fast_ ? Item{fast, slow} : Item{slow, fast};
  }

 private:
  bool rows_are_fast_;
  Divisor fast_count_;
  int64_t count_;
};

/// The walk through a row of both tensors, in packets of `width`.
Walk<2> row_walk(const GetitemProblem& problem, int64_t width);

}  // namespace tenon::cuda
