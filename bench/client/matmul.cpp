#include <numeric>

#include "workload.hpp"

namespace bench {
namespace {

using Type = memory::data_type;

/// DIMS[:t|:any|:STRIDES]
struct Operand {
  explicit Operand(const std::string& text) : dims(parse_dims(text.substr(0, text.find(':')))) {
    if (text.find(':') != std::string::npos) layout = text.substr(text.find(':') + 1);
  }

  int64_t rows() const { return dims.end()[-2]; }
  int64_t columns() const { return dims.back(); }

  memory::desc describe(Type type) const {
    if (layout == "any") return {dims, type, memory::format_tag::any};
    if (!layout.empty() && layout != "t") return {dims, type, parse_dims(layout, ',')};
    memory::dims strides(dims.size());
    std::exclusive_scan(dims.rbegin(), dims.rend(), strides.rbegin(), int64_t{1}, std::multiplies());
    if (layout == "t") {
      strides.end()[-2] = 1;
      strides.back() = rows();
    }
    return {dims, type, strides};
  }

  /// Where the row-major matrix starts that matrix `index` of `result` reads.
  int64_t start(const Operand& result, int64_t index) const {
    int64_t offset = 0;
    int64_t stride = rows() * columns();
    for (std::size_t axis = dims.size() - 2; axis-- > 0; index /= result.dims[axis]) {
      offset += index % dims[axis] * stride;
      stride *= dims[axis];
    }
    return offset;
  }

  memory::dims dims;
  std::string layout;
};

Operand result_of(Operand a, const Operand& b) {
  for (std::size_t axis = 0; axis + 2 < a.dims.size(); ++axis) a.dims[axis] = std::max(a.dims[axis], b.dims.at(axis));
  a.dims.back() = b.columns();
  a.layout.clear();
  return a;
}

Operation create(Type type, const Operand& a, const Operand& b) {
  const memory::desc src = a.describe(type);
  const memory::desc weights = b.describe(is_int8(type) ? Type::s8 : type);
  const memory::desc dst = result_of(a, b).describe(is_int8(type) ? Type::f32 : type);
#if DNNL_VERSION_MAJOR == 2
  return instantiate<dnnl::matmul>({{src, weights, dst}, engine()});
#else
  return instantiate<dnnl::matmul>({engine(), src, weights, dst});
#endif
}

}  // namespace

// matmul TYPE A B
Workload matmul(const Words& words) {
  const Type type = parse_type(words.at(1));
  const Operand a(words.at(2));
  const Operand b(words.at(3));
  const Operand c = result_of(a, b);
  const int64_t depth = a.columns();

  const auto create_with = [=](int64_t extra) {
    Operand taller = a;
    taller.dims.end()[-2] += extra;
    return create(type, taller, b);
  };
  const auto expected = [=](const Values& in, int /*argument*/, int64_t position) {
    const int64_t index = position / (c.rows() * c.columns());
    const float* row = &in.at(DNNL_ARG_SRC)[a.start(c, index) + position / c.columns() % c.rows() * depth];
    const float* column = &in.at(DNNL_ARG_WEIGHTS)[b.start(c, index) + position % c.columns()];
    double sum = 0;
    for (int64_t k = 0; k < depth; ++k) sum += double{row[k]} * column[k * c.columns()];
    return sum;
  };
  const int64_t multiply_adds = std::reduce(c.dims.begin(), c.dims.end(), depth, std::multiplies());
  return {create_with, {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS},   {DNNL_ARG_DST},
          expected,    static_cast<double>(multiply_adds), type};
}

}  // namespace bench
