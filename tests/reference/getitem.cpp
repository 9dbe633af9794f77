#include "reference/getitem.hpp"

#include <algorithm>
#include <cmath>

#include "reference/convert.hpp"

namespace tenon::reference {
namespace {

using test::Array;
using test::for_each_index;
using test::int64_t;

Array values_of(const ConstView& view) {
  Array values(view.shape(), 0.0);
  for_each_index(view.shape(), [&](const Dims& index) {
    int64_t offset = 0;
    for (int axis = 0; axis < view.rank(); ++axis) offset += index[axis] * view.strides()[axis];
    values[index] = decode(static_cast<const char*>(view.data()) + offset * size_of(view.type()), view.type());
  });
  return values;
}

/// An axis of the result outside the block, and the positions in x that it steps through.
struct PlainAxis {
  int64_t size;
  int64_t step;
};

/// A subscript taken apart. Integers and index tensors all become arrays of positions in x, to be summed.
class Reading {
 public:
  Reading(const Dims& shape, const Subscript& subscript) : shape_(shape), steps_(Layout(Type::u8, shape).strides()) {
    int spare = shape.size();
    for (const Index& index : subscript) {
      const auto* tensor = std::get_if<ConstView>(&index.value());
      if (std::holds_alternative<Ellipsis>(index.value()) || std::holds_alternative<NewAxis>(index.value())) continue;
      spare -= tensor != nullptr && tensor->type() == Type::boolean ? tensor->rank() : 1;
    }
    spare_ = spare;
    for (const Index& index : subscript) std::visit([&](const auto& entry) { add(entry); }, index.value());
    while (axis_ < shape.size()) add(Slice{});
  }

  Array sources() const {
    std::vector<int64_t> block;  // Last axis first.
    for (const Array& term : terms_) {
      block.resize(std::max<int>(static_cast<int>(block.size()), term.shape.size()), 1);
      for (int i = 0; i < term.shape.size(); ++i) {
        if (block[i] == 1) block[i] = term.shape[term.shape.size() - 1 - i];
      }
    }
    const bool adjacent = !places_.empty() && places_.front() == places_.back();
    const int place = adjacent ? places_.front() : 0;
    const int block_rank = static_cast<int>(block.size());
    std::vector<int64_t> sizes;
    for (const PlainAxis& axis : plain_) sizes.push_back(axis.size);
    sizes.insert(sizes.begin() + place, block.rbegin(), block.rend());

    Array result(Dims(sizes.begin(), sizes.end()), 0.0);
    for_each_index(result.shape, [&](const Dims& index) {
      double source = 0;
      for (const Array& term : terms_) source += term[Dims(index.begin() + place, index.begin() + place + block_rank)];
      for (int i = 0; i < std::ssize(plain_); ++i) source += index[i < place ? i : i + block_rank] * plain_[i].step;
      result[index] = std::isnan(source) ? -1 : source;
    });
    return result;
  }

 private:
  void add(NewAxis /*entry*/) { plain_.push_back({1, 0}); }
  void add(int64_t index) { add_indices(Array({}, static_cast<double>(index))); }

  void add(Ellipsis /*entry*/) {
    for (int i = 0; i < spare_; ++i) add(Slice{});
  }

  void add(const Slice& slice) {
    const int64_t length = shape_[axis_];
    const auto bound = [&](int64_t value) {
      return std::clamp<int64_t>(value < 0 ? value + length : value, 0, length);
    };
    const int64_t start = bound(slice.start.value_or(0));
    int64_t size = 0;
    while (start + size * slice.step < bound(slice.stop.value_or(length))) ++size;
    terms_.emplace_back(Dims{}, static_cast<double>(start * steps_[axis_]));
    plain_.push_back({size, slice.step * steps_[axis_++]});
  }

  void add(const ConstView& tensor) {
    if (tensor.rank() > 0 || tensor.type() == Type::boolean) places_.push_back(static_cast<int>(plain_.size()));
    if (tensor.type() != Type::boolean) return add_indices(values_of(tensor));
    const Array mask = values_of(tensor);
    std::vector<double> positions;
    for_each_index(mask.shape, [&](const Dims& index) {
      double position = 0;
      for (int i = 0; i < index.size(); ++i) position += index[i] * steps_[axis_ + i];
      if (mask[index] != 0) positions.push_back(position);
    });
    terms_.emplace_back(Dims{std::ssize(positions)}, positions);
    axis_ += tensor.rank();
  }

  void add_indices(Array indices) {
    const auto length = static_cast<double>(shape_[axis_]);
    for (double& index : indices.values) {
      index = index < -length || index >= length ? NAN : (index < 0 ? index + length : index) * steps_[axis_];
    }
    terms_.push_back(indices);
    ++axis_;
  }

  Dims shape_;
  Dims steps_;
  int spare_ = 0;
  int axis_ = 0;
  std::vector<Array> terms_;
  std::vector<PlainAxis> plain_;
  std::vector<int> places_;  // How many plain axes precede each tensor.
};

}  // namespace

Array getitem_sources(const Dims& shape, const Subscript& subscript) { return Reading(shape, subscript).sources(); }

Array getitem(const Array& x, const Array& sources) {
  Array y = sources;
  for (double& value : y.values) value = value < 0 ? 0 : x.values[static_cast<int64_t>(value)];
  return y;
}

Array getitem_backward(const Array& dy, const Array& sources, Array dx) {
  for (std::size_t i = 0; i < dy.values.size(); ++i) {
    if (sources.values[i] >= 0) dx.values[static_cast<int64_t>(sources.values[i])] += dy.values[i];
  }
  return dx;
}

}  // namespace tenon::reference
