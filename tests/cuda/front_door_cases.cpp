// oneDNN's and MIOpen's APIs under TENON_DEVICE=cuda.

#include <miopen/miopen.h>

#include <dnnl.hpp>
#include <memory>

#include "cuda/cases.hpp"
#include "reference/convert.hpp"
#include "reference/inner_product.hpp"
#include "reference/matmul.hpp"
#include "reference/prelu.hpp"

namespace tenon::test {
namespace {

using dnnl::memory;
using Tag = memory::format_tag;

/// A oneDNN client of the GPU engine.
struct Onednn {
  static memory::desc describe(const Dims& shape, Tag tag, memory::data_type type = memory::data_type::f32) {
    return {{shape.begin(), shape.end()}, type, tag};
  }

  memory on_gpu(const Array& values, const memory::desc& desc) {
    std::vector<float> floats(values.values.begin(), values.values.end());
    const memory host({desc.dims(), memory::data_type::f32, memory::dims()}, cpu, floats.data());
    memory device(desc, gpu);
    dnnl::reorder(host, device).execute(stream, host, device);
    stream.wait();
    return device;
  }

  Array on_host(const memory& device) {
    const memory::dims dims = device.get_desc().dims();
    const memory host({dims, memory::data_type::f32, memory::dims()}, cpu);
    dnnl::reorder(device, host).execute(stream, device, host);
    stream.wait();
    return download(ConstView(host.map_data<float>(), Dims(dims.begin(), dims.end())));
  }

  dnnl::engine cpu{dnnl::engine::kind::cpu, 0};
  dnnl::engine gpu{dnnl::engine::kind::gpu, 0};
  dnnl::stream stream{gpu};
};

void onednn_runs_a_layer(Draw& draw) {
  Onednn client;
  const bool narrow = draw.flag();
  const auto type = narrow ? memory::data_type::bf16 : memory::data_type::f32;
  const auto rounded = [&](const Array& values) { return reference::rounded(values, narrow ? Type::bf16 : Type::f32); };
  const auto tag = [&] { return draw.one_of({Tag::any, Tag::nchw, Tag::nhwc, Tag::nChw8c}); };
  const Array x = random_integers({draw.integer(1, 9), 11, 2, 3}, -3, 3, draw.seed());
  const Array alpha = random_integers({1, 11, 1, 1}, -2, 2, 1);
  const Array w = random_integers({7, 11, 2, 3}, -3, 3, 2);
  const Array b = random_integers({7}, -3, 3, 3);
  constexpr auto training = dnnl::prop_kind::forward_training;

  const memory::desc slopes = Onednn::describe(alpha.shape, Tag::nchw);
  const dnnl::prelu_forward::primitive_desc activation({training, Onednn::describe(x.shape, tag(), type), slopes},
                                                       client.gpu);
  const memory::desc data = activation.src_desc();
  const dnnl::prelu_backward::primitive_desc gradient({data, slopes, data, slopes}, client.gpu, activation);
  const dnnl::inner_product_forward::primitive_desc layer(
      {training, data, Onednn::describe(w.shape, tag(), type), Onednn::describe({7}, Tag::a),
       Onednn::describe({x.shape[0], 7}, Tag::any, type)},
      client.gpu);

  const memory src = client.on_gpu(x, data), weights = client.on_gpu(alpha, slopes);
  const memory hidden(data, client.gpu), dst(layer.dst_desc(), client.gpu), diff_src(data, client.gpu),
      diff_slopes(slopes, client.gpu);
  const memory layer_weights = client.on_gpu(w, layer.weights_desc()), bias = client.on_gpu(b, layer.bias_desc());
  dnnl::prelu_forward(activation)
      .execute(client.stream, {{DNNL_ARG_SRC, src}, {DNNL_ARG_WEIGHTS, weights}, {DNNL_ARG_DST, hidden}});
  dnnl::inner_product_forward(layer).execute(
      client.stream,
      {{DNNL_ARG_SRC, hidden}, {DNNL_ARG_WEIGHTS, layer_weights}, {DNNL_ARG_BIAS, bias}, {DNNL_ARG_DST, dst}});
  dnnl::prelu_backward(gradient).execute(client.stream, {{DNNL_ARG_SRC, src},
                                                         {DNNL_ARG_WEIGHTS, weights},
                                                         {DNNL_ARG_DIFF_DST, hidden},
                                                         {DNNL_ARG_DIFF_SRC, diff_src},
                                                         {DNNL_ARG_DIFF_WEIGHTS, diff_slopes}});

  const Array h = reference::prelu(x, alpha);
  require_close("dst", client.on_host(dst), rounded(reference::inner_product(h, w, b)));
  require_close("diff_src", client.on_host(diff_src), reference::prelu_backward(x, alpha, h).dx);
  require_close("diff_weights", client.on_host(diff_slopes), reference::prelu_backward(x, alpha, h).dalpha);
}

void onednn_multiplies_matrices(Draw& draw) {
  Onednn client;
  const auto type = draw.one_of({memory::data_type::f32, memory::data_type::bf16, memory::data_type::f16});
  const Array a = random_integers({3, draw.integer(1, 20), 9}, -3, 3, draw.seed());
  const Array b = random_integers({draw.flag() ? 1 : 3, 9, 70}, -3, 3, 1);
  const Array old = random_integers({3, a.shape[1], 70}, -3, 3, 2);
  dnnl::post_ops steps;
  steps.append_sum(2);
  dnnl::primitive_attr attr;
  attr.set_output_scales(0, {0.5F});
  attr.set_post_ops(steps);
  const dnnl::matmul::desc desc(Onednn::describe({3, DNNL_RUNTIME_DIM_VAL, 9}, Tag::abc, type),
                                Onednn::describe(b.shape, draw.one_of({Tag::any, Tag::acb}), type),
                                Onednn::describe({3, DNNL_RUNTIME_DIM_VAL, 70}, Tag::abc, type));
  const dnnl::matmul::primitive_desc pd(desc, attr, client.gpu);
  const memory src = client.on_gpu(a, Onednn::describe(a.shape, Tag::abc, type)),
               weights = client.on_gpu(b, pd.weights_desc());
  const memory dst = client.on_gpu(old, Onednn::describe(old.shape, Tag::abc, type));
  dnnl::matmul(pd).execute(client.stream, {{DNNL_ARG_SRC, src}, {DNNL_ARG_WEIGHTS, weights}, {DNNL_ARG_DST, dst}});

  Array expected = reference::matmul(a, b);
  for_each_index(old.shape, [&](const Dims& index) { expected[index] = expected[index] / 2 + 2 * old[index]; });
  require_close("dst", client.on_host(dst), expected);

  steps.append_eltwise(1, dnnl::algorithm::eltwise_relu, 0, 0);
  attr.set_post_ops(steps);
  expect(!dnnl::matmul::primitive_desc(desc, attr, client.gpu, true), "no activation on a GPU");
}

void onednn_maps_gpu_memory(Draw& /*draw*/) {
  Onednn client;
  expect(dnnl::engine::get_count(dnnl::engine::kind::gpu) == static_cast<size_t>(cuda_device_count()),
         "one engine a GPU");
  expect(client.gpu.get_kind() == dnnl::engine::kind::gpu, "the engine's kind");
  const memory tensor = client.on_gpu({{1, 3, 1}, {1, 2, 3}}, Onednn::describe({1, 3, 1}, Tag::nCw8c));
  auto* mapped = tensor.map_data<float>();
  expect(mapped != tensor.get_data_handle() && mapped[2] == 3 && mapped[7] == 0, "a host copy, with zero padding");
  mapped[0] = 7;
  tensor.unmap_data(mapped);
  require_close("after unmapping", client.on_host(tensor), {{1, 3, 1}, {7, 2, 3}});
  expect(dnnl_memory_unmap_data(tensor.get(), mapped) == dnnl_invalid_arguments, "a second unmapping is refused");
}

void onednn_refuses_the_wrong_engine(Draw& /*draw*/) {
  Onednn client;
  const memory::desc desc = Onednn::describe({4}, Tag::a);
  const dnnl::reorder on_gpu(dnnl::reorder::primitive_desc(client.gpu, desc, client.gpu, desc));
  const memory host(desc, client.cpu), device(desc, client.gpu);
  const dnnl_exec_arg_t arguments[] = {{DNNL_ARG_FROM, host.get()}, {DNNL_ARG_TO, device.get()}};
  for (const auto& [stream, words] :
       {std::pair(client.stream, "src: it is on cpu"), {dnnl::stream(client.cpu), "stream: it is on cpu"}}) {
    expect(dnnl_primitive_execute(on_gpu.get(), stream.get(), 2, arguments) == dnnl_invalid_arguments, words);
    expect(std::string_view(tenon_last_error()).find(words) != std::string_view::npos, words);
  }
  const memory::desc bytes = Onednn::describe({4}, Tag::a, memory::data_type::s8);
  expect(!dnnl::prelu_forward::primitive_desc({dnnl::prop_kind::forward, bytes, bytes}, client.gpu, true),
         "no s8 PReLU on a GPU");
}

void expect_miopen(miopenStatus_t status) { expect(status == miopenStatusSuccess, tenon_last_error()); }

std::shared_ptr<miopenTensorDescriptor> describe(const Tensor& tensor) {
  miopenTensorDescriptor_t descriptor = nullptr;
  expect_miopen(miopenCreateTensorDescriptor(&descriptor));
  const std::vector<int> lengths(tensor.shape().begin(), tensor.shape().end());
  const miopenDataType_t type = tensor.type() == Type::i32 ? miopenInt32 : miopenHalf;
  expect_miopen(miopenSetTensorDescriptor(descriptor, type, tensor.shape().size(), lengths.data(), nullptr));
  return {descriptor, miopenDestroyTensorDescriptor};
}

void miopen_runs_on_the_handles_stream(Draw& /*draw*/) {
  const LoneStream stream;
  miopenHandle_t handle = nullptr;
  expect_miopen(miopenCreateWithStream(&handle, reinterpret_cast<miopenAcceleratorQueue_t>(stream.get())));
  const std::shared_ptr<miopenHandle> owner(handle, miopenDestroy);

  const Tensor dy = upload({{3, 2}, {1, -2, 3, -4, 5, -6}}, Type::f16);
  const Tensor index = upload({{4}, {2, 0, 2, 7}}, Type::i32);
  Tensor dx = upload({{3, 2}, 0.0}, Type::f16);
  Tensor error = upload({{1}, 0.0}, Type::i32);
  const auto rows = describe(dy), indices = describe(index), flags = describe(error);
  miopenTensorDescriptor_t index_descriptor = indices.get();
  const void* index_data = index.view().data();
  const int32_t axis = 0;
  for (void* reported : {error.view().data(), static_cast<void*>(nullptr)}) {
    expect_miopen(miopenGetitemBackward(handle, nullptr, 0, rows.get(), dy.view().data(), 1, &index_descriptor,
                                        &index_data, rows.get(), dx.view().data(), flags.get(), reported, 1, &axis, 0,
                                        nullptr, 0));
  }
  require_close("dx", download(dx, stream.context()), {{3, 2}, {6, -8, 0, 0, 12, -16}});
  require_close("error", download(error, stream.context()), {{1}, -1.0});

  const Tensor weight = upload({{2}, 0.5}, Type::f16);
  Tensor diff_weight(Type::f16, {2}, Device::cuda());
  const auto slopes = describe(weight);
  expect_miopen(miopenEnableProfiling(handle, true));
  expect_miopen(miopenPReLUBackward(handle, nullptr, 0, rows.get(), dy.view().data(), slopes.get(),
                                    weight.view().data(), rows.get(), dy.view().data(), rows.get(), dx.view().data(),
                                    slopes.get(), diff_weight.view().data()));
  // Profiling has waited for the stream.
  require_close("dinput", download(dx), {{3, 2}, {1, -1, 3, -2, 5, -3}});
  require_close("dweight", download(diff_weight), {{2}, {0, 56}});
}

void miopen_says_what_has_no_driver(Draw& /*draw*/) {
  miopenHandle_t handle = nullptr;
  expect_miopen(miopenCreate(&handle));
  const std::shared_ptr<miopenHandle> owner(handle, miopenDestroy);
  Tensor tensor = upload({{1, 2, 1, 1}, 3.0}, Type::f16);
  const auto described = describe(tensor);
  miopenTensorDescriptor_t desc = described.get();
  void* const data = tensor.view().data();
  const float one = 1, zero = 0;
  const auto expect_refusal = [](miopenStatus_t status) {
    expect(status == miopenStatusNotImplemented &&
               std::string_view(tenon_last_error()).find("no driver") != std::string_view::npos,
           tenon_last_error());
  };
  expect_refusal(miopenSoftmaxForward(handle, &one, desc, data, &zero, desc, data));
  expect_refusal(miopenOpTensor(handle, miopenTensorOpAdd, &one, desc, data, &one, desc, data, &zero, desc, data));
  expect_refusal(miopenLayerNormForward(handle, MIOPEN_ELEMENTWISE_AFFINE, desc, data, nullptr, nullptr, nullptr,
                                        nullptr, 0, 1, desc, data, nullptr, nullptr, nullptr, nullptr));
  expect_refusal(miopenTransformersAdamW(handle, desc, data, desc, data, desc, data, desc, data, nullptr, nullptr, 1, 0,
                                         0, 0, 0, 0, false, nullptr, nullptr, desc, data));
  require_close("the tensor", download(tensor), {tensor.shape(), 3.0});

  const Float16 two = {0x4000};
  expect_miopen(miopenSetTensor(handle, desc, data, &two));
  require_close("the tensor", download(tensor), {tensor.shape(), 2.0});
}

}  // namespace

std::vector<Case> front_door_cases() {
  return {
      {"oneDNN runs a layer", onednn_runs_a_layer, 30},
      {"oneDNN multiplies matrices", onednn_multiplies_matrices, 20},
      {"oneDNN maps GPU memory", onednn_maps_gpu_memory},
      {"oneDNN refuses the wrong engine", onednn_refuses_the_wrong_engine},
      {"MIOpen runs on the handle's stream", miopen_runs_on_the_handles_stream},
      {"MIOpen says what has no driver", miopen_says_what_has_no_driver},
  };
}

}  // namespace tenon::test
