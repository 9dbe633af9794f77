#include "reference/losses.hpp"

#include <cmath>

#include "checks/rounding.hpp"
#include "framework/property.hpp"
#include "reference/reduce.hpp"
#include "support/guarded_tensor.hpp"
#include "support/harness.hpp"

namespace tenon::test {
namespace {

Input integers(Draw& draw, const Array& values) {
  return {draw.layout(draw.one_of({Type::i64, Type::i32}), values.shape), values};
}

TEST(SoftMarginLoss, MatchesTheReferenceOnAnyLayoutsAndTypes) {
  check_property(100, [](Draw& draw) {
    const Dims shape = draw.shape(0, 4, draw.one_of({3000, 3000, 3000, 80000}));
    RealDraw real(draw);
    const Input x = real.input(shape), dloss = real.input(draw.broadcast_from(shape));
    const Input target = {real.layout(shape), random_integers(shape, -30, 30, draw.seed())};
    const Output each = {real.layout(shape)}, total = {real.layout({})}, dx = {real.layout(shape)};
    const SoftMarginLossOptions options = {.scale = draw.one_of({1.0F, 0.25F}) / 64};
    const auto found = run_checked({x, target, dloss}, {each, total, dx}, [&](const Views& in, const Views& out) {
      soft_margin_loss(in[0], in[1], out[0], options);
      soft_margin_loss(in[0], in[1], out[1], options);
      soft_margin_loss_backward(in[0], in[1], in[2], out[2], options);
    });
    const auto wanted = reference::soft_margin_loss(x.values, target.values, dloss.values, options.scale);
    require_rounded("loss", found[0], wanted.loss, each.layout.type(), 4e-6);
    require_rounded("sum", found[1], reference::reduce(wanted.loss, {}, {}), total.layout.type(), 1e-5);
    require_rounded("dx", found[2], wanted.dx, dx.layout.type(), 4e-6);
  });
}

TEST(MultiMarginLoss, MatchesTheReferenceOnAnyLayoutsAndTypesAndSkipsBadLabels) {
  check_property(100, [](Draw& draw) {
    const Dims shape = draw.shape(2, 2, 5000);
    RealDraw real(draw);
    const int64_t stray = draw.integer(0, 1);
    const Input x = {real.layout(shape), random_integers(shape, -3, 3, draw.seed())};
    const Input labels = integers(draw, random_integers({shape[0]}, -stray, shape[1] - 1 + stray, draw.seed()));
    const Input weights = real.input({shape[1]}), dloss = real.input(draw.flag() ? Dims{shape[0]} : Dims());
    const Output loss = {real.layout({shape[0]}), Array({shape[0]}, NAN)}, dx = {real.layout(shape), Array(shape, NAN)};
    MultiMarginLossOptions options = {.power = draw.one_of({1, 2}), .margin = draw.one_of({1.0F, 0.5F})};
    const auto found = run_checked({x, labels, weights, dloss}, {loss, dx, {{Type::i32, {}}, Array({}, 0.0)}},
                                   [&](const Views& in, const Views& out) {
                                     options.weights = in[2];
                                     options.errors = out[2];
                                     multi_margin_loss(in[0], in[1], out[0], options);
                                     multi_margin_loss_backward(in[0], in[1], in[3], out[1], options);
                                   });
    const auto wanted = reference::multi_margin_loss(x.values, labels.values, weights.values, dloss.values, options);
    require_rounded("loss", found[0], wanted.loss, loss.layout.type(), 1e-6);
    require_rounded("dx", found[1], wanted.dx, dx.layout.type(), 1e-6);
    require_close("errors", found[2], {{}, std::isnan(reference::reduce(wanted.loss, {}, {}).values[0]) ? -1.0 : 0.0});
  });
}

TEST(MultiMarginLoss, RefusesBeforeItWrites) {
  const float scores[] = {1, 2, 3, 4};
  const std::int32_t labels[] = {0, 2};
  float losses[] = {9, 9};
  const auto call = [&](const MultiMarginLossOptions& options) {
    return [&, options] {
      multi_margin_loss(ConstView(scores, {2, 2}), ConstView(labels, {2}), View(losses, {2}), options);
    };
  };
  EXPECT_TRUE(refuses(call({}), "element 1 of labels is 2 but there are 2 classes", ErrorKind::index_out_of_range));
  EXPECT_TRUE(refuses(call({.power = 3}), "power is 3"));
  EXPECT_TRUE(refuses(call({.weights = ConstView(scores, {3})}), "one for each class"));
  EXPECT_EQ(losses[0], 9);
}

TEST(CtcLoss, MatchesTheReferenceOnAnyLengthsLayoutsAndTypes) {
  check_property(100, [](Draw& draw) {
    const int64_t steps = draw.integer(1, 70), batch = draw.integer(1, 4), classes = draw.one_of({2, 5, 37});
    const CtcLossOptions options = {.blank = draw.one_of({int64_t{0}, classes - 1}),
                                    .scores = static_cast<CtcScores>(draw.integer(0, 2))};
    const int64_t least = options.blank == 0 ? 1 : 0;
    const Array rows = random_integers({batch, 40}, least, least + classes - 2, draw.seed());
    const Array counts = random_integers({batch}, 0, draw.one_of({3, 40}), draw.seed());
    const Array lengths = random_integers({batch}, draw.one_of({steps, int64_t{0}}), steps, draw.seed());
    std::vector<double> joined;
    for_each_index(rows.shape, [&](const Dims& i) {
      if (static_cast<double>(i[1]) < counts[{i[0]}]) joined.push_back(rows[i]);
    });
    joined.push_back(-1);  // A spare one, which is never read.
    const Input labels = integers(draw, draw.flag() ? rows : Array({std::ssize(joined)}, joined));

    RealDraw real(draw);
    Input x = real.input({steps, batch, classes});
    for_each_index(x.values.shape, [&](const Dims& i) {
      if (static_cast<double>(i[0]) >= lengths[{i[1]}]) x.values[i] = NAN;
    });
    if (lengths.values[0] > 0) x.values[{0, 0, draw.integer(0, classes - 1)}] = draw.one_of<double>({0, -INFINITY});
    const Output loss = {real.layout({batch})}, dx = {real.layout(x.values.shape)};
    const auto found = run_checked({x, labels, integers(draw, counts), integers(draw, lengths)}, {loss, dx, loss},
                                   [&](const Views& in, const Views& out) {
                                     ctc_loss(in[0], in[1], in[2], in[3], out[0], out[1], options);
                                     ctc_loss(in[0], in[1], in[2], in[3], out[2], {}, options);
                                   });
    auto wanted = reference::ctc_loss(x.values, rows, counts, lengths, options);
    for_each_index(x.values.shape, [&](const Dims& i) {
      if (x.values[i] == -INFINITY) wanted.dx[i] = 0;
    });
    require_rounded("loss", found[0], wanted.loss, loss.layout.type(), 2e-6, 2e-5);
    require_rounded("dx", found[1], wanted.dx, dx.layout.type(), 1e-4, 2e-5);
    require_close("the loss alone", found[2], found[0]);
  });
}

TEST(CtcLoss, RefusesBeforeItWrites) {
  const GuardedTensor x({Type::f32, {4, 1, 3}});
  float loss = 9;
  const auto call = [&](std::int32_t label, std::int32_t count, std::int32_t steps, int64_t blank = 0) {
    return [=, &x, &loss] {
      ctc_loss(x.view(), ConstView(&label, {1}), ConstView(&count, {1}), ConstView(&steps, {1}), View(&loss, {1}), {},
               {.blank = blank});
    };
  };
  EXPECT_TRUE(refuses(call(3, 1, 4), "has the label 3", ErrorKind::index_out_of_range));
  EXPECT_TRUE(refuses(call(0, 1, 4), "of which 0 is the blank", ErrorKind::index_out_of_range));
  EXPECT_TRUE(refuses(call(1, 2, 4), "label_lengths[0] is 2"));
  EXPECT_TRUE(refuses(call(1, 1, 5), "input_lengths[0] is 5"));
  EXPECT_TRUE(refuses(call(1, 1, 4, 3), "blank is 3"));
  EXPECT_EQ(loss, 9);
}

}  // namespace
}  // namespace tenon::test
