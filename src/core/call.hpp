#pragma once

#include <chrono>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>

#include "core/devices.hpp"
#include "tenon/context.hpp"
#include "tenon/epilogue.hpp"
#include "tenon/view.hpp"

namespace tenon {

namespace detail {
struct ProfileRow;
}

template <class AnyView>
const AnyView* or_null(const std::optional<AnyView>& view) {
  return view ? &*view : nullptr;
}

/// A tensor that an operator was called with. An absent optional one is passed over.
struct Argument {
  enum Role {
    input,
    /// An input that an output may coincide with, element for element.
    input_in_place,
    output,
  };

  Argument() = default;
  Argument(const char* argument_name, const ConstView& tensor, Role argument_role)
      : name(argument_name), view(&tensor), role(argument_role) {}
  template <class AnyView>
  Argument(const char* argument_name, const std::optional<AnyView>& tensor, Role argument_role)
      : name(argument_name), view(or_null(tensor)), role(argument_role) {}

  const char* name = nullptr;
  const ConstView* view = nullptr;
  Role role = input;
};

/// One call of an operator: makes the checks on memory that all operators share, and traces and profiles the call.
///
/// It refuses a null or misaligned pointer, tensors on different devices, and an output that overlaps itself or
/// another argument. The tensors of a checked `epilogue` count as inputs that may be in place.
class Call {
 public:
  Call(const char* name, const Context& context, std::span<const Argument> arguments,
       std::span<const Step> epilogue = {});
  Call(const char* name, const Context& context, std::initializer_list<Argument> arguments,
       std::span<const Step> epilogue = {})
      : Call(name, context, std::span(arguments.begin(), arguments.size()), epilogue) {}
  ~Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  /// The operators of the tensors' device, which is current for as long as the call lasts.
  const Driver& driver() const { return on_cpu() ? cpu_driver : cuda_backend().driver; }

  /// For work that only the CPU can do: refuses tensors on any other device. `what` names the work.
  void require_cpu(const char* what) const;

  /// Whether `tenon run --profile` times this call. Only then do the next three matter.
  bool profiled() const { return row_ != nullptr; }
  /// The work is `rows` times `columns` multiply-adds. By default it is the bytes of all the tensors.
  void count_product(std::int64_t rows, std::int64_t columns) const {
    flops_ = 2 * static_cast<double>(rows) * static_cast<double>(columns);
  }
  /// The work is to pass over `tensor` so many times.
  void count_passes(const Layout& tensor, int passes) const {
    bytes_ = static_cast<double>(tensor.count()) * size_of(tensor.type()) * passes;
  }
  /// It is a direct convolution that `ConvolutionAlgorithm::fastest` would give to Winograd's method.
  void note_winograd_would_run() const { winograd_would_run_ = true; }

 private:
  bool on_cpu() const { return device_.kind == Device::Kind::cpu; }

  const char* name_;
  Device device_;
  DeviceScope scope_;
  std::string description_;  // Empty unless tracing.
  std::chrono::steady_clock::time_point start_;
  detail::ProfileRow* row_ = nullptr;
  mutable double flops_ = 0;
  mutable double bytes_ = 0;
  mutable bool winograd_would_run_ = false;
};

}  // namespace tenon
