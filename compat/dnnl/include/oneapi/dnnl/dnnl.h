/* oneDNN 2.6's C API, as Tenon offers it. docs/onednn.md lists what is supported.
 *
 * A function that returns a status writes its results only on success. Destroying a null handle succeeds. */
#pragma once

#include "oneapi/dnnl/dnnl_config.h"
#include "oneapi/dnnl/dnnl_types.h"
#include "oneapi/dnnl/dnnl_version.h"

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

#include "oneapi/dnnl/c/attributes.h"
#include "oneapi/dnnl/c/convolution.h"
#include "oneapi/dnnl/c/elementwise.h"
#include "oneapi/dnnl/c/gemm.h"
#include "oneapi/dnnl/c/lrn.h"
#include "oneapi/dnnl/c/memory.h"
#include "oneapi/dnnl/c/normalization.h"
#include "oneapi/dnnl/c/operations.h"
#include "oneapi/dnnl/c/pooling.h"
#include "oneapi/dnnl/c/primitives.h"
#include "oneapi/dnnl/c/rearrange.h"
#include "oneapi/dnnl/c/reduction.h"
#include "oneapi/dnnl/c/rnn.h"
#include "oneapi/dnnl/c/runtime.h"
#include "oneapi/dnnl/c/softmax.h"

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop
