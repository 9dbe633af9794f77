/* The types and constants of oneDNN 2.6's C API. */
#pragma once

#include "oneapi/dnnl/c/arguments.h"
#include "oneapi/dnnl/c/enums.h"
#include "oneapi/dnnl/c/handles.h"
#include "oneapi/dnnl/c/memory_desc.h"
#include "oneapi/dnnl/c/op_descs.h"
