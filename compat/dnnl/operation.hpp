#pragma once

#include <memory>
#include <span>
#include <vector>

#include "dnnl/attributes.hpp"
#include "dnnl/desc.hpp"
#include "tenon/context.hpp"

namespace tenon::onednn {

class Execution;
class Operation;

/// The part that a tensor plays in a primitive: how execution names it, and which query describes it.
struct Role {
  const char* name;
  int arg;
  dnnl_query_t query;
  int index;
  bool written;
};

namespace role {
inline constexpr Role src{"src", DNNL_ARG_SRC, dnnl_query_src_md, 0, false};
inline constexpr Role src_1{"src_1", DNNL_ARG_SRC_1, dnnl_query_src_md, 1, false};
inline constexpr Role weights{"weights", DNNL_ARG_WEIGHTS, dnnl_query_weights_md, 0, false};
inline constexpr Role bias{"bias", DNNL_ARG_BIAS, dnnl_query_weights_md, 1, false};
inline constexpr Role dst{"dst", DNNL_ARG_DST, dnnl_query_dst_md, 0, true};
inline constexpr Role diff_src{"diff_src", DNNL_ARG_DIFF_SRC, dnnl_query_diff_src_md, 0, true};
inline constexpr Role diff_weights{"diff_weights", DNNL_ARG_DIFF_WEIGHTS, dnnl_query_diff_weights_md, 0, true};
inline constexpr Role diff_bias{"diff_bias", DNNL_ARG_DIFF_BIAS, dnnl_query_diff_weights_md, 1, true};
inline constexpr Role diff_dst{"diff_dst", DNNL_ARG_DIFF_DST, dnnl_query_diff_dst_md, 0, false};
/// What a backward pass reads of the forward one's result.
inline constexpr Role saved_dst{"dst", DNNL_ARG_DST, dnnl_query_dst_md, 0, false};

constexpr Role workspace(bool written) {
  return {"workspace", DNNL_ARG_WORKSPACE, dnnl_query_workspace_md, 0, written};
}

/// One of the many sources of a sum or a concatenation.
constexpr Role source(int index) {
  return {"a source", DNNL_ARG_MULTIPLE_SRC + index, dnnl_query_src_md, index, false};
}
constexpr Role of_attribute(const char* name, int arg) { return {name, arg, dnnl_query_undef, 0, false}; }
inline constexpr Role output_scales = of_attribute("output scales", DNNL_ARG_ATTR_OUTPUT_SCALES);
/// The second source of the binary post-op at `index`.
constexpr Role operand(int index) {
  return of_attribute("a post-op's operand", DNNL_ARG_ATTR_MULTIPLE_POST_OP(index) | DNNL_ARG_SRC_1);
}
}  // namespace role

/// A tensor that an operation must be given.
struct Parameter {
  Role role;
  const Desc* desc;
  dnnl_engine* engine;
  /// Whether the memory object's descriptor gives sizes or strides. `bytes` is then 0.
  bool at_runtime;
  int64_t bytes;
  /// From the data handle to the first element, in bytes.
  int64_t offset;
  /// Where `desc` is complete and has no blocks.
  std::optional<Layout> layout;
};

/// What a client asks of `dnnl_primitive_desc_create`, apart from the operation's own descriptor.
struct Request {
  dnnl_engine& engine;
  const dnnl_primitive_attr* attr;
  /// The forward pass that a backward one belongs to, if the client named it.
  const Operation* hint = nullptr;

  /// The hint's tensor `arg`, if it has one of the shape of `like`.
  const Desc* hinted(int arg, const Desc& like) const;
};

/// A checked request with every `any` settled. It never changes, so primitive descriptors and primitives share it.
class Operation {
 public:
  virtual ~Operation() = default;
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;

  virtual void execute(Execution& execution) const = 0;
  /// The operation's descriptor, for kinds that have one.
  virtual const void* op_desc() const { return nullptr; }
  virtual dnnl_prop_kind_t prop_kind() const { return dnnl_prop_kind_undef; }
  /// The axis of a concatenation, which has no descriptor.
  virtual int joined_axis() const { return 0; }
  /// The answer, if any, to a query for a tensor that execution does not need.
  virtual const Desc* undeclared_desc(dnnl_query_t /*what*/, int /*index*/) const { return nullptr; }

  dnnl_primitive_kind_t kind() const { return kind_; }
  dnnl_engine* engine() const { return engine_; }
  const dnnl_primitive_attr& attr() const { return attr_; }
  std::span<const Parameter> parameters() const { return parameters_; }
  /// TF32 keeps as many bits as f16, and more range.
  MathMode math_mode() const {
    if (attr_.fpmath_mode == dnnl_fpmath_mode_strict) return MathMode::strict;
    return attr_.fpmath_mode == dnnl_fpmath_mode_f16 ? MathMode::tf32 : MathMode::bf16;
  }
  /// Whether it has attributes for a `Fusion`.
  bool fuses() const { return fuses_; }
  /// Whether any tensor has blocks or padding.
  bool has_blocks() const { return has_blocks_; }

 protected:
  Operation(dnnl_primitive_kind_t kind, const Request& request);

  /// Declares a tensor. `desc` is a member of this object.
  void declare(const Role& role, const Desc& desc, dnnl_engine* engine = nullptr);

  /// Accepts memory that holds only the first `bytes` of the tensor last declared.
  void need_only(int64_t bytes) { parameters_.back().bytes = bytes; }

  /// Settles and declares the operands of the binary post-ops that lead to `dst`.
  void declare_operands(const Desc& dst);

 private:
  dnnl_primitive_kind_t kind_;
  dnnl_engine* engine_;
  dnnl_primitive_attr attr_;
  std::vector<Parameter> parameters_;
  bool fuses_;
  bool has_blocks_ = false;
};

/// An operation that keeps a copy of its descriptor, and settles the formats in it.
template <class OpDesc>
class Described : public Operation {
 public:
  const void* op_desc() const override { return &desc_; }
  dnnl_prop_kind_t prop_kind() const override {
    if constexpr (requires { desc_.prop_kind; }) return desc_.prop_kind;
    return dnnl_prop_kind_undef;
  }

 protected:
  Described(const void* desc, const Request& request)
      : Operation(static_cast<const OpDesc*>(desc)->primitive_kind, request),
        desc_(*static_cast<const OpDesc*>(desc)) {}

  OpDesc desc_;
};

using SharedOperation = std::shared_ptr<const Operation>;

SharedOperation make_binary(const void* desc, const Request& request);
SharedOperation make_convolution(const void* desc, const Request& request);
SharedOperation make_eltwise(const void* desc, const Request& request);
SharedOperation make_inner_product(const void* desc, const Request& request);
SharedOperation make_lrn(const void* desc, const Request& request);
SharedOperation make_batch_normalization(const void* desc, const Request& request);
SharedOperation make_layer_normalization(const void* desc, const Request& request);
SharedOperation make_matmul(const void* desc, const Request& request);
SharedOperation make_pooling(const void* desc, const Request& request);
SharedOperation make_prelu(const void* desc, const Request& request);
SharedOperation make_reduction(const void* desc, const Request& request);
SharedOperation make_rnn(const void* desc, const Request& request);
SharedOperation make_shuffle(const void* desc, const Request& request);
SharedOperation make_resampling(const void* desc, const Request& request);
SharedOperation make_softmax(const void* desc, const Request& request);

inline bool is_forward(dnnl_prop_kind_t kind) {
  return kind == dnnl_forward_training || kind == dnnl_forward_inference;
}

inline dnnl_data_type_t accumulator_for(dnnl_data_type_t weights) { return is_integer(weights) ? dnnl_s32 : dnnl_f32; }

/// `kind`, if it is a forward one.
dnnl_prop_kind_t checked_forward(dnnl_prop_kind_t kind);

}  // namespace tenon::onednn

struct dnnl_primitive_desc {
  tenon::onednn::SharedOperation operation;
};
