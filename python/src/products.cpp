#include "module.hpp"
#include "tenon/inner_product.hpp"
#include "tenon/matmul.hpp"

namespace tenon::python {
namespace {

/// Packed weights do not tell their type, on which that of a result depends.
struct Packed {
  PackedWeights weights;
  Layout layout;
};

void pack(Packed* self, Object weights_object, Object context) {
  Call call("PackedWeights", Py_None, context);
  const ConstView weights = call.input(weights_object, "weights");
  const ReleasedGil released;
  new (self) Packed{PackedWeights(weights, call.context()), weights};
}

void call_inner_product(Call& call, Object src_object, Object weights_object, Object bias, Object src_quantization,
                        Object weights_quantization, Object dst_quantization, Object epilogue, Object dtype) {
  const ConstView src = call.input(src_object, "src");
  const auto multiply = [&]<class Weights>(void (*native)(ConstView, Weights, View, const InnerProductOptions&),
                                           const auto& weights, const Layout& layout) {
    const View dst =
        call.result({call.type(dtype, computed_type(src, layout)), inner_product_shape(src.shape(), layout.shape())});
    call.run(
        native, src, weights, dst,
        {call.context(), call.optional_input(bias, "bias"), call.quantization(src_quantization, "src_quantization"),
         call.quantization(weights_quantization, "weights_quantization"),
         call.quantization(dst_quantization, "dst_quantization"), call.epilogue(epilogue)});
  };
  if (!is_numpy(weights_object) && nb::isinstance<Packed>(weights_object)) {
    const Packed& packed = nb::cast<const Packed&>(weights_object);
    multiply.operator()<const PackedWeights&>(inner_product, packed.weights, packed.layout);
  } else {
    const ConstView weights = call.input(weights_object, "weights");
    multiply.operator()<ConstView>(inner_product, weights, weights);
  }
}

/// The layout of a gradient with a row for each of `diff_dst`'s `axis`, and otherwise the axes of `other`.
Layout gradient_layout(const Call& call, const Layout& diff_dst, int axis, const Layout& other) {
  if (diff_dst.rank() != 2) call.argument("diff_dst").refuse(PyExc_ValueError, "is ", diff_dst.shape(), ", no matrix");
  Dims shape = other.shape();
  shape[0] = diff_dst.shape()[axis];
  return other.rank() > 2 ? layout_like(other, computed_type(diff_dst, other), shape)
                          : Layout(computed_type(diff_dst, other), shape);
}

void call_inner_product_backward_data(Call& call, Object diff_dst_object, Object weights_object) {
  const ConstView diff_dst = call.input(diff_dst_object, "diff_dst"), weights = call.input(weights_object, "weights");
  const View diff_src = call.result(gradient_layout(call, diff_dst, 0, weights));
  call.run(inner_product_backward_data, diff_dst, weights, diff_src, {call.context()});
}

void call_inner_product_backward_weights(Call& call, Object src_object, Object diff_dst_object, bool accumulate) {
  const ConstView src = call.input(src_object, "src"), diff_dst = call.input(diff_dst_object, "diff_dst");
  call.expect_results(2);
  const Layout layout = gradient_layout(call, diff_dst, 1, src);
  const View diff_weights = call.result(layout);
  const auto diff_bias = call.optional_result({layout.type(), {diff_dst.shape()[1]}});
  call.run(inner_product_backward_weights, src, diff_dst, diff_weights,
           {call.context(), diff_bias, call.reads_results(accumulate, "accumulate")});
}

void call_matmul(Call& call, Object a_object, Object b_object, Object bias, float alpha, float beta,
                 Object a_quantization, Object b_quantization, Object c_quantization, Object epilogue, Object dtype) {
  const ConstView a = call.input(a_object, "a"), b = call.input(b_object, "b");
  call.reads_results(beta != 0, "beta");
  const View c = call.result({call.type(dtype, computed_type(a, b)), matmul_shape(a.shape(), b.shape())});
  call.run(matmul, a, b, c,
           {call.context(), call.optional_input(bias, "bias"), alpha, beta,
            call.quantization(a_quantization, "a_quantization"), call.quantization(b_quantization, "b_quantization"),
            call.quantization(c_quantization, "c_quantization"), call.epilogue(epilogue)});
}

}  // namespace

void define_products(nb::module_& module) {
  nb::class_<Packed>(module, "PackedWeights",
                     "A copy of a layer's weights, in the order that `inner_product` reads fastest at any batch size.")
      .def("__init__", pack, "weights"_a, keywords, optional("context"))
      .def_prop_ro(
          "shape", [](const Packed& self) { return tuple_of(self.layout.shape()); },
          "The shape of the weights that were packed.");

  define(module, "inner_product", call_inner_product,
         "dst[n, o] = epilogue(bias[o] + sum over i of src[n, i] * weights[o, i])\n\n"
         "`src` is [batch, inputs...], and `weights` is [outputs, inputs...] or a PackedWeights.",
         "src"_a, "weights"_a, optional("bias"), keywords, optional("src_quantization"),
         optional("weights_quantization"), optional("dst_quantization"), steps(), optional("dtype"));
  define(module, "inner_product_backward_data", call_inner_product_backward_data,
         "diff_src[n, i] = sum over o of diff_dst[n, o] * weights[o, i]", "diff_dst"_a, "weights"_a, keywords);
  define(module, "inner_product_backward_weights", call_inner_product_backward_weights,
         "Gives (diff_weights, diff_bias), of which False in `out` can leave out the second.\n\n"
         "diff_weights[o, i] = sum over n of diff_dst[n, o] * src[n, i]\n"
         "diff_bias[o] = sum over n of diff_dst[n, o]",
         "src"_a, "diff_dst"_a, keywords, "accumulate"_a = false);
  define(module, "matmul", call_matmul,
         "c = epilogue(alpha * a @ b + bias + beta * out)\n\n"
         "`a` is [batch..., rows, depth] and `b` is [batch..., depth, columns]. The batch axes and `bias` broadcast.",
         "a"_a, "b"_a, optional("bias"), keywords, "alpha"_a = 1.0, "beta"_a = 0.0, optional("a_quantization"),
         optional("b_quantization"), optional("c_quantization"), steps(), optional("dtype"));
}

}  // namespace tenon::python
