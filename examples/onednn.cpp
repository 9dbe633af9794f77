// One layer through oneDNN's API. Nothing here is particular to Tenon.

#include <cstdio>
#include <dnnl.hpp>

int main() try {
  using dnnl::memory;
  const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(cpu);

  float x[2][2] = {{5, 6}, {1, 2}};
  float w[2][2] = {{1, 1}, {1, -2}};
  float y[2][2] = {};
  const memory::desc plain({2, 2}, memory::data_type::f32, memory::format_tag::ab);
  const memory::desc any({2, 2}, memory::data_type::f32, memory::format_tag::any);

  // The library chooses the weights' layout, and a reorder packs them once.
  const dnnl::inner_product_forward::primitive_desc layer({dnnl::prop_kind::forward_inference, plain, any, plain}, cpu);
  memory weights(plain, cpu, w);
  memory packed(layer.weights_desc(), cpu);
  dnnl::reorder(weights, packed).execute(stream, weights, packed);

  dnnl::inner_product_forward(layer).execute(
      stream, {{DNNL_ARG_SRC, {plain, cpu, x}}, {DNNL_ARG_WEIGHTS, packed}, {DNNL_ARG_DST, {plain, cpu, y}}});
  stream.wait();
  std::printf("%g %g %g %g\n", y[0][0], y[0][1], y[1][0], y[1][1]);  // 11 -7 3 -3
} catch (const dnnl::error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
