#include "core/call.hpp"

#include <array>
#include <cstdint>
#include <cstring>

#include "core/epilogue.hpp"
#include "core/math.hpp"
#include "core/memory.hpp"
#include "core/overlap.hpp"
#include "core/profile.hpp"
#include "tenon/detail/fail.hpp"
#include "tenon/detail/trace.hpp"

namespace tenon {
namespace {

using detail::Listed;
using detail::require;

// An output of this size hides the cost of a system call, and holds a whole huge page.
constexpr std::int64_t least_prepared_bytes = std::int64_t{4} << 20;

void check_pointer(const char* who, const Argument& argument) {
  const ConstView& view = *argument.view;
  if (view.count() == 0) return;
  require(view.data() != nullptr, who, argument.name, " is ", view.shape(), " but its data pointer is null");
  require((reinterpret_cast<std::uintptr_t>(view.data()) & (size_of(view.type()) - 1)) == 0, who, "the data of ",
          argument.name, " at ", view.data(), " is not aligned to its ", view.type(), " elements");
}

const char* step_name(std::size_t index) {
  // Never destroyed, since a client may compute while the program ends.
  static const auto& names = *new auto([] {
    std::array<std::string, max_epilogue_steps> all;
    for (int i = 0; i < max_epilogue_steps; ++i) all[i] = detail::text("epilogue[", i, ']');
    return all;
  }());
  return names.at(index).c_str();
}

/// All the tensors of a call.
struct Tensors {
  std::span<const Argument> arguments;
  std::span<const Step> epilogue;

  template <class Visit>
  void for_each(Visit visit) const {
    for (const Argument& argument : arguments) {
      if (argument.view != nullptr) visit(argument);
    }
    for (std::size_t i = 0; i < epilogue.size(); ++i) {
      if (const ConstView* view = tensor_of(epilogue[i]))
        visit(Argument(step_name(i), *view, Argument::input_in_place));
    }
  }
};

void check_apart(const char* who, const Argument& output, const Argument& other) {
  const bool in_place = other.role == Argument::input_in_place;
  if (&other == &output || (in_place && coincide(*output.view, *other.view))) return;
  require(!overlap(*output.view, *other.view), who, "the output ", output.name, " overlaps ", other.name,
          in_place ? "; in place they must have the same address, shape, strides and element size" : "");
}

// Most pairs lie far apart, which their addresses tell. Those of the first few tensors are worked out only once.
void check_outputs(const char* who, const Tensors& tensors) {
  constexpr int kept = 16;
  ByteSpan addresses[kept];
  int count = 0;
  tensors.for_each([&](const Argument& tensor) {
    if (count < kept) addresses[count++] = addresses_of(*tensor.view);
  });
  for (const Argument& output : tensors.arguments) {
    if (output.view == nullptr || output.role != Argument::output) continue;
    const ConstView& view = *output.view;
    require(!overlaps_itself(view), who, "the output ", output.name, " overlaps itself: it is ", view.shape(),
            " with strides ", Listed{view.strides()});
    const ByteSpan own = addresses_of(view);
    int place = 0;
    tensors.for_each([&](const Argument& other) {
      if (place == kept || own.meets(addresses[place++])) check_apart(who, output, other);
    });
  }
}

std::string describe(const char* name, const Tensors& tensors) {
  std::string description = name;
  tensors.for_each([&](const Argument& argument) {
    const ConstView& view = *argument.view;
    description += detail::text(' ', argument.name, '=', view.type(), ':', view.shape(), Listed{view.strides()});
  });
  return description;
}

/// Visits the tensors that tell a profile's rows apart, inputs first: not vectors of parameters, nor quantisation.
template <class Visit>
void for_each_principal(std::span<const Argument> arguments, Visit visit) {
  for (const bool outputs : {false, true}) {
    for (const Argument& argument : arguments) {
      if (argument.view == nullptr || (argument.role == Argument::output) != outputs) continue;
      const bool is_parameter = argument.view->rank() < 2 && arguments[0].view->rank() >= 2;
      if (!is_parameter && std::strchr(argument.name, '.') == nullptr) visit(*argument.view, outputs);
    }
  }
}

/// As in "u8 8x64, s8 10x64 -> f32 8x10". A type is given where it changes.
std::string describe_shapes(std::span<const Argument> arguments, Device device) {
  std::ostringstream out;
  std::optional<Type> type;
  bool in_outputs = false;
  for_each_principal(arguments, [&](const ConstView& view, bool output) {
    if (type) out << (output && !in_outputs ? " -> " : ", ");
    if (type != view.type()) out << view.type() << ' ';
    out << view.shape();
    type = view.type();
    in_outputs = output;
  });
  if (device != Device::cpu()) out << " on " << device;
  return out.str();
}

detail::ProfileRow* row_for(const char* name, std::span<const Argument> arguments, Device device) {
  std::uint64_t key = device == Device::cpu() ? 0 : 1 + device.index;
  for_each_principal(arguments, [&](const ConstView& view, bool output) {
    key = mixed(mixed(mixed(key, output), static_cast<int>(view.type())), view.rank());
    for (const std::int64_t size : view.shape()) key = mixed(key, size);
  });
  return profile_row(name, key, [&] { return describe_shapes(arguments, device); });
}

/// An axis of stride 0 counts once.
double stored_bytes(const Layout& tensor) {
  double bytes = size_of(tensor.type());
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if (tensor.strides()[axis] != 0 || tensor.shape()[axis] == 0) bytes *= static_cast<double>(tensor.shape()[axis]);
  }
  return bytes;
}

void prepare_output(const ConstView& view) {
  const std::int64_t bytes = view.count() * size_of(view.type());
  if (bytes < least_prepared_bytes) return;
  const auto [first, last] = span_of(view);
  if (last - first + 1 == bytes) expect_writes(advance(const_cast<void*>(view.data()), first), bytes);
}

Device common_device(const char* who, const Tensors& tensors) {
  Argument first;
  tensors.for_each([&](const Argument& argument) {
    if (first.view == nullptr) first = argument;
    require(argument.view->device() == first.view->device(), who, first.name, " is on ", first.view->device(), " but ",
            argument.name, " is on ", argument.view->device(), "; they must be on one device");
  });
  return first.view != nullptr ? first.view->device() : Device::cpu();
}

}  // namespace

Call::Call(const char* name, const Context& context, std::span<const Argument> arguments,
           std::span<const Step> epilogue)
    : name_(name), device_(common_device(name, {arguments, epilogue})), scope_(device_) {
  require(context.max_threads >= 0, name, "max_threads is ", context.max_threads, "; it must not be negative");
  const Tensors tensors = {arguments, epilogue};
  tensors.for_each([&](const Argument& argument) { check_pointer(name, argument); });
  check_outputs(name, tensors);
  for (const Argument& argument : arguments) {
    if (argument.view != nullptr && argument.role == Argument::output && on_cpu()) prepare_output(*argument.view);
  }
  if (detail::tracing()) description_ = describe(name, tensors);
  if (profiling()) {
    row_ = row_for(name, arguments, device_);
    tensors.for_each([&](const Argument& argument) { bytes_ += stored_bytes(*argument.view); });
  }
  if (profiled() || !description_.empty()) start_ = std::chrono::steady_clock::now();
}

void Call::require_cpu(const char* what) const {
  detail::require_support(on_cpu(), name_, "there is no driver for ", what, " on ", device_);
}

Call::~Call() {
  if (!profiled() && description_.empty()) return;
  const std::chrono::nanoseconds time = std::chrono::steady_clock::now() - start_;
  if (profiled()) {
    row_->calls += 1;
    row_->nanoseconds += time.count();
    if (winograd_would_run_) row_->winograd_nanoseconds += time.count();
    // A GPU's work is only queued, so its time gives no rate.
    if (on_cpu()) flops_ > 0 ? row_->flops += flops_ : row_->bytes += bytes_;
  }
  if (description_.empty()) return;
  const double milliseconds = std::chrono::duration<double, std::milli>(time).count();
  detail::trace(detail::text(description_, " on ", device_, ' ', milliseconds, " ms"));
}

}  // namespace tenon
