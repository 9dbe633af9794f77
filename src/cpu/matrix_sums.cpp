#include "cpu/matrix_sums.hpp"

#include "cpu/kernels.hpp"
#include "cpu/matrix_zero_points.hpp"

namespace tenon::cpu {
namespace {

// The most sums that wait in scratch for the rest of their depth.
constexpr int64_t most_staged_words = 512 * 1024;

/// Whether `step` adds a vector of floats that is contiguous, or a single one.
bool is_bias(const MatrixStep& step) {
  const AnyMatrix& bias = step.operand;
  const bool is_vector =
      (bias.row == 0 || bias.column == 0) && (bias.row + bias.column == 0 || bias.row + bias.column == 1);
  return step.kind == MatrixStep::binary && step.formula == Binary::add && is_vector &&
         (bias.type == Type::f32 || bias.type == Type::bf16 || bias.type == Type::f16);
}

bool is_plain_sum(const MatrixStep& step) {
  return step.kind == MatrixStep::accumulate && step.alpha == 1 && step.beta == 0 && step.operand.type == Type::f32;
}

}  // namespace

void finish_sums(const MatrixProduct& product, std::span<const MatrixStep> steps, Range rows, Range columns,
                 Matrix<Word> sums) {
  if (has_depth_zero(product)) subtract_depth_zero(product, rows.size, columns, sums);
  for (const AnyMatrix& addend : product.addends) {
    if (addend.data == nullptr) continue;
    kernels().matrix.add_integers(rows.size, columns.size, addend.from(rows.begin, columns.begin).as<const Word>(),
                                  sums);
  }
  apply_epilogue(steps, rows, columns, {sums.data, sums.row, 1, is_byte(product.a.type) ? Type::i32 : Type::f32},
                 product.c);
}

BlockSums::BlockSums(const MatrixProduct& product, const MatrixPlan& plan, int64_t rows, int64_t columns,
                     const BlockSize& most, bool corrected, detail::Scratch& scratch)
    : product_(product),
      plan_(plan),
      most_(most),
      steps_(product.steps),
      misses_c_(rows * columns * size_of(product.c.type) >= cached_bytes) {
  const AnyMatrix& c = product.c;
  const bool integer = plan.arithmetic.integer();
  const bool tiles = plan.form == MatrixPlan::tiles;
  const bool has_terms = integer && (has_depth_zero(product) || product.has_addends());
  const bool has_bias = !steps_.empty() && is_bias(steps_[0]) && steps_[0].operand.data != c.data &&
                        (!integer || steps_[0].operand.column == 1);
  converts_ = tiles && c.column == 1 && steps_.size() == (has_bias ? 1 : 0) && !has_terms && !corrected &&
              (integer ? c.type == Type::f32 : c.type == Type::bf16 && plan.arithmetic.format == WordFormat::bf16_pair);
  if (has_bias && (converts_ || !integer)) {
    bias_ = &steps_[0].operand;
    steps_ = steps_.subspan(1);
    if (bias_->type != Type::f32) wide_bias_ = scratch.take<Word>(max(most.rows, most.columns) + line_words);
  }

  const bool may_accumulate = !integer && !steps_.empty() && is_plain_sum(steps_[0]);
  const std::span<const MatrixStep> rest = steps_.subspan(may_accumulate ? 1 : 0);
  const bool is_result = c.type == (integer ? Type::i32 : Type::f32) && rest.empty() && !has_terms;
  const bool fits = c.type == Type::f32 || (integer && c.type == Type::i32);
  // Only the dot form's own stores take any strides.
  const bool reachable = c.column == 1 || (!tiles && is_result && !corrected);
  if (fits && reachable && (is_result || !product.reads_c(rest))) {
    accumulates_ = may_accumulate;
    steps_ = rest;
    finishes_ = !is_result && !converts_;
    return;
  }
  finishes_ = !converts_;
  const int64_t block_words = most.rows * spread_stride(most.columns);
  if (plan.arithmetic.words(product.depth) > most.words) {
    const int64_t blocks = plan.streams_a ? divide_up(rows, most.rows) : divide_up(columns, most.columns);
    stages_ = even_block(blocks, max(most_staged_words / block_words, 1), 1);
  }
  staged_ = scratch.take<Word>(max(stages_, 1) * block_words);
}

void BlockSums::place(Block& block, const Place& place, bool first, bool last, int64_t stage) const {
  const AnyMatrix& c = product_.c;
  void* const corner = c.at(place.rows.begin, place.columns.begin);
  if (staged_ == nullptr) {
    block.c = {static_cast<Word*>(corner), c.row, c.column};
  } else {
    const int64_t stride = spread_stride(most_.columns);
    block.c = {staged_ + (stages_ > 0 ? stage : 0) * most_.rows * stride, stride, 1};
  }
  block.converted = converts_ && last ? corner : nullptr;
  block.converted_row = c.row;
  if (bias_ != nullptr && (plan_.arithmetic.integer() ? last : first)) block.bias = bias_at(place);
  block.accumulate = accumulates_ || !first;
  block.fetches_c = misses_c_ && (staged_ == nullptr || (converts_ && last));
}

Matrix<const Word> BlockSums::bias_at(const Place& place) const {
  const AnyMatrix bias = bias_->from(place.rows.begin, place.columns.begin);
  if (wide_bias_ == nullptr) return bias.as<const Word>();
  const int64_t count = bias.row != 0 ? place.rows.size : bias.column != 0 ? place.columns.size : 1;
  plan_.kernels.packers(bias.type, WordFormat::f32, false).along(1, count, bias.data, 0, wide_bias_, 0);
  return {wide_bias_, bias.row, bias.column};
}

}  // namespace tenon::cpu
