#include <algorithm>
#include <cstdlib>
#include <deque>
#include <numeric>

#include "client.hpp"
#include "framework/property.hpp"
#include "reference/convert.hpp"
#include "support/guarded_tensor.hpp"
#include "support/harness.hpp"

namespace tenon::test {
namespace {

/// The arguments of `miopenGetitemBackward` that are not tensors.
struct Addressing {
  std::vector<int32_t> dims = {0};
  std::vector<int32_t> slices = {};
  uint32_t offset = 0;
};

/// `inputs` is dy, then the indices.
miopenStatus_t call(const Views& inputs, const View& dx, const View* error, const Addressing& addressing) {
  std::deque<Descriptor> owned(inputs.begin() + 1, inputs.end());
  const std::vector<miopenTensorDescriptor_t> descriptors(owned.begin(), owned.end());
  std::vector<const void*> indices;
  for (std::size_t i = 1; i < inputs.size(); ++i) indices.push_back(inputs[i].data());
  return miopenGetitemBackward(
      Handle(), nullptr, 0, Descriptor(inputs[0]), inputs[0].data(), indices.size(), descriptors.data(), indices.data(),
      Descriptor(dx), dx.data(),
      error != nullptr ? static_cast<miopenTensorDescriptor_t>(owned.emplace_back(*error)) : nullptr,
      error != nullptr ? error->data() : nullptr, addressing.dims.size(), addressing.dims.data(),
      addressing.slices.size() / 4, addressing.slices.data(), addressing.offset);
}

/// dx, and the error tensor.
std::vector<Array> gradient(const std::vector<Input>& inputs, const Output& dx, const Addressing& addressing,
                            Type error_type = Type::i32) {
  const Dims flags = {std::max<int64_t>(std::ssize(inputs) - 1, 1)};
  return run_checked(inputs, {dx, {{error_type, flags}, Array(flags, 0.0)}}, [&](const Views& in, const Views& out) {
    require_success(call(in, out[0], &out[1], addressing));
  });
}

Input dense(Type type, const Array& values) { return {{type, values.shape}, values}; }
Output zeros(const Dims& shape, Type type = Type::f32) { return {{type, shape}, Array(shape, 0.0)}; }

size_t workspace_size(const std::vector<Layout>& indices) {
  const std::deque<Descriptor> owned(indices.begin(), indices.end());
  const std::vector<miopenTensorDescriptor_t> descriptors(owned.begin(), owned.end());
  size_t size = 1;
  require_success(miopenGetGetitemWorkspaceSize(Handle(), descriptors.size(), descriptors.data(), &size));
  return size;
}

TEST(MiopenGetitem, ComputesTheShapesOfSixModels) {
  const struct {
    Dims dy;
    int64_t indices;
    Dims dx;
    size_t workspace;
  } models[] = {{{128, 128}, 128, {128, 128}, 516},     {{16, 4}, 16, {3234, 4}, 68},
                {{149, 128}, 1490, {1490, 1128}, 5964}, {{10, 128}, 10, {160, 128}, 44},
                {{4260, 4}, 4300, {4300, 4}, 17204},    {{4260}, 4300, {4300}, 17204}};
  for (const auto& model : models) {
    EXPECT_EQ(workspace_size({{Type::i32, {model.indices}}}), model.workspace);
    const Array index = random_integers({model.indices}, 0, model.dx[0] - 1, 1);
    const Array dy = random_integers(model.dy, -100, 100, 2);
    Array expected(model.dx, 0.0);
    for_each_index(dy.shape, [&](const Dims& from) {
      Dims to = from;
      to[0] = static_cast<int64_t>(index.values[from[0]]);
      expected[to] += dy[from];
    });
    for (const Type type : {Type::f32, Type::f16, Type::bf16}) {
      const GuardedTensor source(Layout(type, dy.shape), dy);
      const GuardedTensor indices(Layout(Type::i32, index.shape), index);
      const GuardedTensor dx(Layout(type, model.dx));
      std::fill_n(static_cast<char*>(dx.view().data()), dx.view().count() * size_of(type), 0);
      int32_t flag = 0;
      const View error(&flag, {1});
      EXPECT_EQ(call({source, indices}, dx, &error, {}), miopenStatusSuccess);
      EXPECT_NO_THROW(require_close("dx", dx.read(), reference::rounded(expected, type)));
      EXPECT_EQ(flag, 0);
    }
  }
}

TEST(MiopenGetitem, SizesTheWorkspaceFromTheBroadcastIndices) {
  EXPECT_EQ(workspace_size({}), 0);
  EXPECT_EQ(workspace_size({{Type::i64, {3, 1}}, {Type::i64, {5}}}), (2 * 15 + 2) * 8);
}

/// A call with everything drawn, and what it must give.
class DrawnCall {
 public:
  explicit DrawnCall(Draw& draw) : draw_(draw), shape_(draw.shape(1, 4, 500)), block_(draw.shape(1, 3, 24)) {
    draw_slices();
    std::vector<int> axes(shape_.size());
    std::iota(axes.begin(), axes.end(), 0);
    std::shuffle(axes.begin(), axes.end(), std::mt19937_64(draw.seed()));
    for (const int axis : axes) {
      // An axis with no room must be indexed, or the call is refused.
      if (room(axis) > 0 && draw.flag()) continue;
      indexed_.push_back(axis);
      addressing_.dims.push_back(draw.flag() ? axis - shape_.size() : axis);
      const Dims sizes = indices_.empty() ? block_ : draw.broadcast_from(block_);
      const int64_t reach = shape_[axis] + draw.integer(0, 1);
      indices_.push_back(random_integers(sizes, -reach, reach - 1, draw.seed()));
    }
  }

  void check() {
    std::vector<Dims> positions;
    for_each_index(block_, [&](const Dims& position) { positions.push_back(position); });
    const int64_t count = std::ssize(positions);
    const Dims dy_block = indexed_.empty() ? Dims{} : draw_.flag() ? Dims{draw_.integer(1, count)} : block_;
    const auto [lowest, highest] = std::ranges::minmax_element(indexed_);
    const int place = !indexed_.empty() && *highest - *lowest + 1 == std::ssize(indexed_) ? *lowest : 0;
    std::vector<int64_t> sizes;
    for (int axis = 0; axis < shape_.size(); ++axis) {
      if (!is_indexed(axis)) sizes.push_back(draw_.integer(1, room(axis)));
    }
    sizes.insert(sizes.begin() + place, dy_block.begin(), dy_block.end());

    const Array dy = random_integers(Dims(sizes.begin(), sizes.end()), -9, 9, draw_.seed());
    const Array before = random_integers(shape_, -9, 9, draw_.seed());
    Array expected = before;
    for_each_index(dy.shape, [&](const Dims& from) {
      const Dims within(from.begin() + place, from.begin() + place + dy_block.size());
      Dims to = shape_;
      for (int axis = 0, next = 0; axis < shape_.size(); ++axis) {
        if (is_indexed(axis)) continue;
        to[axis] = target(axis, from[next < place ? next : next + dy_block.size()]);
        ++next;
      }
      for (std::size_t j = 0; j < indexed_.size(); ++j) {
        to[indexed_[j]] = index_target(j, indices_[j][within.size() == 1 ? positions[within[0]] : within]);
      }
      if (std::ranges::count(to, -1) == 0) expected[to] += dy[from];
    });

    const Type type = draw_.one_of({Type::f32, Type::bf16, Type::f16, Type::f64});
    const Type index_type = draw_.one_of({Type::i32, Type::i64});
    std::vector<Input> inputs = {{layout(type, dy.shape), dy}};
    for (const Array& index : indices_) inputs.push_back({layout(index_type, index.shape), index});
    const auto out =
        gradient(inputs, {layout(type, shape_), before}, addressing_, draw_.one_of({Type::i32, Type::f32}));
    require_close("dx", out[0], reference::rounded(expected, type));
    Array flags(out[1].shape, 0.0);
    for (std::size_t j = 0; j < indices_.size(); ++j) {
      if (std::ranges::any_of(indices_[j].values, [&](double value) { return index_target(j, value) < 0; }))
        flags.values[j] = -1;
    }
    require_close("error", out[1], flags);
  }

 private:
  void draw_slices() {
    Dims lengths = shape_;
    for (int records = static_cast<int>(draw_.integer(0, 3)); records > 0; --records) {
      const auto axis = static_cast<int32_t>(draw_.integer(0, shape_.size() - 1));
      int64_t& length = lengths[axis];
      const auto start = static_cast<int32_t>(draw_.integer(-length - 1, length / 2));
      const auto end = static_cast<int32_t>(draw_.integer(-2, length + 1));
      const int32_t step = draw_.one_of({1, 2, 3});
      addressing_.slices.insert(addressing_.slices.end(), {axis, start, end, step});
      const auto bound = [&](int64_t value) {
        return std::clamp<int64_t>(value < 0 ? value + length : value, 0, length);
      };
      bases_[axis] += steps_[axis] * bound(start);
      steps_[axis] *= step;
      length = std::max<int64_t>(bound(end) - bound(start) + step - 1, 0) / step;
    }
    addressing_.offset = draw_.one_of({0, 0, 1, 2});
  }

  /// The coordinate in dx of `u`, or -1 past the end.
  int64_t target(int axis, int64_t u) const {
    const int64_t coordinate = bases_[axis] + steps_[axis] * (u + (axis == 0 ? addressing_.offset : 0));
    return coordinate < shape_[axis] ? coordinate : -1;
  }

  int64_t index_target(std::size_t j, double value) const {
    const int64_t length = shape_[indexed_[j]];
    const int64_t u = static_cast<int64_t>(value) + (value < 0 ? length : 0);
    return u < 0 || u >= length ? -1 : target(indexed_[j], u);
  }

  int64_t room(int axis) const {
    int64_t count = 0;
    while (target(axis, count) >= 0) ++count;
    return count;
  }

  bool is_indexed(int axis) const { return std::ranges::count(indexed_, axis) > 0; }

  Layout layout(Type type, const Dims& shape) {
    Dims strides = draw_.layout(type, shape).strides();
    for (int64_t& stride : strides) stride = std::abs(stride);
    return {type, shape, strides};
  }

  Draw& draw_;
  Dims shape_;
  Dims block_;
  int64_t bases_[4] = {};
  int64_t steps_[4] = {1, 1, 1, 1};
  Addressing addressing_{.dims = {}};
  std::vector<int> indexed_;
  std::vector<Array> indices_;
};

TEST(MiopenGetitem, FollowsTheRuleForAnyAxesSlicesAndOffset) {
  check_property(400, [](Draw& draw) { DrawnCall(draw).check(); });
}

TEST(MiopenGetitem, HonoursASlicesStartAndTheOffset) {
  const Input dy = dense(Type::f32, {{2}, {1, 2}});
  EXPECT_EQ(gradient({dy}, zeros({6}), {{}, {0, 1, 6, 2}, 1})[0].values, (std::vector<double>{0, 0, 0, 1, 0, 2}));
}

TEST(MiopenGetitem, AddsAndDropsTrailingAxesOfLengthOne) {
  const Input index = dense(Type::i32, {{2}, {1, 1}});
  EXPECT_EQ(gradient({dense(Type::f32, {{2, 1, 1}, {1, 2}}), index}, zeros({2}), {})[0].values,
            (std::vector<double>{0, 3}));
  EXPECT_EQ(gradient({dense(Type::f32, {{2}, {1, 2}}), index}, zeros({2, 2}), {})[0].values,
            (std::vector<double>{0, 0, 3, 0}));
}

TEST(MiopenGetitem, SkipsBadIndicesWithNoErrorTensor) {
  float dy[] = {1, 2};
  int32_t index[] = {2, -1};
  float dx[2] = {};
  EXPECT_EQ(call({View(dy, {2}), View(index, {2})}, View(dx, {2}), nullptr, {}), miopenStatusSuccess);
  EXPECT_EQ(dx[0], 0);
  EXPECT_EQ(dx[1], 2);
}

TEST(MiopenGetitem, RefusesBadCallsAndWritesNothing) {
  std::vector<float> ones(32, 1);
  int64_t zero[4] = {};
  const GuardedTensor dx(Layout(Type::f32, {4, 3}), Array({4, 3}, 0.0));
  const View dy(ones.data(), {2, 3});
  const View two(zero, {2});
  const auto run = [&](const Views& inputs, const Addressing& addressing = {}) {
    return call(inputs, dx, nullptr, addressing);
  };
  EXPECT_TRUE(failed(run({View(ones.data(), {3, 3}), two}), "dy has 3 rows but the indices are only 2"));
  EXPECT_TRUE(failed(run({View(ones.data(), {2, 4}), two}), "needs 4 elements along axis 1"));
  EXPECT_TRUE(failed(run({View(ones.data(), {2, 3, 2}), two}), "the subscript gives 2 axes"));
  EXPECT_TRUE(failed(run({View(ones.data(), {1, 2, 3}), View(zero, {2, 2})}), "selects 2x2x3"));
  EXPECT_TRUE(failed(run({dy}, {{}, {}, 3}), "the offset leave 1"));
  EXPECT_TRUE(
      failed(run({dy}, {{}, {0, 0, 4, INT32_MAX, 0, 0, 4, INT32_MAX, 0, 0, 4, INT32_MAX}, UINT32_MAX}), "leave 0"));
  EXPECT_TRUE(failed(run({dy, two}, {{0}, {1, 0, 3, 0}}), "step 0"));
  EXPECT_TRUE(failed(run({dy, two}, {{0}, {2, 0, 3, 1}}), "axis 2"));
  EXPECT_TRUE(failed(run({dy, two}, {{0, 1}}), "miopenGetitemBackward: dimCount: it is 2 but indexCount is 1"));
  EXPECT_TRUE(failed(run({dy, two}, {{2}}), "dims: 2"));
  EXPECT_TRUE(failed(run({dy, two, two}, {{0, -2}}), "dims: -2 is repeated"));
  EXPECT_TRUE(failed(run({dy, two, View(zero, {3})}, {{0, 1}}), "do not broadcast"));
  EXPECT_TRUE(failed(run({dy, two, View(zero, Layout(Type::i32, {2}))}, {{0, 1}}), "all i32 or all i64"));
  EXPECT_TRUE(failed(run({View(nullptr, dy), two}), "dy: it is null"));
  EXPECT_TRUE(failed(run({dy, View(nullptr, two)}), "an index: it is null"));
  const View integers(zero, Layout(Type::i32, {2}));
  EXPECT_TRUE(failed(call({View(ones.data(), integers), two}, integers, nullptr, {}), "a floating-point type"));
  EXPECT_TRUE(failed(run({View(ones.data(), Layout(Type::f16, {2, 3})), two}), "f16 but dx is f32",
                     miopenStatusNotImplemented));
  EXPECT_EQ(dx.read().values, Array({4, 3}, 0.0).values);
}

}  // namespace
}  // namespace tenon::test
