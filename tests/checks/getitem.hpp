#pragma once

// Checks of getitem, for every device. They fail by throwing, and need no test framework.

#include <algorithm>
#include <deque>

#include "reference/convert.hpp"
#include "reference/getitem.hpp"
#include "support/draw.hpp"
#include "support/guarded_tensor.hpp"
#include "support/harness.hpp"
#include "tenon/tenon.hpp"

namespace tenon::test::getitem_checks {

inline constexpr std::initializer_list<Type> data_types = {Type::f32, Type::bf16, Type::f64, Type::f16};

inline Subscript on_test_device(Subscript subscript) {
  for (Index& entry : subscript) {
    if (const auto* tensor = std::get_if<ConstView>(&entry.value())) entry = test_device().place(*tensor);
  }
  return subscript;
}

/// A subscript with the tensors that it refers to.
struct OwnedSubscript {
  void add(const Layout& layout, const Array& values) {
    entries.emplace_back(tensors.emplace_back(layout, values).view());
  }
  void add(const Array& values, Type type = Type::i32) { add(Layout(type, values.shape), values); }

  std::deque<GuardedTensor> tensors;
  Subscript entries;
};

inline Array mask_with(const Dims& shape, int64_t count, Draw& draw) {
  Array mask(shape, 0.0);
  std::fill_n(mask.values.begin(), count, 1.0);
  std::shuffle(mask.values.begin(), mask.values.end(), std::mt19937_64(draw.seed()));
  return mask;
}

inline Slice draw_slice(Draw& draw, int64_t length) {
  Slice slice{.step = draw.one_of({1, 1, 2, 3})};
  if (draw.flag()) slice.start = draw.integer(-length - 1, length / 2);
  if (draw.flag()) slice.stop = draw.flag() ? draw.integer(length / 2, length + 1) : -1;
  return slice;
}

/// Any subscript of `shape`. Its indices reach up to `excess` outside their axes.
inline OwnedSubscript draw_subscript(Draw& draw, const Dims& shape, int64_t excess = 0) {
  enum Kind { indices, slice, integer, mask, added_axis, dots };
  const Dims block = draw.shape(1, 3, 60);
  const int64_t last = block[block.size() - 1];
  OwnedSubscript subscript;
  bool has_ellipsis = false;
  for (int axis = 0; axis < shape.size() && (has_ellipsis || subscript.entries.size() < 7);) {
    const int64_t length = shape[axis];
    const Kind kind = draw.one_of({indices, indices, slice, slice, integer, mask, added_axis, dots});
    if (kind == indices) {
      const Dims sizes = draw.broadcast_from(Dims(block.begin() + draw.integer(0, block.size()), block.end()));
      const Dims used = draw.flag() ? sizes : block;
      subscript.add(draw.layout(draw.one_of({Type::i32, Type::i64}), used),
                    random_integers(used, -length - excess, length - 1 + excess, draw.seed()));
      ++axis;
    } else if (kind == mask) {
      const Dims sizes(shape.begin() + axis,
                       shape.begin() + draw.integer(axis + (subscript.entries.size() < 3 ? 0 : 1), shape.size()));
      const Layout layout = draw.layout(Type::boolean, sizes);
      subscript.add(layout, mask_with(sizes, last <= layout.count() ? last : 1, draw));
      axis += sizes.size();
    } else if (kind == added_axis) {
      if (subscript.entries.size() < 3) subscript.entries.emplace_back(new_axis);
    } else if (kind == dots && !has_ellipsis && subscript.entries.size() < 2) {
      subscript.entries.emplace_back(ellipsis);
      has_ellipsis = true;
      axis += static_cast<int>(draw.integer(0, shape.size() - axis));
    } else {
      subscript.entries.push_back(kind == integer ? Index(draw.integer(-length, length - 1))
                                                  : draw_slice(draw, length));
      ++axis;
    }
  }
  return subscript;
}

/// Compares both directions with the reference, on drawn layouts. Returns the error tensor, if one is asked for.
inline Array check_both_ways(Draw& draw, const Dims& shape, const OwnedSubscript& owned, bool with_errors = false) {
  const Subscript& subscript = owned.entries;
  const Type type = draw.one_of(data_types);
  const Array sources = reference::getitem_sources(shape, subscript);
  if (getitem_shape(shape, subscript) != sources.shape) throw std::runtime_error("getitem_shape is wrong");
  const Dims flags = {std::ssize(owned.tensors)};
  const Output errors{draw.layout(draw.one_of({Type::i32, Type::i64}), flags), Array(flags, 7.0)};
  const auto errors_in = [&](const Views& out) { return with_errors ? std::optional(out[1]) : std::nullopt; };

  const Array x = random_integers(shape, -100, 100, draw.seed());
  const auto y = run_checked({{draw.layout(type, shape), x}}, {{draw.layout(type, sources.shape)}, errors},
                             [&](const Views& in, const Views& out) {
                               getitem(in[0], on_test_device(subscript), out[0], {.errors = errors_in(out)});
                             });
  require_close("y", y[0], reference::getitem(x, sources));

  const Array dy = random_integers(sources.shape, -9, 9, draw.seed());
  const bool accumulate = draw.flag();
  const auto dx = run_checked({{draw.layout(type, dy.shape), dy}}, {{draw.layout(type, shape), x}, errors},
                              [&](const Views& in, const Views& out) {
                                getitem_backward(in[0], on_test_device(subscript), out[0],
                                                 {.accumulate = accumulate, .errors = errors_in(out)});
                              });
  const Array sums = reference::getitem_backward(dy, sources, accumulate ? x : Array(shape, 0.0));
  require_close("dx", dx[0], reference::rounded(sums, type));
  require_close("errors", dx[1], y[1]);
  return dx[1];
}

inline Array gradient(const Layout& dy, const Array& values, const Subscript& subscript, const Dims& shape) {
  return run_checked({{dy, values}}, {{Layout(dy.type(), shape)}}, [&](const Views& in, const Views& out) {
    getitem_backward(in[0], on_test_device(subscript), out[0]);
  })[0];
}

inline Array gradient_of_ones(Type type, const Subscript& subscript, const Dims& shape) {
  const Dims picked = getitem_shape(shape, subscript);
  return gradient({type, picked}, Array(picked, 1.0), subscript, shape);
}

/// Many indices into a few rows, or into many with one or two of them crowded.
inline Array long_runs(Draw& draw, int64_t rows) {
  Array indices = random_integers({draw.integer(33000, 36000)}, 0, rows - 1, draw.seed());
  const int64_t period = draw.one_of({1, 2, 3});
  for (int64_t i = 0; i < indices.shape[0]; i += period) indices.values[i] = i % 4 == 0 ? 0 : rows / 2;
  return indices;
}

inline void any_subscript(Draw& draw) {
  const Dims shape = draw.shape(0, 5, 600);
  check_both_ways(draw, shape, draw_subscript(draw, shape));
}

inline void bad_indices(Draw& draw) {
  const Dims shape = draw.shape(1, 4, 600);
  const OwnedSubscript subscript = draw_subscript(draw, shape, 2);
  const Array errors = check_both_ways(draw, shape, subscript, true);
  const Array sources = reference::getitem_sources(shape, subscript.entries);
  const bool skipped = std::ranges::count(sources.values, -1) > 0;
  const bool flagged = std::ranges::count(errors.values, -1) > 0;
  if (!sources.values.empty() && skipped != flagged) throw std::runtime_error("the flags are wrong");
}

inline void any_row_width(Draw& draw) {
  const int64_t width = draw.integer(1, draw.one_of({5, 70, 9000}));
  const int64_t rows = draw.integer(1, 20000 / width);
  OwnedSubscript subscript;
  if (draw.integer(0, 3) == 3) {
    subscript.add(mask_with({rows}, draw.integer(0, rows), draw), Type::boolean);
  } else {
    subscript.add(random_integers({draw.integer(1, 20000 / width)}, -rows, rows - 1, draw.seed()));
  }
  check_both_ways(draw, {rows, width}, subscript);
}

inline void long_runs_of_one_index(Draw& draw) {
  const int64_t rows = draw.one_of({3, 100, 3000, 600000});
  OwnedSubscript subscript;
  Array indices = long_runs(draw, rows);
  indices.values[12345] = static_cast<double>(rows);
  subscript.add(indices);
  const Dims shape = {rows, rows > 3000 ? 1 : draw.integer(1, 3)};
  require_close("errors", check_both_ways(draw, shape, subscript, true), Array({1}, -1.0));
}

inline void short_runs_in_order(Draw& draw) {
  const Type type = draw.one_of({Type::f32, Type::bf16, Type::f16});
  const Dims shape = {draw.integer(1, 50), draw.integer(1, 70)};
  OwnedSubscript subscript;
  subscript.add(random_integers({draw.integer(1, 200)}, 0, shape[0] - 1, draw.seed()));
  const Array sources = reference::getitem_sources(shape, subscript.entries);
  const Array dy = random_reals(sources.shape, type, draw.seed());
  Array sums = random_reals(shape, type, draw.seed());
  const auto dx =
      run_checked({{{type, dy.shape}, dy}}, {{{type, shape}, sums}}, [&](const Views& in, const Views& out) {
        getitem_backward(in[0], on_test_device(subscript.entries), out[0], {.accumulate = true});
      });
  for (std::size_t i = 0; i < dy.values.size(); ++i) {
    double& sum = sums.values[static_cast<int64_t>(sources.values[i])];
    sum = static_cast<float>(sum) + static_cast<float>(dy.values[i]);
  }
  require_close("dx", dx[0], reference::rounded(sums, type));
}

}  // namespace tenon::test::getitem_checks
