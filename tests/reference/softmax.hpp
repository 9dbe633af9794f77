#pragma once

#include <optional>

#include "support/array.hpp"

namespace tenon::reference {

test::Array softmax(const test::Array& x, int axis, bool logarithm, double scale = 1);
test::Array softmax_backward(const test::Array& y, const test::Array& dy, int axis, bool logarithm);

/// `labels`, `dloss` and the loss keep `axis`, with size 1.
test::Array cross_entropy(const test::Array& logits, const test::Array& labels, int axis,
                          std::optional<std::int64_t> ignored = {});
test::Array cross_entropy_backward(const test::Array& logits, const test::Array& labels, const test::Array& dloss,
                                   int axis, std::optional<std::int64_t> ignored = {});

}  // namespace tenon::reference
