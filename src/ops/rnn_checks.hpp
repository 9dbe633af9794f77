#pragma once

#include "cpu/rnn/problem.hpp"

namespace tenon {

/// The kinds of parameter, so that code can go over all of them.
template <class AnyView>
struct RnnParameterKind {
  std::optional<AnyView> RnnParameters<AnyView>::*member;
  const char* name;
  const char* diff_name;
  bool is_matrix;
};

template <class AnyView>
inline constexpr RnnParameterKind<AnyView> rnn_parameter_kinds[] = {
    {&RnnParameters<AnyView>::input, "weights.input", "diff_weights.input", true},
    {&RnnParameters<AnyView>::recurrent, "weights.recurrent", "diff_weights.recurrent", true},
    {&RnnParameters<AnyView>::bias, "weights.bias", "diff_weights.bias", false},
    {&RnnParameters<AnyView>::recurrent_bias, "weights.recurrent_bias", "diff_weights.recurrent_bias", false},
    {&RnnParameters<AnyView>::peephole, "weights.peephole", "diff_weights.peephole", false},
    {&RnnParameters<AnyView>::projection, "weights.projection", "diff_weights.projection", true},
};

/// A network whose weights suit each other and a sequence of the shape `x`. Its functions check the other tensors, and
/// need no data, but for `check_length_values`.
class CheckedRnn : public cpu::RnnProblem {
 public:
  CheckedRnn(const char* who, const Rnn& kind, const Dims& x, std::span<const RnnWeights> parameters);

  /// A sequence like `x`, of another width.
  Dims sequence_shape(int64_t width) const;
  Dims output_shape() const { return sequence_shape(output_width(layers - 1)); }
  int64_t workspace_size() const;
  int64_t matrix_elements() const;

  void check_forward(const Layout& x, const Layout& y, const RnnOptions& options,
                     const detail::RnnQuantization& quantization) const;
  void check_backward_data(const Layout& dy, const Layout& dx, const RnnBackwardDataOptions& options) const;
  void check_backward_weights(const Layout& x, std::span<const RnnDiffWeights> diff_weights,
                              const RnnBackwardWeightsOptions& options) const;
  void check_workspace(const Layout& workspace) const;
  void check_length_values(const std::optional<ConstView>& lengths) const;

 private:
  void check_network() const;
  void check_parameters(int64_t place) const;
  /// Returns the batch.
  int64_t check_lengths(const std::optional<ConstView>& lengths) const;
  /// `tensor`, if present, has this shape, and is f32 or of the type `other`.
  void check_tensor(const char* name, const Layout* tensor, const Dims& shape, Type other) const;
  void check_states(const char* h_name, const Layout* h, const char* c_name, const Layout* c, int64_t batch,
                    int64_t width, Type data) const;
  void check_attention(const char* name, const Layout* attention) const;
  void check_quantization(const detail::RnnQuantization& quantization) const;
  void check_dropout(const RnnDropout& dropout) const;
  void require_floats() const;
  /// The type beside f32 that all but the sequences and h may have.
  Type narrow() const { return type == Type::i8 ? Type::f32 : type; }

  const char* who_;
  Dims x_;
};

}  // namespace tenon
