#include "cpu/rnn/schedule.hpp"

#include <algorithm>
#include <numeric>

#include "cpu/copy.hpp"

namespace tenon::cpu {

Schedule::Schedule(const Layout& sequence, const std::optional<ConstView>& lengths, detail::Scratch& scratch)
    : batch_(lengths ? lengths->count() : sequence.shape()[1]) {
  if (!lengths) {
    steps_ = batch_ > 0 ? sequence.shape()[0] : 0;
    return;
  }
  const auto length_of = [data = lengths->data<std::int32_t>(), stride = lengths->strides()[0]](int64_t sample) {
    return data[sample * stride];
  };
  const std::span ranked(scratch.take<int64_t>(batch_), batch_);
  std::iota(ranked.begin(), ranked.end(), 0);
  const auto rank_of = [&](int64_t sample) { return std::pair(-length_of(sample), sample); };
  if (!std::ranges::is_sorted(ranked, {}, rank_of)) {
    std::ranges::sort(ranked, {}, rank_of);
    samples_ = ranked.data();
  }

  steps_ = batch_ > 0 ? length_of(ranked[0]) : 0;
  first_rows_ = scratch.take<int64_t>(steps_ + 1);
  first_rows_[0] = 0;
  for (int64_t step = 0, count = batch_; step < steps_; ++step) {
    while (length_of(ranked[count - 1]) <= step) --count;
    first_rows_[step + 1] = first_rows_[step] + count;
  }
}

void Schedule::clear_padding(const View& sequence, const Context& context, float zero) const {
  if (sequence.rank() == 2 || sequence.count() == 0) return;
  const Dims& shape = sequence.shape();
  const Dims& strides = sequence.strides();
  for (int64_t rank = batch_ - 1, length = 0; rank >= 0; --rank) {
    while (running(length) > rank) length = is_full() ? steps_ : length + 1;
    if (length == shape[0]) return;
    const int64_t first = length * strides[0] + (samples_ != nullptr ? samples_[rank] : rank) * strides[1];
    const Layout rest(sequence.type(), {shape[0] - length, shape[2]}, {strides[0], strides[2]});
    fill({advance(sequence.data(), first * size_of(sequence.type())), rest}, zero, context);
  }
}

}  // namespace tenon::cpu
