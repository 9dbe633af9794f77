#pragma once

#include "tenon/activation.hpp"
#include "tenon/binary.hpp"
#include "tenon/copy.hpp"
#include "tenon/getitem.hpp"
#include "tenon/inner_product.hpp"
#include "tenon/lrn.hpp"
#include "tenon/matmul.hpp"
#include "tenon/prelu.hpp"
#include "tenon/rearrange.hpp"
#include "tenon/reduce.hpp"
#include "tenon/runtime.hpp"
#include "tenon/tensor.hpp"
