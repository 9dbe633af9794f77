#include "layer.hpp"

namespace differential {
namespace {

void inner_product(Trial& trial) {
  const dnnl_prop_kind_t direction = draw_pass(trial);
  const Dims src = trial.shape(2, 5, 600);
  trial.allow(known::empty_axis, count_of({src.begin() + 1, src.end()}) == 0);
  Dims weights = src;
  weights[0] = trial.size(70);
  const Layer layer(trial, direction, {src, weights, {weights[0]}, {src[0], weights[0]}});
  dnnl_inner_product_desc_t desc;
  if (direction == dnnl_backward_data) {
    CALL(inner_product_backward_data_desc_init, &desc, &layer.src, &layer.weights, &layer.dst);
  } else if (direction == dnnl_backward_weights) {
    CALL(inner_product_backward_weights_desc_init, &desc, &layer.src, &layer.weights, &layer.bias, &layer.dst);
  } else {
    CALL(inner_product_forward_desc_init, &desc, direction, &layer.src, &layer.weights, &layer.bias, &layer.dst);
  }
  Takes takes = layer.takes();
  takes.zero_points = false;
  const Attributes attributes(trial, layer.src, layer.dst, takes);
  layer.give(trial);
  trial.run(trial.create(&desc, attributes.get()));
}

void matmul(Trial& trial) {
  const int rank = trial.one_of({2, 2, 2, 3, 3, 4, 6});
  Layer::Shapes shapes;
  for (int axis = 0; axis < rank - 2; ++axis) {
    const int size = trial.integer(1, axis < 2 ? 3 : 2);
    const int broadcasting = trial.integer(0, 4);
    shapes.src.push_back(broadcasting == 1 ? 1 : size);
    shapes.weights.push_back(broadcasting == 2 ? 1 : size);
    shapes.dst.push_back(size);
  }
  const auto draw_size = [&] { return trial.one_in(100) ? 0 : trial.size(rank <= 3 ? 70 : 10); };
  const int rows = draw_size();
  const int depth = draw_size();
  const int columns = draw_size();
  shapes.src.insert(shapes.src.end(), {rows, depth});
  shapes.weights.insert(shapes.weights.end(), {depth, columns});
  shapes.dst.insert(shapes.dst.end(), {rows, columns});
  shapes.bias = masked(shapes.dst, trial.one_in(2) ? 1 << (rank - 1) : trial.mask(rank));
  Layer layer(trial, dnnl_forward_inference, shapes);

  const int rows_bit = 1 << (rank - 2);
  const int open = trial.say("open", trial.one_in(6) ? trial.one_of({rows_bit, 3 * rows_bit}) : 0);
  const auto declared = [&](const char* name, Desc& tensor, bool is_open) {
    if (!is_open) return tensor;
    tensor = trial.row_major(name, shape_of(tensor), tensor.data_type);
    return opened(tensor, open);
  };
  const Desc src = declared("src", layer.src, open != 0);
  const Desc weights = declared("weights", layer.weights, open > rows_bit);
  const Desc dst = declared("dst", layer.dst, open != 0);
  dnnl_matmul_desc_t desc;
  CALL(matmul_desc_init, &desc, &src, &weights, &layer.bias, &dst);
  const Attributes attributes(trial, layer.src, layer.dst, {true, layer.takes().zero_points, true, true});
  layer.give(trial);
  trial.run(trial.create(&desc, attributes.get()));
}

void gemm(Trial& trial) {
  const Type type = trial.one_of({dnnl_f32, dnnl_u8, dnnl_s8});
  trial.say("type", DNNL(dt2str)(type));
  const auto draw_size = [&](const char* name) { return trial.say(name, trial.one_in(40) ? 0 : trial.size(70)); };
  const int m = draw_size("m");
  const int n = draw_size("n");
  const int k = draw_size("k");
  const char transa = trial.say("transa", trial.mostly(trial.one_of({'N', 'n', 'T', 't'}), {'x', 'C'}));
  const char transb = trial.say("transb", trial.mostly(trial.one_of({'N', 'n', 'T', 't'}), {'x', 'C'}));
  const char offsetc = trial.say("offsetc", trial.mostly(trial.one_of({'F', 'C', 'R', 'f', 'c', 'r'}), {'x'}));
  const auto draw_matrix = [&](const char* name, int rows, int columns, char letter, Type element, Values range) {
    if (letter == 'T' || letter == 't') std::swap(rows, columns);
    const int pitch = std::max(columns, 1) + trial.one_of({0, 0, 3});
    Tensor matrix = trial.filled(strided({std::max(rows, 1), pitch}, element), range);
    return std::pair(std::move(matrix), trial.say(name, trial.mostly(pitch, {columns - 1})));
  };
  auto [a, lda] = draw_matrix("lda", m, k, transa, type, {});
  auto [b, ldb] = draw_matrix("ldb", k, n, transb, is_integer(type) ? dnnl_s8 : type, {-4, 4, 2});
  auto [c, ldc] = draw_matrix("ldc", m, n, 'N', is_integer(type) ? dnnl_s32 : type, {-4, 4, 2});
  Tensor co = trial.filled(strided({m + n + 1}, dnnl_s32));
  const float alpha = trial.say("alpha", trial.one_of({1.0F, 1.0F, -2.0F, 0.5F, 0.0F}));
  const float beta = trial.say("beta", trial.one_of({0.0F, 0.0F, 1.0F, 0.5F}));
  const int ao = trial.say("ao", trial.one_of({0, 3}));
  const int bo = trial.say("bo", trial.one_of({0, -2}));
  trial.allow(known::no_terms, k == 0);
  const int rows = trial.say("rows", trial.mostly(m, {-1}));
  if (type == dnnl_f32) {
    CALL(sgemm, transa, transb, rows, n, k, alpha, a.data<float>(), lda, b.data<float>(), ldb, beta, c.data<float>(),
         ldc);
  } else if (type == dnnl_u8) {
    CALL(gemm_u8s8s32, transa, transb, offsetc, rows, n, k, alpha, a.data<uint8_t>(), lda, ao, b.data<int8_t>(), ldb,
         bo, beta, c.data<int32_t>(), ldc, co.data<int32_t>());
  } else {
    CALL(gemm_s8s8s32, transa, transb, offsetc, rows, n, k, alpha, a.data<int8_t>(), lda, ao, b.data<int8_t>(), ldb, bo,
         beta, c.data<int32_t>(), ldc, co.data<int32_t>());
  }
  trial.record(DNNL_ARG_DST, c);
}

const Family families[] = {{"inner_product", 1500, inner_product}, {"matmul", 2000, matmul}, {"gemm", 800, gemm}};

}  // namespace
}  // namespace differential
