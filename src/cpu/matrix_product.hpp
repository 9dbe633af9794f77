#pragma once

#include "core/matrix_product.hpp"
#include "tenon/context.hpp"

namespace tenon::cpu {

void multiply(MatrixProduct product, const Context& context);

/// The width of the panels of a packed `b`.
int64_t panel_columns();

/// Whether a `b` this wide runs faster packed than with its columns contiguous.
bool packing_pays(int64_t columns);

}  // namespace tenon::cpu
