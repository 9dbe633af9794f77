#pragma once

#include "dnnl.h"
#include "tenon/context.hpp"
#include "tenon/detail/devices.hpp"

/// There is one for each device, and it lives forever.
struct dnnl_engine {
  tenon::Device device;
};

struct dnnl_stream {
  dnnl_engine* engine;
  tenon::detail::Stream queue;
};

namespace tenon::onednn {

dnnl_fpmath_mode_t default_fpmath_mode();

/// `mode`, if it is one of the enum's values.
dnnl_fpmath_mode_t checked(dnnl_fpmath_mode_t mode);

}  // namespace tenon::onednn
