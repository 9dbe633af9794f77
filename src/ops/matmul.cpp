#include "tenon/detail/matmul.hpp"

#include "core/epilogue.hpp"
#include "core/loop_plan.hpp"
#include "ops/product.hpp"
#include "tenon/detail/fail.hpp"

namespace tenon {
namespace {

using detail::require;

constexpr const char* who = "matmul";
constexpr FactorNames a_names = {"a", "a_quantization.scale", "a_quantization.zero_point"};
constexpr FactorNames b_names = {"b", "b_quantization.scale", "b_quantization.zero_point"};
constexpr FactorNames c_names = {"c", "c_quantization.scale", "c_quantization.zero_point"};

/// The size of the axis that stands `place` from the end, where the last is 1.
int64_t from_end(const Dims& shape, int place) { return place <= shape.size() ? shape[shape.size() - place] : 1; }

void check_factors(const Dims& a, const Dims& b) {
  require(a.size() >= 2 && b.size() >= 2, who, "a is ", a, " and b is ", b, "; each must have a rank of at least 2");
  require(from_end(a, 1) == from_end(b, 2), who, "a is ", a, " but b is ", b, "; their depths (", from_end(a, 1), ", ",
          from_end(b, 2), ") must match");
  for (int place = 3; place <= min(a.size(), b.size()); ++place) {
    const int64_t one = from_end(a, place);
    const int64_t other = from_end(b, place);
    require(one == other || one == 1 || other == 1, who, "a is ", a, " but b is ", b, "; their batch sizes (", one,
            ", ", other, ") must match, or one must be 1");
  }
}

/// The size of one axis of the product of checked factors.
int64_t result_size(const Dims& a, const Dims& b, int place) {
  return place == 1 || (place > 2 && from_end(a, place) == 1) ? from_end(b, place) : from_end(a, place);
}

/// The arguments of a matmul, checked but for their memory.
class CheckedMatmul {
 public:
  CheckedMatmul(const Layout& a, Type b_type, const Dims& b, const Layout& c, const MatmulOptions& options,
                Device device)
      : options_(options),
        a_(who, a_names, options.a_quantization, a.type(), a.shape(), device),
        b_(who, b_names, options.b_quantization, b_type, b, device),
        c_(who, c_names, options.c_quantization, c.type(), c.shape(), device) {
    check_shapes(a.shape(), b, c.shape());
    check_factor_types(who, "a", a.type(), "b", b_type, device);
    check_result_type(who, "c", c.type(), device);
    if (options.bias) check_result_type(who, "bias", options.bias->type(), device);
    check_quantization(a.rank(), b.size(), c.rank());
    if (!options.epilogue.empty()) check_epilogue(who, options.epilogue, "c", c, device);
  }

  void run(const ConstView& a, const ConstView& b, const View& c, bool packed) const {
    const Argument arguments[] = {{"a", a, Argument::input},  {"b", b, Argument::input},
                                  {"c", c, Argument::output}, {"bias", options_.bias, Argument::input},
                                  a_.scale_argument(),        a_.zero_point_argument(),
                                  b_.scale_argument(),        b_.zero_point_argument(),
                                  c_.scale_argument(),        c_.zero_point_argument()};
    const Call call(who, options_.context, arguments, options_.epilogue);
    if (c.count() == 0) return;
    if (call.profiled()) call.count_product(c.count(), from_end(a.shape(), 1));
    const Fusion fusion = {or_null(options_.bias), options_.alpha, options_.beta, a_.fusion(), b_.fusion(), c_.fusion(),
                           options_.epilogue};
    call.driver().matmul({a, b, c, fusion, packed}, options_.context);
  }

 private:
  void check_shapes(const Dims& a, const Dims& b, const Dims& c) const {
    check_factors(a, b);
    bool matches = c.size() == max(a.size(), b.size());
    for (int place = 1; matches && place <= c.size(); ++place) matches = from_end(c, place) == result_size(a, b, place);
    if (!matches) {
      detail::fail(ErrorKind::invalid_argument, who, "c is ", c, " but a is ", a, " and b is ", b, "; it must be ",
                   matmul_shape(a, b));
    }
    if (!options_.bias) return;
    require(broadcasts_to(options_.bias->shape(), c), who, "bias is ", options_.bias->shape(), " but c is ", c,
            "; it must broadcast to c");
  }

  void check_quantization(int a_rank, int b_rank, int c_rank) const {
    a_.require_constant_scale(a_rank - 1, a_rank, "the depth");
    b_.require_constant_scale(b_rank - 2, b_rank - 1, "the depth");
    b_.require_constant_zero_point(b_rank - 2, b_rank - 1, "the depth");
    if (a_.zero_point && from_end(a_.zero_point->shape(), 2) != 1) {
      a_.require_constant_zero_point(a_rank - 1, a_rank, "either the rows or the depth");
    }
    if (options_.beta == 0) return;
    c_.require_constant_scale(0, c_rank, "every axis unless beta is 0");
    c_.require_constant_zero_point(0, c_rank, "every axis unless beta is 0");
  }

  const MatmulOptions& options_;
  QuantizationViews a_;
  QuantizationViews b_;
  QuantizationViews c_;
};

}  // namespace

void detail::check_matmul(const Layout& a, const Layout& b, const Layout& c, const MatmulOptions& options,
                          Device device) {
  const CheckedMatmul checked(a, b.type(), b.shape(), c, options, device);
}

void detail::matmul_packed(ConstView a, ConstView packed, View c, const MatmulOptions& options) {
  const Dims b = {from_end(a.shape(), 1), from_end(c.shape(), 1)};
  const CheckedMatmul checked(a, packed.type(), b, c, options, a.device());
  check_packed(who, "b", packed, b[0], b[1]);
  checked.run(a, packed, c, true);
}

Dims matmul_shape(const Dims& a, const Dims& b) {
  check_factors(Layout(Type::u8, a).shape(), Layout(Type::u8, b).shape());
  Dims c;
  for (auto place = static_cast<int>(max(a.size(), b.size())); place > 0; --place)
    c.push_back(result_size(a, b, place));
  return c;
}

void matmul(ConstView a, ConstView b, View c, const MatmulOptions& options) {
  CheckedMatmul(a, b.type(), b.shape(), c, options, a.device()).run(a, b, c, false);
}

}  // namespace tenon
