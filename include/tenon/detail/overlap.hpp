#pragma once

#include "tenon/view.hpp"

namespace tenon::detail {

/// Whether two elements of `layout` have one address.
TENON_API bool overlaps_itself(const Layout& layout);

}  // namespace tenon::detail
