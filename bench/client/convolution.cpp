#include <array>
#include <memory>
#include <sstream>

#include "describe.hpp"

namespace bench {
namespace {

using Dims = memory::dims;
using Type = memory::data_type;
using Tag = memory::format_tag;
using dnnl::algorithm;

/// Row-major spatial positions that meet in a product.
struct Link {
  int64_t src;
  int64_t tap;
  int64_t dst;
};

int64_t product(const Dims& sizes) {
  int64_t count = 1;
  for (const int64_t size : sizes) count *= size;
  return count;
}

Dims joined(Dims front, const Dims& back) {
  for (const int64_t size : back) front.push_back(size);
  return front;
}

class Layer {
 public:
  explicit Layer(const Words& words) : words_(words), transposed_(words[0] == "deconv") {
    std::vector<Dims> fields;
    std::istringstream text(words.at(4));
    for (std::string field; std::getline(text, field, 'x');) fields.push_back(parse_dims(field, ','));
    if (fields.size() == 8) fields.push_back({1});
    batch_ = fields.at(0)[0];
    groups_ = fields.at(1)[0];
    inputs_ = fields.at(2)[0] / groups_;
    outputs_ = fields.at(3)[0] / groups_;
    const std::size_t axes = has_option(words, "1d") ? 1 : has_option(words, "3d") ? 3 : 2;
    for (std::size_t index = 4; Dims * list : {&src_, &taps_, &strides_, &padding_, &gaps_}) {
      const Dims& field = fields.at(index++);
      *list = field.size() == 1 ? Dims(axes, field[0]) : field;
    }
    for (std::size_t axis = 0; axis < axes; ++axis) add_axis(axis);
  }

  /// Products with the padding count too.
  double multiply_adds() const {
    return static_cast<double>(batch_ * groups_ * inputs_ * outputs_ * product(taps_) *
                               product(transposed_ ? src_ : dst_));
  }

  Operation create(int64_t extra) const {
    if (transposed_) {
      return create<dnnl::deconvolution_forward, dnnl::deconvolution_backward_data,
                    dnnl::deconvolution_backward_weights>(algorithm::deconvolution_direct, batch_ + extra);
    }
    return create<dnnl::convolution_forward, dnnl::convolution_backward_data, dnnl::convolution_backward_weights>(
        has_option(words_, "auto") ? algorithm::convolution_auto : algorithm::convolution_direct, batch_ + extra);
  }

  double expected(const Values& in, int argument, int64_t position) const {
    const int64_t src_area = product(src_);
    const int64_t dst_area = product(dst_);
    const int64_t taps = product(taps_);
    const auto values = [&](int id) { return in.contains(id) ? in.at(id).data() : nullptr; };
    const float* src = values(DNNL_ARG_SRC);
    const float* weights = values(DNNL_ARG_WEIGHTS);
    const float* diff_dst = values(DNNL_ARG_DIFF_DST);
    double sum = 0;
    // Adds the dot products of `count` elements, for each link whose `field` is `value`.
    const auto add = [&](int64_t Link::*field, int64_t value, int64_t count, auto term) {
      for (const Link& link : links_) {
        for (int64_t i = 0; link.*field == value && i < count; ++i) sum += term(link, i);
      }
    };
    if (argument == DNNL_ARG_DST) {
      const int64_t plane = position / dst_area;
      const int64_t output = plane % (groups_ * outputs_);
      add(&Link::dst, position % dst_area, inputs_, [&](const Link& link, int64_t i) {
        return double{src[(plane / outputs_ * inputs_ + i) * src_area + link.src]} *
               weights[(output * inputs_ + i) * taps + link.tap];
      });
      return sum + in.at(DNNL_ARG_BIAS)[output];
    }
    if (argument == DNNL_ARG_DIFF_SRC) {
      const int64_t plane = position / src_area;
      const int64_t group = plane / inputs_ % groups_;
      add(&Link::src, position % src_area, outputs_, [&](const Link& link, int64_t o) {
        return double{diff_dst[(plane / inputs_ * outputs_ + o) * dst_area + link.dst]} *
               weights[((group * outputs_ + o) * inputs_ + plane % inputs_) * taps + link.tap];
      });
    } else if (argument == DNNL_ARG_DIFF_WEIGHTS) {
      const int64_t output = position / taps / inputs_;
      const int64_t input = output / outputs_ * inputs_ + position / taps % inputs_;
      add(&Link::tap, position % taps, batch_, [&](const Link& link, int64_t n) {
        return double{diff_dst[(n * groups_ * outputs_ + output) * dst_area + link.dst]} *
               src[(n * groups_ * inputs_ + input) * src_area + link.src];
      });
    } else {
      for (int64_t i = 0; i < batch_ * dst_area; ++i)
        sum += diff_dst[(i / dst_area * groups_ * outputs_ + position) * dst_area + i % dst_area];
    }
    return sum;
  }

 private:
  void add_axis(std::size_t axis) {
    const int64_t dilation = gaps_.at(axis)--;
    const int64_t stride = strides_.at(axis);
    const int64_t overhang = (taps_.at(axis) - 1) * dilation + 1 - 2 * padding_.at(axis);
    const int64_t src = src_.at(axis);
    const int64_t dst = transposed_ ? (src - 1) * stride + overhang : (src - overhang) / stride + 1;
    dst_.push_back(dst);
    std::vector<Link> longer;
    for (const Link& outer : links_) {
      for (int64_t narrow = 0; narrow < (transposed_ ? src : dst); ++narrow) {
        for (int64_t tap = 0; tap < taps_[axis]; ++tap) {
          const int64_t wide = narrow * stride + tap * dilation - padding_[axis];
          if (wide < 0 || wide >= (transposed_ ? dst : src)) continue;
          longer.push_back({outer.src * src + (transposed_ ? narrow : wide), outer.tap * taps_[axis] + tap,
                            outer.dst * dst + (transposed_ ? wide : narrow)});
        }
      }
    }
    links_ = std::move(longer);
  }

  template <class Forward, class BackwardData, class BackwardWeights>
  Operation create(algorithm method, int64_t batch) const {
    const Type type = parse_type(words_[2]);
    const std::string& layout = words_[3];
    const Tag image_tag = layout == "any" ? Tag::any : plain_tag(2 + src_.size(), layout);
    const memory::desc src(joined({batch, groups_ * inputs_}, src_), type, image_tag);
    const memory::desc dst(joined({batch, groups_ * outputs_}, dst_), is_int8(type) ? Type::f32 : type, image_tag);
    const Dims filters = joined(groups_ > 1 ? Dims{groups_, outputs_, inputs_} : Dims{outputs_, inputs_}, taps_);
    const Tag row_major = std::array{Tag::abc, Tag::abcd, Tag::abcde, Tag::abcdef}.at(filters.size() - 3);
    const memory::desc weights(filters, is_int8(type) ? Type::s8 : type, layout == "plain" ? row_major : Tag::any);
    const memory::desc bias({groups_ * outputs_}, Type::f32, Tag::a);

    const auto forward = forward_pd<Forward>({}, method, src, weights, bias, dst, strides_, gaps_, padding_, padding_);
    if (words_[1] == "fwd") return instantiate<Forward>(forward);
    if (words_[1] == "bwd_d")
      return backward<BackwardData>(forward, method, src, weights, dst, strides_, gaps_, padding_, padding_);
    return backward<BackwardWeights>(forward, method, src, weights, bias, dst, strides_, gaps_, padding_, padding_);
  }

  Words words_;
  bool transposed_;
  int64_t batch_;
  int64_t groups_;
  int64_t inputs_;  // In each group.
  int64_t outputs_;
  Dims src_;  // Spatial sizes.
  Dims dst_;
  Dims taps_;
  Dims strides_;
  Dims padding_;
  Dims gaps_;
  std::vector<Link> links_ = {{0, 0, 0}};
};

}  // namespace

// (conv | deconv) DIRECTION TYPE LAYOUT MBxGROUPSxICxOCxSIZExKERNELxSTRIDExPAD[xDILATION] [1d | 3d] [auto]
// From SIZE on, a field is one value for all spatial axes, or a list with commas.
Workload convolution(const Words& words) {
  const auto layer = std::make_shared<const Layer>(words);
  Workload workload{[=](int64_t extra) { return layer->create(extra); },
                    {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_BIAS},
                    {DNNL_ARG_DST},
                    [=](const Values& in, int argument, int64_t at) { return layer->expected(in, argument, at); },
                    layer->multiply_adds(),
                    parse_type(words[2])};
  if (words[1] == "bwd_d") {
    workload.inputs = {DNNL_ARG_DIFF_DST, DNNL_ARG_WEIGHTS};
    workload.outputs = {DNNL_ARG_DIFF_SRC};
  } else if (words[1] != "fwd") {
    workload.inputs = {DNNL_ARG_SRC, DNNL_ARG_DIFF_DST};
    workload.outputs = {DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_BIAS};
  }
  return workload;
}

}  // namespace bench
