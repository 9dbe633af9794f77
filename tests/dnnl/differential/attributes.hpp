#pragma once

#include <set>

#include "trial.hpp"

namespace differential {

/// An eltwise algorithm with its parameters.
struct Function {
  dnnl_alg_kind_t algorithm;
  float alpha;
  float beta;
  bool needs_positive;
};

/// After a step that rounds, only one that does not magnify an error.
Function draw_function(Trial& trial);
dnnl_alg_kind_t draw_binary(Trial& trial);
/// For the second operand of `algorithm`.
Values operand_values(dnnl_alg_kind_t algorithm);

/// What a primitive is meant to take. The rest is drawn too, but seldom.
struct Takes {
  bool scales = false;
  bool zero_points = false;
  bool post_ops = false;
  /// Above rank 2, a matmul reads one mask of the scales and one of the zero points as the last axis.
  bool aliases = false;
};

/// Random attributes. Their tensors become inputs of the trial's next run.
class Attributes {
 public:
  /// It starts with a scratchpad mode and an fpmath mode.
  explicit Attributes(Trial& trial);
  /// And goes on to scales, zero points and post-ops. `src` has the channels that a zero point may vary along.
  Attributes(Trial& trial, const Desc& src, const Desc& dst, Takes takes = {});

  dnnl_primitive_attr_t get() const { return attr_.get(); }
  dnnl_post_ops_t post_ops() const { return post_ops_.get(); }

  void draw_scales(const Dims& dst);
  void draw_source_scale(int arg);
  void draw_zero_points(int arg, const Dims& shape);
  void draw_post_ops(const Dims& dst, Type type);
  /// Call it after appending to `post_ops()`.
  void update() const { CALL(primitive_attr_set_post_ops, get(), post_ops()); }

  /// How many post-ops are of `kind`.
  int count(dnnl_primitive_kind_t kind) const;

  /// Masks are -1 where there are no values. The zero points are those of src, weights and dst.
  int scales_mask = -1;

  int zero_point_masks[3] = {-1, -1, -1};
  /// Whether any but the modes were drawn.
  bool drawn = false;
  bool sum_zero_point = false;

 private:
  /// The values to set: `count` of `choices`, or the stand-in for those that the argument `arg` gives at execution.
  template <class T>
  std::vector<T> draw_values(int arg, dnnl_dim_t count, std::initializer_list<T> choices, T stand_in);
  /// How many values `mask` asks for.
  dnnl_dim_t count_for(const Dims& shape, int mask, int alias) const {
    return aliases_ && mask == alias && rank_of(shape) > 2 ? shape.back() : count_of(masked(shape, mask));
  }
  /// Notes a post-op by its algorithm. A sum has none.
  void note(dnnl_alg_kind_t formula);
  void draw_sum(Type dst);
  void draw_eltwise();
  void draw_operand(const Dims& dst);
  void draw_prelu(const Dims& dst);
  int next_arg(int arg) const { return DNNL_ARG_ATTR_MULTIPLE_POST_OP(DNNL(post_ops_len)(post_ops())) | arg; }

  Trial& trial_;
  bool aliases_ = false;
  std::set<dnnl_alg_kind_t> formulas_;
  std::shared_ptr<dnnl_primitive_attr> attr_;
  std::shared_ptr<dnnl_post_ops> post_ops_;
};

}  // namespace differential
