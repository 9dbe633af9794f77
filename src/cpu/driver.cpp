#include "core/devices.hpp"
#include "cpu/copy.hpp"
#include "cpu/getitem.hpp"
#include "cpu/layer_product.hpp"
#include "cpu/matmul.hpp"
#include "cpu/prelu.hpp"

namespace tenon {

constinit const Driver cpu_driver = {
    .copy = cpu::copy,
    .fill = cpu::fill,
    .prelu = cpu::prelu,
    .prelu_backward = cpu::prelu_backward,
    .getitem = cpu::getitem,
    .getitem_backward = cpu::getitem_backward,
    .multiply_layer = cpu::multiply_layer,
    .sum_rows = cpu::sum_rows,
    .matmul = cpu::matmul,
};

}  // namespace tenon
