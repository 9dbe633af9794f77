#pragma once

#include "tenon/epilogue.hpp"

namespace tenon {

/// Throws unless `epilogue` suits an output of this shape and type on `device`. Its views need no data.
void check_epilogue(const char* who, const Epilogue& epilogue, const char* output_name, const Layout& output,
                    Device device);

}  // namespace tenon
