#pragma once

#include "core/math.hpp"
#include "tenon/types.hpp"

namespace tenon::cpu {

// A position of the block has a key, which numbers its row of the table or is -1 for an index out of range, and a
// place, which is its row's offset in the picked tensor.

/// A plane of positions, whose results are stored densely. Strides are in elements.
struct PositionPlane {
  int64_t rows;
  int64_t columns;
  int64_t first;
  int64_t row_stride;
  int64_t column_stride;
};

/// An index v stands for u = v < 0 ? v + length : v, needs 0 <= u < limit, and adds u * weight to the key.
struct IndexRule {
  const void* data;
  int64_t length;
  int64_t limit;
  int64_t weight;
};

/// The keys in [first, last) for which hash(key >> shift) is in [first_hash, last_hash), a part of [0, 2^32).
struct KeyFilter {
  int64_t first;
  int64_t last;
  int shift = 0;
  int64_t first_hash = 0;
  int64_t last_hash = int64_t{1} << 32;

  friend bool operator==(const KeyFilter&, const KeyFilter&) = default;
};

/// `count` pairs of rows: table[keys[i] * unit + c * table_column] and picked[places[i] + c * picked_column], for each
/// c below `width`.
struct RowPairs {
  int64_t count;
  const int64_t* keys;
  const int64_t* places;
  int64_t width;
  void* table;
  int64_t unit;
  int64_t table_column;
  void* picked;
  int64_t picked_column;
  int64_t lookahead;     ///< How many pairs ahead to prefetch; 0 for none.
  const void* upcoming;  ///< Memory that the caller reads next, to be prefetched meanwhile.
  int64_t upcoming_bytes;
};

/// `count` pairs of dense rows that need no lists: table[indices[i] * width + c] and picked[i * width + c].
struct PackedPairs {
  /// Wider rows ignore `lookahead`.
  static constexpr int64_t max_prefetched_width = 4;

  int64_t count;
  const void* indices;
  Type index_type;
  int64_t rows;
  int64_t width;
  void* table;
  void* picked;
  int64_t lookahead;
};

/// Stops at the first index outside [0, rows), and returns how many pairs it has done.
using PackedKernel = int64_t (*)(const PackedPairs&);

/// table[i * stride] = copies[i] + copies[copy_stride + i] + ..., in that order, for each i below `count`.
///
/// A copy of -0 adds nothing, and an element whose value stays the same keeps its bits.
struct CopyFold {
  int64_t count;
  const void* copies;
  int64_t copy_count;
  int64_t copy_stride;
  void* table;
  int64_t stride;
};

/// Sums are f64 for f64 data and otherwise f32.
struct GetitemTypeKernels {
  /// Copies each pair's table row to its picked row.
  void (*gather)(const RowPairs&);
  /// Adds each pair's picked row to its table row, in order. This table holds sums.
  void (*add)(const RowPairs&);
  /// The same for a 16-bit table and sorted keys: each row is summed apart, and rounded once. Null for other types.
  void (*add_sorted)(const RowPairs&);
  void (*fold)(const CopyFold&);
  PackedKernel gather_packed;
  PackedKernel add_packed;
};

struct GetitemKernels {
  /// The widest rows that `add_sorted` takes: their sums stay in L1.
  static constexpr int64_t max_width = 4096;

  /// Adds an index tensor's part to the keys, which count as 0 if `fresh`. Returns whether all were in range.
  using AddIndices = bool (*)(const IndexRule&, const PositionPlane&, bool fresh, int64_t* keys);
  AddIndices add_i32;
  AddIndices add_i64;
  /// Writes the offsets of a plane.
  void (*enumerate)(const PositionPlane&, int64_t* places);
  /// Keeps, in order, the positions that pass, and subtracts `first` from their keys. Returns how many.
  int64_t (*filter)(const KeyFilter&, int64_t count, int64_t* keys, int64_t* places);

  const GetitemTypeKernels& (*of)(Type);
};

}  // namespace tenon::cpu
