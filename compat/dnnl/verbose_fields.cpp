// The fields of a verbose line, spelled as oneDNN 2.6 does, so that scripts which read its lines read ours.

#include <algorithm>

#include "dnnl/operations/rnn_tensors.hpp"
#include "dnnl/verbose.hpp"
#include "dnnl/verbose_parts.hpp"

namespace tenon::onednn {
namespace {

class Fields {
 public:
  Fields(std::ostream& out, const Operation& operation) : out_(out), operation_(operation) {}

  void write() {
    out_ << (operation_.engine()->device == Device::cpu() ? "cpu," : "gpu,") << dnnl_prim_kind2str(reported_kind())
         << ",tenon," << dnnl_prop_kind2str(operation_.prop_kind()) << ',';
    switch (reported_kind()) {
      case dnnl_convolution:
      case dnnl_deconvolution:
        return convolution();
      case dnnl_inner_product:
        return inner_product();
      case dnnl_matmul:
        return matmul();
      case dnnl_pooling_v2:
        return pooling();
      case dnnl_resampling:
        return resampling();
      case dnnl_batch_normalization:
        return batch_normalization();
      case dnnl_layer_normalization:
        return layer_normalization();
      case dnnl_lrn:
        return lrn();
      case dnnl_eltwise:
        return eltwise();
      case dnnl_prelu:
        return prelu();
      case dnnl_softmax_v2:
        return softmax();
      case dnnl_shuffle:
        return shuffle();
      case dnnl_rnn:
        return rnn();
      default:
        return from_sources();
    }
  }

 private:
  using Labelled = std::pair<const char*, const Desc&>;

  dnnl_primitive_kind_t reported_kind() const {
    const dnnl_primitive_kind_t kind = operation_.kind();
    if (kind == dnnl_softmax || kind == dnnl_logsoftmax) return dnnl_softmax_v2;
    return kind == dnnl_pooling ? dnnl_pooling_v2 : kind;
  }

  template <class OpDesc>
  const OpDesc& described() const {
    return *static_cast<const OpDesc*>(operation_.op_desc());
  }

  /// The first of the two arguments that the operation has, or else the zero descriptor.
  const Desc& tensor(int arg, int other = 0) const {
    for (const Parameter& parameter : operation_.parameters()) {
      if (parameter.role.arg == arg) return *parameter.desc;
    }
    return other != 0 ? tensor(other) : zero_desc;
  }
  const Desc& src() const { return tensor(DNNL_ARG_SRC, DNNL_ARG_DIFF_SRC); }
  const Desc& weights() const { return tensor(DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_WEIGHTS); }
  const Desc& bias() const { return tensor(DNNL_ARG_BIAS, DNNL_ARG_DIFF_BIAS); }
  const Desc& dst() const { return tensor(DNNL_ARG_DST, DNNL_ARG_DIFF_DST); }
  const Desc& diff_src() const { return tensor(DNNL_ARG_DIFF_SRC); }

  void convolution() {
    const auto& desc = described<dnnl_convolution_desc_t>();
    tensors({{"src", src()}, {"wei", weights()}, {"bia", bias()}, {"dst", dst()}});
    out_ << "alg:" << dnnl_alg_kind2str(desc.alg_kind) << ',';
    if (weights().ndims > src().ndims) out_ << 'g' << weights().dims[0];
    out_ << "mb" << src().dims[0] << "_ic" << src().dims[1] << "oc" << dst().dims[1];
    const int64_t* taps = weights().dims + weights().ndims - src().ndims + 2;
    spatial("_", {{'i', src().dims + 2},
                  {'o', dst().dims + 2},
                  {'k', taps},
                  {'s', desc.strides},
                  {'d', desc.dilates},
                  {'p', desc.padding[0]}});
  }

  void inner_product() {
    tensors({{"src", src()}, {"wei", weights()}, {"bia", bias()}, {"dst", dst()}});
    out_ << ',';
    image();
    out_ << "oc" << dst().dims[1];
  }

  void matmul() {
    layouts({{"src", src()}, {"wei", weights()}});
    if (!is_zero(bias())) {
      layouts({{"bia", bias()}});
      out_ << "_mask" << mask_of(bias());
    }
    tensors({{"dst", dst()}});
    out_ << ',';
    shapes({&src(), &weights(), &dst()});
  }

  void pooling() {
    const auto& desc = described<dnnl_pooling_v2_desc_t>();
    tensors({{"src", src()}, {"dst", dst()}, {"ws", tensor(DNNL_ARG_WORKSPACE)}});
    out_ << "alg:" << dnnl_alg_kind2str(desc.alg_kind) << ",mb" << src().dims[0] << "ic" << src().dims[1];
    spatial("_", {{'i', src().dims + 2},
                  {'o', dst().dims + 2},
                  {'k', desc.kernel},
                  {'s', desc.strides},
                  {'d', desc.dilation},
                  {'p', desc.padding[0]}});
  }

  void resampling() {
    tensors({{"src", src()}, {"dst", dst()}});
    out_ << "alg:" << dnnl_alg_kind2str(described<dnnl_resampling_desc_t>().alg_kind) << ",mb" << src().dims[0] << "ic"
         << src().dims[1];
    spatial("_", {{'i', src().dims + 2}, {'o', dst().dims + 2}});
  }

  void batch_normalization() {
    tensors({{"data", src()}, {"diff", diff_src()}});
    flags(described<dnnl_batch_normalization_desc_t>().flags);
    image();
  }

  void layer_normalization() {
    tensors({{"data", src()}, {"stats", tensor(DNNL_ARG_MEAN)}, {"diff", diff_src()}});
    flags(described<dnnl_layer_normalization_desc_t>().flags);
    shapes({&src()});
  }

  void lrn() {
    const auto& desc = described<dnnl_lrn_desc_t>();
    tensors({{"data", src()}, {"diff", diff_src()}});
    out_ << "alg:" << dnnl_alg_kind2str(desc.alg_kind) << ',';
    image();
    out_ << "ls" << desc.local_size << "beta" << desc.lrn_beta;
  }

  void eltwise() {
    const auto& desc = described<dnnl_eltwise_desc_t>();
    tensors({{"data", tensor(DNNL_ARG_SRC, DNNL_ARG_DST)}, {"diff", diff_src()}});
    out_ << "alg:" << dnnl_alg_kind2str(desc.alg_kind) << " alpha:" << desc.alpha << " beta:" << desc.beta << ',';
    shapes({&src()});
  }

  void prelu() {
    tensors({{"data", src()}, {"wei", weights()}, {"diff", diff_src()}, {"diff_wei", tensor(DNNL_ARG_DIFF_WEIGHTS)}});
    out_ << ',';
    shapes({&src(), &weights()});
  }

  void softmax() {
    const auto& desc = described<dnnl_softmax_v2_desc_t>();
    layouts({{"src", src()}, {"dst", dst()}});
    if (!is_forward(operation_.prop_kind())) layouts({{"diff_dst", tensor(DNNL_ARG_DIFF_DST)}});
    tensors({});
    out_ << "alg:" << dnnl_alg_kind2str(desc.alg_kind) << " axis:" << desc.softmax_axis << ',';
    shapes({&src()});
  }

  void shuffle() {
    const auto& desc = described<dnnl_shuffle_desc_t>();
    tensors({{"data", src()}});
    out_ << "axis:" << desc.axis << " group:" << desc.group_size << ',';
    shapes({&src()});
  }

  void rnn() {
    using namespace rnn_tensor;
    constexpr std::pair<const char*, const RnnTensor*> shown[] = {{"src_layer", &src_layer},
                                                                  {"src_iter", &src_iter},
                                                                  {"wei_layer", &weights_layer},
                                                                  {"wei_iter", &weights_iter},
                                                                  {"wei_peephole", &weights_peephole},
                                                                  {"wei_proj", &weights_projection},
                                                                  {"bias", &rnn_tensor::bias},
                                                                  {"dst_layer", &dst_layer},
                                                                  {"dst_iter", &dst_iter}};
    const auto& desc = described<RnnDesc>();
    for (const auto& [label, one] : shown) {
      if (one->is_in(desc)) layouts({{label, desc.*one->value}});
    }
    for (const auto& [label, one] : shown) {
      if (one->is_in(desc) && !is_forward(desc.prop_kind))
        layouts({{detail::text("diff_", label).c_str(), desc.*one->gradient}});
    }
    tensors({});
    const RnnSizes sizes(desc);
    out_ << "alg:" << dnnl_alg_kind2str(desc.cell_kind) << " direction:" << dnnl_rnn_direction2str(desc.direction)
         << " activation:" << dnnl_alg_kind2str(desc.activation_kind) << ",l" << sizes.layers << 't' << sizes.steps
         << "mb" << sizes.batch << "sic" << sizes.state_inputs << "slc" << sizes.inputs << "dhc" << sizes.hidden
         << "dic" << sizes.outputs;
  }

  /// Binary, concat, reduction, reorder and sum.
  void from_sources() {
    std::vector<const Desc*> shown;
    for (const Parameter& parameter : operation_.parameters()) {
      if (parameter.role.query != dnnl_query_src_md) continue;
      layouts({{"src", *parameter.desc}});
      shown.push_back(parameter.desc);
    }
    tensors({{"dst", dst()}});
    if (operation_.kind() == dnnl_binary) {
      out_ << "alg:" << dnnl_alg_kind2str(described<dnnl_binary_desc_t>().alg_kind);
    } else if (operation_.kind() == dnnl_concat) {
      out_ << "axis:" << operation_.joined_axis();
    } else if (operation_.kind() == dnnl_reduction) {
      const auto& desc = described<dnnl_reduction_desc_t>();
      out_ << "alg:" << dnnl_alg_kind2str(desc.alg_kind) << " p:" << desc.p << " eps:" << desc.eps;
      shown.push_back(&dst());
    } else {
      shown = {&dst()};
    }
    out_ << ',';
    shapes(shown);
  }

  /// Adds to the field of memory descriptors.
  void layouts(std::initializer_list<Labelled> list) {
    for (const auto& [label, desc] : list) write_layout(out_ << space_ << label << '_', desc);
  }

  /// Ends that field, and writes the attributes that follow it.
  void tensors(std::initializer_list<Labelled> last) {
    layouts(last);
    write_attributes(out_ << ',', operation_.attr());
    out_ << ',';
  }

  void flags(unsigned set) {
    constexpr std::pair<unsigned, char> letters[] = {{dnnl_use_global_stats, 'G'},
                                                     {dnnl_use_scaleshift, 'S'},
                                                     {dnnl_use_scale, 'C'},
                                                     {dnnl_use_shift, 'H'},
                                                     {dnnl_fuse_norm_relu, 'R'}};
    out_ << "flags:";
    for (const auto& [flag, letter] : letters) {
      if ((set & flag) != 0) out_ << letter;
    }
    out_ << ',';
  }

  /// Each list's value on each spatial axis, as in "_ih5oh3_iw7ow4".
  void spatial(const char* before_axis, std::initializer_list<std::pair<char, const int64_t*>> lists) {
    const int axes = src().ndims - 2;
    for (int axis = 0; axis < axes; ++axis) {
      out_ << before_axis;
      for (const auto& [letter, values] : lists) out_ << letter << "whd"[std::min(axes - 1 - axis, 2)] << values[axis];
    }
  }

  void image() {
    out_ << "mb" << src().dims[0] << "ic" << src().dims[1];
    spatial("", {{'i', src().dims + 2}});
  }

  void shapes(const std::vector<const Desc*>& list) {
    Separator colon{"", ":"};
    for (const Desc* desc : list) {
      out_ << colon;
      Separator times{"", "x"};
      for (const int64_t size : shape_of(*desc))
        size == DNNL_RUNTIME_DIM_VAL ? out_ << times << '*' : out_ << times << size;
    }
  }

  std::ostream& out_;
  const Operation& operation_;
  Separator space_{"", " "};
};

}  // namespace

void write_verbose_fields(std::ostream& out, const Operation& operation) { Fields(out, operation).write(); }

}  // namespace tenon::onednn
