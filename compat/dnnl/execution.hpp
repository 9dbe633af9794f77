#pragma once

#include <forward_list>
#include <optional>
#include <span>

#include "dnnl/buffer.hpp"
#include "dnnl/operation.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::onednn {

/// One run of an operation: finds the client's buffers, and stands in for those that an operator cannot use as they
/// are.
class Execution {
 public:
  /// Checks that `arguments` hold all that `operation` needs. Others among them are ignored.
  Execution(const Operation& operation, const dnnl_stream& stream, std::span<const dnnl_exec_arg_t> arguments);

  const Operation& operation() const { return operation_; }
  const Context& context() const { return context_; }

  /// The client's buffer, in the layout that the operation declared.
  Buffer buffer(const Role& role) const;

  /// A stand-in of `type`, with its axes in `order` or else row-major. It is filled now if it will be read, and an
  /// output's is copied back by `finish`.
  Buffer staged(const Role& role, dnnl_data_type_t type, const Dims& order = {});

  /// The client's buffer if it has no blocks, and otherwise a stand-in.
  Buffer plain(const Role& role);

  /// The same as a view, with any sizes and strides that were left for now.
  View view(const Role& role) {
    const std::size_t index = index_of(role);
    const Parameter& parameter = parameters_[index];
    if (!parameter.layout) return unprepared_view(parameter);
    return {static_cast<char*>(handles_[index]) + parameter.offset, *parameter.layout, parameter.engine->device};
  }
  std::optional<View> view_if_declared(const Role& role);

  /// The first element of a declared tensor whose layout was fixed at creation; null for any other.
  void* data(const Role& role) const {
    const std::size_t index = index_of(role);
    return index < parameters_.size() ? static_cast<char*>(handles_[index]) + parameters_[index].offset : nullptr;
  }

  /// An argument that was not declared, and whose own shape does not matter: the values of `layout`, with no gaps.
  ConstView values(const Role& role, const Layout& layout) const;

  /// Completes the outputs: copies stand-ins back, and zeroes padding.
  void finish();

 private:
  struct StandIn {
    Role role;
    Desc desc;
    Buffer buffer;
  };

  /// The place of a tensor among the parameters, or their number if it was not declared.
  std::size_t index_of(const Role& role) const {
    std::size_t index = 0;
    while (index < parameters_.size() && parameters_[index].role.arg != role.arg) ++index;
    return index;
  }

  View unprepared_view(const Parameter& parameter);
  const dnnl_memory* find_memory(const Role& role) const;
  Buffer buffer(const Parameter& parameter) const;
  const dnnl_memory& require_memory(const Role& role, const dnnl_engine* engine) const;
  void* checked_handle(const Parameter& parameter) const;
  void check_apart(const Parameter& a, const Parameter& b) const;

  const Operation& operation_;
  std::span<const Parameter> parameters_;
  std::span<const dnnl_exec_arg_t> arguments_;
  void* few_handles_[16 + max_post_ops];  // Enough for a primitive's own tensors, and an operand for each post-op.
  std::vector<void*> many_handles_;
  void** handles_ = few_handles_;
  Context context_;
  std::optional<detail::DeviceScratch> scratch_;  // On the device of the first stand-in, and so of all.
  std::forward_list<StandIn> stand_ins_;
};

}  // namespace tenon::onednn
