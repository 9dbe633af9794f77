#pragma once

/* MIOpen's C API, as Tenon implements it. Valid as C99 and C++11. Beta functions need no MIOPEN_BETA_API. */

#include "api/activation.h"
#include "api/convolution.h"
#include "api/dropout.h"
#include "api/getitem.h"
#include "api/handle.h"
#include "api/prelu.h"
#include "api/softmax.h"
#include "api/tensor.h"
