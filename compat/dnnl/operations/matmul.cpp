#include "tenon/matmul.hpp"

#include <algorithm>
#include <array>

#include "dnnl/fusion.hpp"
#include "dnnl/packing.hpp"
#include "dnnl/prepared.hpp"
#include "dnnl/reusable.hpp"
#include "tenon/detail/matmul.hpp"

namespace tenon::onednn {
namespace {

bool has_size(const dnnl_matmul_desc_t& matmul, int64_t size) {
  const auto has = [&](const Desc* desc) {
    return std::count(desc->dims, desc->dims + std::clamp(desc->ndims, 0, max_rank), size) > 0;
  };
  return std::ranges::any_of(std::array{&matmul.src_desc, &matmul.weights_desc, &matmul.bias_desc, &matmul.dst_desc},
                             has);
}

/// What the checks at creation see for a size that comes at execution. It neither broadcasts nor fits a fixed size.
int64_t stand_in_size(const dnnl_matmul_desc_t& matmul) {
  int64_t size = 2;
  while (has_size(matmul, size)) ++size;
  return size;
}

Layout outline(const dnnl_matmul_desc_t& matmul, const Desc& desc, const Role& role, std::optional<Type> type = {}) {
  return open_outline_of(desc, role.name, stand_in_size(matmul), type);
}

/// Runs `check` on outlines. If it complains of a stand-in size, that is explained in an error of `kind`.
template <class Check>
void check_outlines(const dnnl_matmul_desc_t& desc, ErrorKind kind, Check check) try {
  for (const Desc* other : {&desc.weights_desc, &desc.bias_desc, &desc.dst_desc}) {
    require(other->ndims == desc.src_desc.ndims || is_zero(*other), "matmul", "src has rank ", desc.src_desc.ndims,
            " but another tensor has rank ", other->ndims, "; their ranks must match");
  }
  check();
} catch (const Error& error) {
  if (!has_size(desc, DNNL_RUNTIME_DIM_VAL)) throw;
  throw Error(kind, detail::text(error.what(), " (a run-time size is shown as ", stand_in_size(desc), ")"));
}

/// Types wait for the primitive descriptor, as in oneDNN.
void check_shapes(const dnnl_matmul_desc_t& desc) {
  MatmulOptions options;
  if (!is_zero(desc.bias_desc)) options.bias.emplace(nullptr, outline(desc, desc.bias_desc, role::bias, Type::f32));
  detail::check_matmul(outline(desc, desc.src_desc, role::src, Type::f32),
                       outline(desc, desc.weights_desc, role::weights, Type::f32),
                       outline(desc, desc.dst_desc, role::dst, Type::f32), options);
}

/// The order in which weights are packed, or nothing if the batch has several matrices of them.
std::optional<Dims> packing_order(const Desc& weights) {
  const int last = weights.ndims - 1;
  if (std::count(weights.dims, weights.dims + last - 1, 1) != last - 1) return std::nullopt;
  Dims order = row_major_order(weights.ndims);
  std::rotate(order.begin(), order.end() - 1, order.end());
  return order;
}

template <class Kind>
const Kind* first_if(const Epilogue& steps) {
  return steps.empty() ? nullptr : std::get_if<Kind>(steps.data());
}

/// Turns a leading scale and sum into alpha and beta, which need no pass over the result and which a GPU has too.
void fold_leading_steps(MatmulOptions& options) {
  Epilogue& steps = options.epilogue;
  const auto* scale = first_if<Activation>(steps);
  const bool is_alpha = scale != nullptr && scale->kind == Activation::linear && scale->beta == 0 && !options.bias;
  options.alpha = is_alpha ? scale->alpha : 1;
  if (is_alpha) steps.erase(steps.begin());

  const auto* sum = first_if<Accumulate>(steps);
  const bool is_beta = sum != nullptr && sum->zero_point == 0 && !sum->type;
  options.beta = is_beta ? sum->scale : 0;
  if (is_beta) steps.erase(steps.begin());
}

void fuse(const Fusion& fusion, const Layout& src, const Dims& weights, const Layout& dst, MatmulOptions& options) {
  fusion.quantize(role::src, src.shape(), options.a_quantization);
  fusion.quantize(role::weights, weights, options.b_quantization);
  options.epilogue.clear();
  fusion.append_steps(dst.shape(), options.epilogue);
  fold_leading_steps(options);
}

class Matmul final : public Described<dnnl_matmul_desc_t> {
 public:
  Matmul(const void* desc, const Request& request) : Described(desc, request) {
    auto& [kind, src, weights, bias, dst, accumulator] = desc_;
    refuse_foreign_attributes(attr(), "matmul");
    check_zero_points(attr(), src, weights, dst);
    check_outlines(desc_, ErrorKind::unsupported, [this] { check_types_and_attributes(); });

    if (const std::optional<Dims> order = packing_order(weights)) {
      if (is_any(weights)) lay_out_packed(weights, *order, engine()->device);
      packed_ = packed_layout(weights, *order, engine()->device);
    }
    for (Desc* tensor : {&src, &weights, &bias, &dst}) {
      if (is_any(*tensor) && !is_zero(*tensor)) lay_out(*tensor, row_major_order(tensor->ndims));
    }
    declare(role::src, src);
    declare(role::weights, weights);
    declare(role::dst, dst);
    if (!is_zero(bias)) declare(role::bias, bias);
    declare_operands(dst);
    prepared_.prepare(*this, packed_, false);
  }

  void execute(Execution& run) const override {
    if (prepared_.try_run(run)) return;
    options_.lend([&](MatmulOptions& options) {
      const View src = run.view(role::src);
      const View weights = packed_ ? run.buffer(role::weights).view(*packed_) : run.view(role::weights);
      const View dst = run.view(role::dst);
      options.context = run.context();
      if (!is_zero(desc_.bias_desc)) options.bias = run.view(role::bias);
      if (fuses()) fuse(Fusion(run), src, packed_ ? shape_of(desc_.weights_desc) : weights.shape(), dst, options);
      (packed_ ? detail::matmul_packed : matmul)(src, weights, dst, options);
    });
  }

 private:
  void check_types_and_attributes() const {
    const Device device = engine()->device;
    const Layout src = outline(desc_, desc_.src_desc, role::src);
    const Layout weights = outline(desc_, desc_.weights_desc, role::weights);
    const Layout dst = outline(desc_, desc_.dst_desc, role::dst);
    options_.lend([&](MatmulOptions& options) {
      if (!is_zero(desc_.bias_desc)) options.bias.emplace(nullptr, outline(desc_, desc_.bias_desc, role::bias), device);
      fuse(Fusion(*this, desc_.dst_desc), src, weights.shape(), dst, options);

      detail::check_matmul(src, weights, dst, options, device);
    });
  }

  std::optional<Layout> packed_;
  PreparedProduct prepared_;
  Reusable<MatmulOptions> options_;
};

}  // namespace

SharedOperation make_matmul(const void* desc, const Request& request) {
  return std::make_shared<Matmul>(desc, request);
}

extern "C" dnnl_status_t dnnl_matmul_desc_init(dnnl_matmul_desc_t* desc, const Desc* src, const Desc* weights,
                                               const Desc* bias, const Desc* dst) {
  return guarded([&] {
    const bool has_bias = bias != nullptr && bias->format_kind != dnnl_format_kind_undef;
    const dnnl_matmul_desc_t made = {dnnl_matmul,
                                     required(src, "src"),
                                     required(weights, "weights"),
                                     has_bias ? *bias : zero_desc,
                                     required(dst, "dst"),
                                     accumulator_for(weights->data_type)};
    check_outlines(made, ErrorKind::invalid_argument, [&] { check_shapes(made); });
    required(desc, "desc") = made;
  });
}

}  // namespace tenon::onednn
