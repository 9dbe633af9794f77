#include "cpu/tiling.hpp"

#include <algorithm>
#include <bit>

namespace tenon::cpu {
namespace {

// The longest row of parameters and of sums that stays in L1 while the data streams past.
constexpr int64_t kept_columns = 1024;
// From this length on, a row's tail and set-up no longer matter.
constexpr int64_t long_row = 256;
// Shorter rows leave most of the widest vector empty.
constexpr int64_t short_row = 16;
// Rows in between are expanded if the result serves this many times.
constexpr int64_t least_reuse = 4;
// A transposing tile reads from this many cache lines at once, which must stay in L1.
constexpr int64_t transposed_columns = 64;

// A tile that needs no buffer is long enough to hide the cost of starting it, and grows while 64 threads have one each.
int64_t unstaged_tile_elements(int64_t count) { return std::clamp<int64_t>(count / 64, 16384, 32768); }

LoopPlan plan_of(const Dims& shape, std::span<const TileOperand> operands) {
  const Layout* layouts[max_loop_operands] = {};
  std::ranges::transform(operands, layouts, &TileOperand::view);
  return plan_loops(shape, layouts);
}

/// The fewest steps of `elements` each that keep rows aligned, as far as `most` steps allow.
int64_t aligned_steps(int64_t elements, int64_t most) {
  const int64_t steps = max(aligned_elements >> std::countr_zero(static_cast<std::uint64_t>(elements)), 1);
  return min(steps, std::bit_floor(static_cast<std::uint64_t>(most)));
}

/// The length of even pieces of `size`, at most `most` and if possible a multiple of `granule`.
int64_t even_piece(int64_t size, int64_t most, int64_t granule = 1) {
  if (size <= most) return size;
  const int64_t pieces = round_up(divide_up(size, most / granule * granule), 2);
  return round_up(divide_up(size, pieces), granule);
}

}  // namespace

Tiling::Tiling(const Dims& shape, std::span<const TileOperand> operands)
    : operands_(operands), plan_(plan_of(shape, operands)), count_(loop_count(plan_)) {
  const bool transposing = pair_transposed_axes();
  if (axis(0).size < long_row) choose_expanded_row();
  if (cut_axis_ == 0 || !expansion_pays()) choose_plain_row(transposing);
  choose_rows(transposing);
  order_tiles();
}

bool Tiling::per_element(int operand) const {
  return operands_[operand].role != Role::parameter && operands_[operand].role != Role::sum;
}

bool Tiling::shared(int index) const {
  const bool summing =
      std::ranges::any_of(operands_, [](const TileOperand& one) { return one.role == Role::sum && one.view; });
  for (int operand = 0; operand < std::ssize(operands_); ++operand) {
    const bool decides = operands_[operand].role == (summing ? Role::sum : Role::parameter);
    if (decides && axis(index).strides[operand] != 0) return false;
  }
  return true;
}

bool Tiling::contiguous(int operand) const {
  int64_t dense = 1;
  for (int index = 0; index <= cut_axis_; dense *= axis(index++).size) {
    if (axis(index).size > 1 && axis(index).strides[operand] != dense) return false;
  }
  return true;
}

bool Tiling::rows_are_uniform() const {
  for (int operand = 0; operand < std::ssize(operands_); ++operand) {
    for (int index = 0; index <= cut_axis_ && !per_element(operand); ++index) {
      if (axis(index).strides[operand] != 0) return false;
    }
  }
  return true;
}

bool Tiling::staged(int operand) const {
  const auto& [view, role, type, accumulate] = operands_[operand];
  if (role == Role::sum || view == nullptr || view->type() != type) return true;
  return !(role == Role::parameter && uniform_) && !contiguous(operand);
}

int64_t Tiling::row_stride(int operand) const {
  return reach_.cut > row_steps_ ? row_steps_ * axis(cut_axis_).strides[operand] : axis(cut_axis_ + 1).strides[operand];
}

// If an operand runs across the others, its fastest axis comes second, so that a tile uses its cache lines whole.
bool Tiling::pair_transposed_axes() {
  for (int operand = 0; operand < std::ssize(operands_); ++operand) {
    const int fastest = fastest_axis(plan_, operand);
    if (fastest == 0 || axis(0).strides[operand] == 0) continue;
    move_inward(plan_, fastest, 1);
    return true;
  }
  return false;
}

// A row is a stretch of the innermost axis.
void Tiling::choose_plain_row(bool transposing) {
  cut_axis_ = 0;
  step_elements_ = 1;
  uniform_ = rows_are_uniform();
  bool bounded = !uniform_;
  for (int operand = 0; operand < std::ssize(operands_); ++operand) bounded |= per_element(operand) && staged(operand);

  int64_t most = bounded ? kept_columns : unstaged_tile_elements(count_);
  if (transposing) most = std::clamp(buffer_elements / axis(1).size, transposed_columns, kept_columns);
  row_steps_ = even_piece(axis(0).size, most, aligned_elements);
}

// A row runs on through several short axes, and the parameters are expanded to match.
void Tiling::choose_expanded_row() {
  const auto is_enough = [&] {
    const int64_t elements = step_elements_ * axis(cut_axis_).size;
    return 2 * elements > kept_columns || (cut_axis_ > 0 && elements >= long_row && shared(cut_axis_));
  };
  while (cut_axis_ + 1 < plan_.rank && axis(cut_axis_ + 1).size > 1 && !is_enough()) {
    step_elements_ *= axis(cut_axis_++).size;
  }
  const int64_t size = axis(cut_axis_).size;
  const int64_t most = kept_columns / step_elements_;
  const int64_t granule = aligned_steps(step_elements_, most);
  // Along a shared axis the expansion only repeats itself, so a long row is enough.
  row_steps_ = shared(cut_axis_) ? std::min({size, most, round_up(divide_up(long_row, step_elements_), granule)})
                                 : even_piece(size, most, granule);
  uniform_ = rows_are_uniform();
}

bool Tiling::expansion_pays() const {
  if (axis(0).size < short_row) return true;
  for (int operand = 0; operand < std::ssize(operands_); ++operand) {
    if (per_element(operand) && axis(0).strides[operand] == 1 && !contiguous(operand)) return false;
  }
  int64_t reuse = shared(cut_axis_) ? axis(cut_axis_).size / row_steps_ : 1;
  for (int index = cut_axis_ + 1; index < plan_.rank; ++index) reuse *= shared(index) ? axis(index).size : 1;
  return reuse >= least_reuse;
}

// Rows follow memory, unless a shared axis lets them all use one row of parameters and sums.
void Tiling::choose_rows(bool transposing) {
  if (cut_axis_ + 1 == plan_.rank) plan_.axes[plan_.rank++] = {.size = 1};
  const int64_t cut_size = axis(cut_axis_).size;
  int row_axis = row_steps_ < cut_size && !(transposing && cut_axis_ == 0) ? cut_axis_ : cut_axis_ + 1;
  for (int index = row_axis; index < plan_.rank && !uniform_ && !transposing; ++index) {
    if (!shared(index) || axis(index).size == 1) continue;
    row_axis = index;
    break;
  }

  int64_t most = max(unstaged_tile_elements(count_) / columns(), 1);
  for (int operand = 0; operand < std::ssize(operands_); ++operand) {
    if (!staged(operand) || axis(row_axis).strides[operand] == 0) continue;
    most = min(most, buffer_elements / (uniform_ && !per_element(operand) ? 1 : columns()));
  }

  if (row_axis == cut_axis_) {
    reach_ = {min(row_steps_ * even_piece(divide_up(cut_size, row_steps_), most), cut_size), 1};
  } else {
    move_inward(plan_, row_axis, cut_axis_ + 1);
    reach_ = {row_steps_, even_piece(axis(cut_axis_ + 1).size, most, transposing ? aligned_steps(1, most) : 1)};
  }
}

void Tiling::order_tiles() {
  tiles_.rank = 0;
  std::ranges::copy(plan_.offsets, tiles_.offsets);
  for (const bool within_group : {true, false}) {
    for (int index = cut_axis_; index < plan_.rank; ++index) {
      if (shared(index) != within_group) continue;
      LoopAxis loop = axis(index);
      if (index == cut_axis_) {
        cut_loop_ = tiles_.rank;
        loop = in_steps_of(loop, reach_.cut);
      } else if (index == cut_axis_ + 1) {
        outer_loop_ = tiles_.rank;
        loop = in_steps_of(loop, reach_.outer);
      }
      if (within_group) tiles_per_group_ *= loop.size;
      tiles_.axes[tiles_.rank++] = loop;
    }
  }
}

}  // namespace tenon::cpu
