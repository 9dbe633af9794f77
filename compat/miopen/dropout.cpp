#include "dropout.hpp"

#include <cstring>

#include "tenon/copy.hpp"
#include "tenon/dropout.hpp"

namespace tenon::miopen {
namespace {

// The states are the seed alone.
constexpr std::int64_t states_bytes = sizeof(std::uint64_t);
constexpr int most_axes = 5;

void copy_states(const void* from, Device source, void* to, Device destination, const miopenHandle& handle) {
  if (source == destination) {
    std::memcpy(to, from, states_bytes);
  } else {
    const Layout bytes(Type::u8, {states_bytes});
    transfer({from, bytes, source}, {to, bytes, destination}, {.context = {.stream = handle.stream}});
  }
}

void check_settings(const miopenDropoutDescriptor& settings, size_t given_bytes, const miopenRNGType_t& rng_mode) {
  require(0 <= settings.probability && settings.probability <= 1, "dropout", "it is ", settings.probability,
          " but must be from 0 to 1");
  checked(rng_mode, MIOPEN_RNG_PSEUDO_XORWOW, MIOPEN_RNG_PSEUDO_XORWOW, "rng_mode");
  if (settings.states == nullptr) {
    require(settings.probability == 0 || settings.use_mask, "states", "it is null");
  } else {
    require_room(given_bytes, states_bytes, "stateSizeInBytes");
  }
}

enum class Direction { forward, backward };

void drop(Direction direction, miopenHandle& handle, const miopenDropoutDescriptor& settings,
          miopenTensorDescriptor_t noise_shape, const Operand& input, const Operand& output, void* reserve,
          size_t reserve_bytes) {
  const View x = handle.reals(input.descriptor, input.data, input.name);
  const View y = handle.view(output.descriptor, output.data, output.name);
  const Layout noise = layout_of(noise_shape, "noise_shape");
  require(x.rank() <= most_axes, input.name, "it is ", x.shape(), " but may have at most ", most_axes, " axes");
  require_type_of(x, input.name, y, output.name);
  require(noise.rank() == x.rank() && noise.count() == x.count(), "noise_shape", "it is ", noise.shape(), " but ",
          input.name, " is ", x.shape(), "; their ranks and element counts must match");

  std::optional<View> mask;
  if (reserve != nullptr || settings.use_mask) {
    mask = handle.view(Layout(Type::u8, x.shape()), reserve, "reserveSpace");
    require_room(reserve_bytes, x.count(), "reserveSpaceSizeInBytes");
  }
  handle.run([&](const Context& context) {
    if (mask && (settings.use_mask || direction == Direction::backward)) {
      return masked_dropout(x, *mask, settings.probability, y, {.context = context});
    }
    const auto [probability, seed] = dropout_of(&settings, handle);
    dropout(x, probability, y, {.context = context, .seed = seed, .mask = mask});
  });
}

}  // namespace

Dropout dropout_of(const miopenDropoutDescriptor* descriptor, const miopenHandle& handle) {
  if (descriptor == nullptr || descriptor->probability == 0) return {};
  Dropout result{.probability = descriptor->probability};
  require(descriptor->states != nullptr, "dropoutDesc", "it has no states to draw from");
  copy_states(descriptor->states, handle.device, &result.seed, Device::cpu(), handle);
  return result;
}

}  // namespace tenon::miopen

using namespace tenon;
using namespace tenon::miopen;

miopenStatus_t miopenCreateDropoutDescriptor(miopenDropoutDescriptor_t* dropoutDesc) {
  return create(dropoutDesc, "dropoutDesc");
}

miopenStatus_t miopenDestroyDropoutDescriptor(miopenDropoutDescriptor_t dropoutDesc) { return destroy(dropoutDesc); }

miopenStatus_t miopenDropoutGetReserveSpaceSize(miopenTensorDescriptor_t xDesc, size_t* reserveSpaceSizeInBytes) {
  return guarded([&] { required(reserveSpaceSizeInBytes, "reserveSpaceSizeInBytes") = layout_of(xDesc, "x").count(); });
}

miopenStatus_t miopenDropoutGetStatesSize(miopenHandle_t handle, size_t* stateSizeInBytes) {
  return guarded([&] {
    required(handle, "handle");
    required(stateSizeInBytes, "stateSizeInBytes") = states_bytes;
  });
}

miopenStatus_t miopenSetDropoutDescriptor(miopenDropoutDescriptor_t dropoutDesc, miopenHandle_t handle, float dropout,
                                          void* states, size_t stateSizeInBytes, unsigned long long seed, bool use_mask,
                                          bool state_evo, miopenRNGType_t rng_mode) {
  return guarded([&] {
    miopenDropoutDescriptor& descriptor = required(dropoutDesc, "dropoutDesc");
    required(handle, "handle");
    const miopenDropoutDescriptor settings{dropout, states, seed, use_mask, state_evo};
    check_settings(settings, stateSizeInBytes, rng_mode);
    if (states != nullptr) copy_states(&seed, Device::cpu(), states, handle->device, *handle);
    descriptor = settings;
  });
}

miopenStatus_t miopenRestoreDropoutDescriptor(miopenDropoutDescriptor_t dropoutDesc, miopenHandle_t handle,
                                              float dropout, void* states, size_t stateSizeInBytes,
                                              unsigned long long seed, bool use_mask, bool state_evo,
                                              miopenRNGType_t rng_mode) {
  return guarded([&] {
    required(handle, "handle");
    const miopenDropoutDescriptor settings{dropout, states, seed, use_mask, state_evo};
    check_settings(settings, stateSizeInBytes, rng_mode);
    required(dropoutDesc, "dropoutDesc") = settings;
  });
}

miopenStatus_t miopenGetDropoutDescriptor(miopenDropoutDescriptor_t dropoutDesc, miopenHandle_t /*handle*/,
                                          float* dropout, void** states, unsigned long long* seed, bool* use_mask,
                                          bool* state_evo, miopenRNGType_t* rng_mode) {
  return guarded([&] {
    const miopenDropoutDescriptor& settings = required(dropoutDesc, "dropoutDesc");
    report(dropout, settings.probability);
    report(states, settings.states);
    report(seed, settings.given_seed);
    report(use_mask, settings.use_mask);
    report(state_evo, settings.state_evo);
    report(rng_mode, MIOPEN_RNG_PSEUDO_XORWOW);
  });
}

miopenStatus_t miopenDropoutForward(miopenHandle_t handle, miopenDropoutDescriptor_t dropoutDesc,
                                    miopenTensorDescriptor_t noise_shape, miopenTensorDescriptor_t xDesc, const void* x,
                                    miopenTensorDescriptor_t yDesc, void* y, void* reserveSpace,
                                    size_t reserveSpaceSizeInBytes) {
  return guarded([&] {
    drop(Direction::forward, required(handle, "handle"), required(dropoutDesc, "dropoutDesc"), noise_shape,
         {xDesc, x, "x"}, {yDesc, y, "y"}, reserveSpace, reserveSpaceSizeInBytes);
  });
}

miopenStatus_t miopenDropoutBackward(miopenHandle_t handle, miopenDropoutDescriptor_t dropoutDesc,
                                     miopenTensorDescriptor_t noise_shape, miopenTensorDescriptor_t dyDesc,
                                     const void* dy, miopenTensorDescriptor_t dxDesc, void* dx, void* reserveSpace,
                                     size_t reserveSpaceSizeInBytes) {
  return guarded([&] {
    drop(Direction::backward, required(handle, "handle"), required(dropoutDesc, "dropoutDesc"), noise_shape,
         {dyDesc, dy, "dy"}, {dxDesc, dx, "dx"}, reserveSpace, reserveSpaceSizeInBytes);
  });
}
