// The families with weights or a sliding window.

#include <algorithm>

#include "fuzz/dnnl/trial.hpp"

namespace tenon::fuzz {
namespace {

struct ProductTypes {
  DataType src, weights, bias, dst;
};

ProductTypes product_types(Draw& draw) {
  if (draw.one_in(3)) return {draw.one_of({dnnl_u8, dnnl_s8}), dnnl_s8, draw.any_type(), draw.any_type()};
  const DataType type = draw.float_type();
  return {type, draw.rarely() ? draw.any_type() : type, draw.one_of({type, dnnl_f32}), draw.one_of({type, dnnl_f32})};
}

Shape joined(Shape front, const Shape& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

/// A window over 1 to 3 spatial axes, and the sizes before and after it.
struct Window {
  Window(Draw& draw, bool dilated) : input(draw.shape(1, 3, 150)) {
    const int common = draw.one_of({0, 0, 1, 3});  // These have kernels of their own.
    for (const int64_t size : input) {
      kernel.push_back(common != 0 ? common : draw.size(5));
      strides.push_back(draw.one_in(2) ? 1 : draw.size(4));
      gaps.push_back(dilated && draw.one_in(2) ? draw.size(3) : 0);
      const auto pad = [&] { return draw.rarely(40) ? draw.extreme() : draw.one_of({0, 0, 0, 1, 1, 2, 4, -1}); };
      before.push_back(pad());
      const __int128 reach = (__int128{kernel.back()} - 1) * (__int128{gaps.back()} + 1) + 1;
      after.push_back(static_cast<int64_t>(std::max<__int128>(pad(), reach - size - before.back())));
      const __int128 room = __int128{size} + before.back() + after.back() - reach;
      output.push_back(static_cast<int64_t>(room / std::max<int64_t>(strides.back(), 1) + 1));
    }
    // A spoilt tensor can have more axes than the window, and the lists are declared with room for all.
    for (Shape* list : {&strides, &gaps, &before, &after}) list->resize(DNNL_MAX_NDIMS);
  }

  Shape input, output, kernel, strides, gaps, before, after;
};

}  // namespace

void try_convolution(Trial& trial) {
  const bool transposed = trial.one_in(3);
  const Window w(trial, trial.one_in(3));
  const int64_t batch = trial.size(3);
  const int64_t groups = trial.one_in(3) ? trial.size(33) : 1;
  const int most = groups == 1 ? 65 : trial.one_of({1, 5});
  const int64_t inputs = trial.size(most);
  const int64_t outputs = trial.size(most);
  const auto image = [&](int64_t channels, const Shape& sizes, DataType type) {
    return trial.tensor(joined({batch, static_cast<int64_t>(__int128{groups} * channels)}, sizes), type);
  };
  const ProductTypes types = product_types(trial);
  const Shape filters = groups != 1 || trial.one_in(8) ? Shape{groups, outputs, inputs} : Shape{outputs, inputs};
  const Desc* src = image(inputs, transposed ? w.output : w.input, types.src);
  const Desc* dst = image(outputs, transposed ? w.input : w.output, types.dst);
  const Desc* weights = trial.tensor(joined(filters, w.kernel), types.weights);
  const Desc* bias =
      trial.one_in(2) ? nullptr : trial.tensor({static_cast<int64_t>(__int128{groups} * outputs)}, types.bias);
  const dnnl_alg_kind_t algorithm = trial.algorithm(transposed ? "deconvolution" : "convolution");

  const auto run = [&](auto convolution, auto deconvolution, auto... first) {
    trial.run(transposed ? deconvolution : convolution, first..., dst, w.strides.data(), w.gaps.data(), w.before.data(),
              trial.rarely() ? nullptr : w.after.data());
  };
  if (!trial.one_in(types.weights == dnnl_s8 ? 6 : 2)) {
    return run(dnnl_dilated_convolution_forward_desc_init, dnnl_dilated_deconvolution_forward_desc_init,
               trial.forward(), algorithm, src, weights, bias);
  }
  run(dnnl_dilated_convolution_backward_data_desc_init, dnnl_dilated_deconvolution_backward_data_desc_init, algorithm,
      src, weights);
  run(dnnl_dilated_convolution_backward_weights_desc_init, dnnl_dilated_deconvolution_backward_weights_desc_init,
      algorithm, src, weights, bias);
}

void try_pooling(Trial& trial) {
  const bool dilated = trial.one_in(2);
  const Window w(trial, dilated);
  const Shape planes = {trial.size(3), trial.size(65)};
  const DataType type = trial.one_in(4) ? trial.any_type() : trial.float_type();
  const Desc* src = trial.tensor(joined(planes, w.input), type);
  const Desc* dst = trial.tensor(joined(planes, w.output), trial.one_in(8) ? trial.any_type() : type);
  const dnnl_alg_kind_t algorithm = trial.algorithm("pooling");
  Shape kernel = w.kernel;
  kernel.resize(DNNL_MAX_NDIMS);

  const auto run = [&](auto first_version, auto second_version, auto... direction) {
    if (dilated) {
      return trial.run(second_version, direction..., algorithm, src, dst, w.strides.data(), kernel.data(),
                       w.gaps.data(), w.before.data(), w.after.data());
    }
    trial.run(first_version, direction..., algorithm, src, dst, w.strides.data(), kernel.data(), w.before.data(),
              w.after.data());
  };
  run(dnnl_pooling_forward_desc_init, dnnl_pooling_v2_forward_desc_init, trial.forward());
  if (trial.one_in(2)) run(dnnl_pooling_backward_desc_init, dnnl_pooling_v2_backward_desc_init);
}

void try_resampling(Trial& trial) {
  const Shape planes = {trial.size(3), trial.size(65)};
  const Shape input = trial.shape(1, 3, 100);
  const auto rank = static_cast<int>(input.size());
  const DataType type = trial.one_in(4) ? trial.any_type() : trial.float_type();
  const Desc* src = trial.tensor(joined(planes, input), type);
  const Desc* dst = trial.one_in(4) ? nullptr : trial.tensor(joined(planes, trial.shape(rank, rank, 100)), type);
  const std::vector<float> factors(DNNL_MAX_NDIMS, trial.real(2));
  const dnnl_alg_kind_t algorithm = trial.algorithm("resampling");
  trial.run(dnnl_resampling_forward_desc_init, trial.forward(), algorithm, factors.data(), src, dst);
  if (trial.one_in(2)) trial.run(dnnl_resampling_backward_desc_init, algorithm, factors.data(), src, dst);
}

void try_inner_product(Trial& trial) {
  const int64_t batch = trial.size(40);
  const int64_t outputs = trial.size(130);
  const Shape inputs = trial.shape(1, trial.one_of({1, 4}), 300);
  const ProductTypes types = product_types(trial);
  const Desc* src = trial.tensor(joined({batch}, inputs), types.src);
  const Desc* weights = trial.tensor(joined({outputs}, inputs), types.weights);
  const Desc* bias = trial.one_in(2) ? nullptr : trial.tensor({outputs}, types.bias);
  const Desc* dst = trial.tensor({batch, outputs}, types.dst);
  if (types.weights == dnnl_s8 || trial.one_in(2))
    return trial.run(dnnl_inner_product_forward_desc_init, trial.forward(), src, weights, bias, dst);
  trial.run(dnnl_inner_product_backward_data_desc_init, src, weights, dst);
  trial.run(dnnl_inner_product_backward_weights_desc_init, src, weights, bias, dst);
}

void try_matmul(Trial& trial) {
  const Shape batch = trial.shape(0, trial.one_of({0, 1, 2, 10}), 8);
  const int64_t rows = trial.size(70);
  const int64_t columns = trial.size(130);
  const int64_t depth = trial.size(130);
  const ProductTypes types = product_types(trial);
  const int open = trial.one_in(5) ? trial.byte() : 0;  // The axes, from the last, whose sizes come at execution.
  const auto tensor = [&](int arg, Shape shape, DataType type) {
    if (open == 0) return trial.tensor(shape, type);
    trial.extras[arg] = Draw::dense(shape, type);
    if (trial.one_in(16)) trial.extras[arg] = Draw::dense(trial.broadcast(shape), type);
    for (std::size_t i = 0; i < shape.size(); ++i) {
      if ((open >> i & 1) != 0) shape.rbegin()[i] = DNNL_RUNTIME_DIM_VAL;
    }
    return trial.laid_out(shape, type);
  };
  const Shape result = joined(batch, {rows, columns});
  const Desc* src = tensor(DNNL_ARG_SRC, joined(batch, {rows, depth}), types.src);
  const Desc* weights = tensor(DNNL_ARG_WEIGHTS, joined(trial.broadcast(batch), {depth, columns}), types.weights);
  const Desc* bias = trial.one_in(2) ? nullptr : tensor(DNNL_ARG_BIAS, trial.broadcast(result), types.bias);
  trial.run(dnnl_matmul_desc_init, src, weights, bias, tensor(DNNL_ARG_DST, result, types.dst));
}

}  // namespace tenon::fuzz
