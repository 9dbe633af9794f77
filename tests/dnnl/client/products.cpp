// Matrix products and reorders, in every type and with every attribute.

#include "problem.hpp"

// Exported, but in no header.
extern "C" dnnl_status_t dnnl_gemm_bf16bf16f32(char transa, char transb, dnnl_dim_t m, dnnl_dim_t n, dnnl_dim_t k,
                                               float alpha, const uint16_t* a, dnnl_dim_t lda, const uint16_t* b,
                                               dnnl_dim_t ldb, float beta, float* c, dnnl_dim_t ldc);

namespace client {
namespace {

struct Types {
  Type src, weights, bias, dst;
};

Types draw_types() {
  const Type src = one_of({Type::f32, Type::bf16, Type::u8, Type::s8});
  if (!is_integer(src)) return {src, src, one_of({Type::f32, src}), one_of({Type::f32, src})};
  return {src, Type::s8, one_of({Type::f32, Type::s32, Type::s8}),
          one_of({Type::f32, Type::s32, Type::s8, Type::u8, Type::bf16})};
}

/// Row-major or transposed, and at times with a gap after each line.
Desc draw_matrices(const Dims& dims, Type type) {
  const size_t last = dims.size() - 1;
  const size_t inner = one_in(3) ? last - 1 : last;
  const size_t outer = 2 * last - 1 - inner;
  Dims strides(dims.size(), 1);
  strides[outer] = dims[inner] + one_of({0, 0, 0, 3});
  memory::dim stride = strides[outer] * dims[outer];
  for (size_t axis = last - 1; axis-- > 0; stride *= dims[axis]) strides[axis] = stride;
  return {dims, type, strides};
}

/// `desc` with the sizes on these axes, and all strides, left for execution.
Desc opened(const Desc& desc, int axes) {
  Dims dims = desc.dims();
  for (size_t axis = 0; axis < dims.size(); ++axis)
    dims[axis] = (axes >> axis & 1) != 0 ? DNNL_RUNTIME_DIM_VAL : dims[axis];
  return axes == 0 || desc.is_zero() ? desc : Desc(dims, desc.data_type(), Dims(dims.size(), DNNL_RUNTIME_DIM_VAL));
}

void solve_matmul(Problem& problem) {
  const int rank = one_of({2, 2, 2, 3, 3, 4, 5, 12});
  const int rows_bit = 1 << (rank - 2);
  const int columns_bit = 1 << (rank - 1);
  const int open = one_of({0, 0, 0, 0, rows_bit, 2 * columns_bit - 1});
  const bool all_open = open > rows_bit;
  Dims a, b, c, shift;
  for (int axis = 0; axis < rank - 2; ++axis) {
    c.push_back(draw(1, axis < 3 ? 3 : 1));
    const int broadcasting = all_open ? 0 : draw(0, 3);
    a.push_back(broadcasting == 1 ? 1 : c.back());
    b.push_back(broadcasting == 2 ? 1 : c.back());
  }
  const memory::dim m = draw(1, rank == 2 ? 30 : 7), n = draw(1, rank <= 3 ? 80 : 9), k = draw(1, 70);
  a.insert(a.end(), {m, k});
  b.insert(b.end(), {k, n});
  c.insert(c.end(), {m, n});
  for (int axis = 0; axis < rank; ++axis) shift.push_back(axis == rank - 1 || (open == 0 && one_in(6)) ? c[axis] : 1);

  const Types types = draw_types();
  const Desc src = draw_matrices(a, types.src);
  const Desc weights = !all_open && one_in(3) ? Desc(b, types.weights, Tag::any) : draw_matrices(b, types.weights);
  const Desc bias = one_in(2) ? Desc(shift, types.bias, Dims()) : Desc();
  // oneDNN misplaces a binary post-op's operand if dst has gaps.
  const bool has_post_ops = open == 0 && !one_in(4);
  const Desc dst = has_post_ops ? Desc(c, types.dst, Dims()) : draw_matrices(c, types.dst);
  problem << src << weights << bias << dst << "open" << open;

  if (one_in(2)) {
    const int mask = one_of({0, columns_bit, rank > 3 ? 1 << 2 : columns_bit});
    problem.draw_scales(mask, mask == 0 ? 1 : n, all_open || one_in(2));
  }
  for (const int arg : {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}) {
    if (!is_integer(types.src) || !one_in(3)) continue;
    const bool varies = arg != DNNL_ARG_WEIGHTS && one_in(3);
    problem.draw_zero_points(arg, varies ? 1 << 1 : 0, !varies ? 1 : arg == DNNL_ARG_SRC ? k : n, varies || one_in(2));
  }
  if (has_post_ops) problem.draw_post_ops(c, types.dst);
  if (!has_post_ops && one_in(2)) problem.draw_sum(types.dst);

  const matmul::desc desc(opened(src, open), opened(weights, all_open ? open : 0),
                          opened(bias, all_open ? open - rows_bit : 0), opened(dst, open));
  problem.run(matmul::primitive_desc(desc, problem.attr(), cpu),
              {{DNNL_ARG_SRC, src}, {DNNL_ARG_WEIGHTS, weights}, {DNNL_ARG_BIAS, bias}, {DNNL_ARG_DST, dst}});
}

void solve_inner_product(Problem& problem) {
  const bool image = one_in(3);
  const Dims src_dims =
      image ? Dims{draw(1, 9), one_of({3, 4, 16, 18}), draw(1, 3), draw(1, 4)} : Dims{draw(1, 20), draw(1, 100)};
  Dims weights_dims = src_dims;
  const memory::dim outputs = weights_dims[0] = draw(1, 100);
  const Types types = draw_types();
  const Tag tag = image ? one_of({Tag::abcd, Tag::acdb, Tag::aBcd8b}) : Tag::ab;
  const Desc src(src_dims, types.src, one_of({Tag::any, tag, tag}));
  const Desc weights(weights_dims, types.weights, one_of({Tag::any, tag}));
  const Desc bias = one_in(3) ? Desc() : Desc({outputs}, types.bias, Tag::a);
  const Desc dst({src_dims[0], outputs}, types.dst, Tag::ab);
  problem << src << weights << bias << dst;

  const bool by_output = one_in(2);
  if (is_integer(types.src) && !one_in(4)) problem.draw_scales(by_output ? 1 << 1 : 0, by_output ? outputs : 1, false);
  problem.draw_post_ops(dst.dims(), types.dst);
  const inner_product_forward::desc desc(prop_kind::forward_inference, src, weights, bias, dst);
  problem.run(inner_product_forward::primitive_desc(desc, problem.attr(), cpu),
              {{DNNL_ARG_SRC, src}, {DNNL_ARG_WEIGHTS, weights}, {DNNL_ARG_BIAS, bias}, {DNNL_ARG_DST, dst}});
}

void solve_reorder(Problem& problem) {
  const int rank = draw(2, 4);
  const Dims dims = draw_dims(rank, rank == 2 ? 40 : 10);
  const auto draw_desc = [&] {
    const Type type = one_of({Type::f32, Type::bf16, Type::s32, Type::s8, Type::u8});
    return one_in(2) ? Desc(dims, type, Dims()) : Desc(dims, type, draw_tag(rank));
  };
  const Desc src = draw_desc();
  const Desc dst = draw_desc();
  problem << src << dst;

  const int mask = one_of({0, 1, 2, 3});
  if (!one_in(4))
    problem.draw_scales(mask, ((mask & 1) != 0 ? dims[0] : 1) * ((mask & 2) != 0 ? dims[1] : 1), one_in(3));
  if (is_integer(src.data_type()) && one_in(3)) problem.draw_zero_points(DNNL_ARG_SRC, 0, 1, one_in(2));
  if (is_integer(dst.data_type()) && one_in(3)) problem.draw_zero_points(DNNL_ARG_DST, 0, 1, one_in(2));
  if (one_in(3)) problem.draw_sum(Type::f32);
  problem.run(reorder::primitive_desc(cpu, src, cpu, dst, problem.attr()), {{DNNL_ARG_SRC, src}, {DNNL_ARG_DST, dst}});
}

template <class T>
T* data_of(const memory& values) {
  return static_cast<T*>(values.get_data_handle());
}

void solve_gemm(Problem& problem) {
  const Type type = one_of({Type::f32, Type::bf16, Type::u8, Type::s8});
  const bool integers = is_integer(type);
  const char transa = one_of({'N', 'n', 'T', 't'}), transb = one_of({'N', 'T'}), offsetc = one_of({'F', 'C', 'R', 'r'});
  const memory::dim m = draw(1, 30), n = draw(1, 40), k = draw(1, 70);
  const bool a_as_is = transa == 'N' || transa == 'n';
  const memory::dim lda = (a_as_is ? k : m) + draw(0, 2), ldb = (transb == 'N' ? n : k) + draw(0, 2),
                    ldc = n + draw(0, 2);
  const float alpha = one_of({1.0F, 1.0F, -2.0F}), beta = one_of({0.0F, 1.0F, 2.0F});
  const auto ao = static_cast<int8_t>(one_of({0, 3})), bo = static_cast<int8_t>(one_of({0, -2}));
  problem << dnnl_dt2str(memory::convert_to_c(type)) << transa << transb << offsetc << m << n << k << alpha << beta
          << +ao << +bo;

  const memory a = random_memory({{a_as_is ? m : k, lda}, type, Tag::ab});
  const memory b = random_memory({{transb == 'N' ? k : n, ldb}, integers ? Type::s8 : type, Tag::ab}, 2);
  const memory c = random_memory({{m, ldc}, integers ? Type::s32 : Type::f32, Tag::ab});
  const memory co = random_memory({{m + n}, Type::s32, Tag::a});
  const status result =
      type == Type::f32 ? sgemm(transa, transb, m, n, k, alpha, data_of<float>(a), lda, data_of<float>(b), ldb, beta,
                                data_of<float>(c), ldc)
      : type == Type::u8
          ? gemm_u8s8s32(transa, transb, offsetc, m, n, k, alpha, data_of<uint8_t>(a), lda, ao, data_of<int8_t>(b), ldb,
                         bo, beta, data_of<int32_t>(c), ldc, data_of<int32_t>(co))
      : type == Type::s8
          ? gemm_s8s8s32(transa, transb, offsetc, m, n, k, alpha, data_of<int8_t>(a), lda, ao, data_of<int8_t>(b), ldb,
                         bo, beta, data_of<int32_t>(c), ldc, data_of<int32_t>(co))
          : static_cast<status>(dnnl_gemm_bf16bf16f32(transa, transb, m, n, k, alpha, data_of<uint16_t>(a), lda,
                                                      data_of<uint16_t>(b), ldb, beta, data_of<float>(c), ldc));
  error::wrap_c_api(static_cast<dnnl_status_t>(result), "gemm failed");
  problem.show(c);
}

}  // namespace

void show_products() {
  Problem::show_each("matmul", 1200, solve_matmul);
  Problem::show_each("inner_product", 400, solve_inner_product);
  Problem::show_each("reorder", 400, solve_reorder);
  Problem::show_each("gemm", 200, solve_gemm);
}

}  // namespace client
