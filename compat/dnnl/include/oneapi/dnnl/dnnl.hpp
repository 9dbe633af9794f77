// oneDNN 2.6's C++ API, as Tenon offers it: C++11 wrappers over dnnl.h. docs/onednn.md lists what is supported.
//
// Clients say `using namespace dnnl`, so what is added to it has Tenon's name. Helpers are in tenon_detail. Base
// classes are in tenon_bases, which has no functions for a client's call to find through its arguments.
#pragma once

// Clients have come to rely on these being included.
#include <algorithm>
#include <cstdlib>
#include <iterator>

#include "oneapi/dnnl/cpp/convolution.hpp"
#include "oneapi/dnnl/cpp/elementwise.hpp"
#include "oneapi/dnnl/cpp/inner_product.hpp"
#include "oneapi/dnnl/cpp/lrn.hpp"
#include "oneapi/dnnl/cpp/matmul.hpp"
#include "oneapi/dnnl/cpp/normalization.hpp"
#include "oneapi/dnnl/cpp/pooling.hpp"
#include "oneapi/dnnl/cpp/prelu.hpp"
#include "oneapi/dnnl/cpp/rearrange.hpp"
#include "oneapi/dnnl/cpp/reduction.hpp"
#include "oneapi/dnnl/cpp/reorder.hpp"
#include "oneapi/dnnl/cpp/rnn.hpp"
#include "oneapi/dnnl/cpp/softmax.hpp"

namespace oneapi {
namespace dnnl = ::dnnl;  // NOLINT(misc-unused-alias-decls)
}
