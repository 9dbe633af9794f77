#pragma once

#include "tenon/dropout.hpp"

namespace tenon::cpu {

void dropout(const ConstView& x, double probability, const View& y, const DropoutOptions& options);

/// `footprint` is that of `for_each_tile`.
void masked_dropout(const ConstView& x, const ConstView& mask, double probability, const View& y,
                    const Context& context, std::int64_t footprint = 0);

}  // namespace tenon::cpu
