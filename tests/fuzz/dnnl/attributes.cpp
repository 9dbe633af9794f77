#include <algorithm>

#include "fuzz/dnnl/trial.hpp"

namespace tenon::fuzz {
namespace {

constexpr int most_values = 4096;

class AttributeDraw {
 public:
  AttributeDraw(Draw& draw, const_dnnl_primitive_desc_t plain, Extras& extras, dnnl_primitive_attr_t attr)
      : draw_(draw), plain_(plain), extras_(extras), attr_(attr) {
    dnnl_primitive_desc_query(plain, dnnl_query_primitive_kind, 0, &kind_);
  }

  void set_all() {
    dnnl_primitive_attr_set_fpmath_mode(attr_, static_cast<dnnl_fpmath_mode_t>(draw_.one_of({0, 0, 1, 2, 3})));
    dnnl_primitive_attr_set_scratchpad_mode(attr_, static_cast<dnnl_scratchpad_mode_t>(draw_.integer(0, 1)));
    set_rnn_quantization();
    if (draw_.one_in(4)) return;
    set_scales();
    set_zero_points();
    if (wanted(described(DNNL_ARG_DST).ndims > 0 && kind_ != dnnl_rnn, 1)) set_post_ops();
  }

 private:
  const Desc& described(int arg) const { return *dnnl_primitive_desc_query_md(plain_, dnnl_query_exec_arg_md, arg); }
  bool wanted(bool suits, int times = 3) { return suits ? draw_.one_in(times) : draw_.rarely(); }
  bool is_quantizable() const {
    return kind_ == dnnl_reorder || kind_ == dnnl_convolution || kind_ == dnnl_deconvolution ||
           kind_ == dnnl_inner_product || kind_ == dnnl_matmul;
  }

  int mask(int owner) {
    const int rank = described(owner).ndims;
    const int all = (1 << rank) - 1;
    return static_cast<int>(draw_.spoilt(draw_.one_of({0, 0, 2 & all, (all + 1) / 2, draw_.byte() & all})));
  }

  /// How many values `mask` asks for on the tensor `owner`, or 1 if that is no small number.
  int64_t count(int owner, int mask) const {
    Shape shape = shape_of(extras_.contains(owner) ? extras_[owner] : described(owner));
    for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = (mask >> axis & 1) != 0 ? shape[axis] : 1;
    const double values = count_of(shape);
    return 1 <= values && values <= most_values ? static_cast<int64_t>(values) : 1;
  }

  /// Calls `set(count, mask, values)`. If there is an argument `arg` for them, they may be left for execution.
  template <class T, class Set>
  void set_values(T value, int owner, int mask, int arg, Set set) {
    constexpr bool is_scale = std::is_same_v<T, float>;
    std::vector<T> values(draw_.rarely() ? draw_.integer(0, 9) : count(owner, mask), value);
    if (arg != 0 && draw_.one_in(3)) {
      extras_[arg] = Draw::dense({std::ssize(values)}, is_scale ? dnnl_f32 : dnnl_s32);
      values = std::vector<T>{is_scale ? static_cast<T>(DNNL_RUNTIME_F32_VAL) : static_cast<T>(DNNL_RUNTIME_S32_VAL)};
    }
    succeeds(set(draw_.rarely() ? -1 : std::ssize(values), mask, values.data()));
  }

  void set_scales() {
    if (wanted(is_quantizable() || kind_ == dnnl_softmax_v2)) {
      set_values(draw_.real(0.5F), DNNL_ARG_DST, mask(DNNL_ARG_DST), DNNL_ARG_ATTR_OUTPUT_SCALES,
                 std::bind_front(dnnl_primitive_attr_set_output_scales, attr_));
    }
    for (const int source : {DNNL_ARG_SRC_0, DNNL_ARG_SRC_1}) {
      if (!wanted(kind_ == dnnl_binary)) continue;
      set_values(draw_.real(2), source, draw_.rarely() ? 2 : 0, DNNL_ARG_ATTR_INPUT_SCALES | source,
                 std::bind_front(dnnl_primitive_attr_set_scales, attr_, source));
    }
  }

  void set_zero_points() {
    for (const int owner : {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}) {
      if (!wanted(is_quantizable() && described(owner).data_type >= dnnl_s8, 2)) continue;
      const auto point = static_cast<int32_t>(draw_.one_in(16) ? draw_.extreme() : draw_.integer(-3, 130));
      set_values(std::max(point, INT32_MIN + 1), owner, draw_.one_in(2) ? 0 : mask(owner),
                 DNNL_ARG_ATTR_ZERO_POINTS | owner, std::bind_front(dnnl_primitive_attr_set_zero_points, attr_, owner));
    }
  }

  void set_rnn_quantization() {
    const bool reorders = kind_ == dnnl_reorder && described(DNNL_ARG_DST).data_type >= dnnl_s8 && draw_.one_in(3);
    const int weights = reorders ? DNNL_ARG_DST : DNNL_ARG_WEIGHTS_LAYER;
    const int projection = reorders ? DNNL_ARG_DST : DNNL_ARG_WEIGHTS_PROJECTION;
    if (!wanted(reorders || (kind_ == dnnl_rnn && described(weights).data_type == dnnl_s8), 1)) return;
    dnnl_primitive_attr_set_rnn_data_qparams(attr_, draw_.real(64), draw_.real(0));
    set_values(draw_.real(32), weights, static_cast<int>(draw_.spoilt(draw_.one_of({0, 24}))), 0,
               std::bind_front(dnnl_primitive_attr_set_rnn_weights_qparams, attr_));
    if (!wanted(described(projection).ndims == 4, 1)) return;
    set_values(draw_.real(32), projection, static_cast<int>(draw_.spoilt(draw_.one_of({0, 8}))), 0,
               std::bind_front(dnnl_primitive_attr_set_rnn_weights_projection_qparams, attr_));
  }

  void set_post_ops() {
    dnnl_post_ops_t steps = nullptr;
    dnnl_post_ops_create(&steps);
    for (int left = draw_.rarely() ? 33 : draw_.integer(0, 3); left > 0; --left) succeeds(append_step(steps));
    if (draw_.one_in(8)) read_step(steps, draw_.integer(-1, 3));
    dnnl_primitive_attr_set_post_ops(attr_, steps);
    dnnl_post_ops_destroy(steps);
  }

  dnnl_status_t append_step(dnnl_post_ops_t steps) {
    if (wanted(kind_ == dnnl_convolution && described(DNNL_ARG_DST).ndims == 4)) return append_depthwise(steps);
    switch (draw_.integer(0, 3)) {
      case 0:
        return dnnl_post_ops_append_sum_v3(steps, draw_.real(1), static_cast<int32_t>(draw_.spoilt(draw_.one_in(4))),
                                           draw_.one_in(8) ? draw_.any_type() : dnnl_data_type_undef);
      case 1:
        return dnnl_post_ops_append_eltwise(steps, draw_.real(1),
                                            draw_.one_in(3) ? dnnl_eltwise_relu : draw_.algorithm("eltwise"),
                                            draw_.real(0), draw_.real(6));
      case 2:
        return dnnl_post_ops_append_binary(
            steps, draw_.algorithm("binary"),
            draw_.tensor(draw_.broadcast(shape_of(described(DNNL_ARG_DST))), draw_.any_type()));
      default:
        const int axes = mask(DNNL_ARG_DST);
        extras_[DNNL_ARG_ATTR_MULTIPLE_POST_OP(dnnl_post_ops_len(steps)) | DNNL_ARG_WEIGHTS] =
            Draw::dense({count(DNNL_ARG_DST, axes)}, dnnl_f32);
        return dnnl_post_ops_append_prelu(steps, axes);
    }
  }

  dnnl_status_t append_depthwise(dnnl_post_ops_t steps) {
    const DataType type = described(DNNL_ARG_DST).data_type;
    const float scale = draw_.real(1);
    return dnnl_post_ops_append_dw(steps, type == dnnl_u8 ? dnnl_s8 : type, draw_.one_of({dnnl_f32, DataType{}}),
                                   draw_.rarely() ? draw_.any_type() : type, draw_.size(5), draw_.size(3),
                                   draw_.spoilt(draw_.integer(0, 1)), draw_.integer(0, 1), 0, &scale);
  }

  static void read_step(const_dnnl_post_ops_t steps, int index) {
    const Desc* operand = nullptr;
    float scale = 0;
    int mask = 0;
    const int readable = succeeds(dnnl_post_ops_get_params_sum(steps, index, &scale)) +
                         succeeds(dnnl_post_ops_get_params_eltwise(steps, index, &scale, {}, {}, {})) +
                         succeeds(dnnl_post_ops_get_params_binary(steps, index, {}, &operand)) +
                         succeeds(dnnl_post_ops_get_params_prelu(steps, index, &mask)) +
                         succeeds(dnnl_post_ops_get_params_dw(steps, index, {}, {}, {}, {}, {}, {}, {}, &mask, {}));
    expect(readable == (0 <= index && index < dnnl_post_ops_len(steps) ? 1 : 0), "a post-op is of one kind");
  }

  Draw& draw_;
  const_dnnl_primitive_desc_t plain_;
  Extras& extras_;
  dnnl_primitive_attr_t attr_;
  dnnl_primitive_kind_t kind_ = dnnl_undefined_primitive;
};

}  // namespace

Owned<dnnl_primitive_attr> draw_attributes(Draw& draw, const_dnnl_primitive_desc_t plain, Extras& extras) {
  dnnl_primitive_attr_t attr = nullptr;
  dnnl_primitive_attr_create(&attr);
  AttributeDraw(draw, plain, extras, attr).set_all();
  return {attr, dnnl_primitive_attr_destroy};
}

}  // namespace tenon::fuzz
