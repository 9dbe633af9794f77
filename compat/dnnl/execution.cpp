#include "dnnl/execution.hpp"

#include <algorithm>

#include "dnnl/memory.hpp"
#include "tenon/detail/trace.hpp"

namespace tenon::onednn {

namespace {

bool reads_dst(const Operation& operation) {
  const std::vector<PostOp>& steps = operation.attr().post_ops.steps;
  return std::any_of(steps.begin(), steps.end(),
                     [](const PostOp& step) { return std::holds_alternative<SumStep>(step); });
}

/// One call of the engine gives the gradients of the data, and a second those of the weights.
bool runs_in_two_passes(const Operation& operation) {
  return operation.kind() == dnnl_rnn && operation.prop_kind() == dnnl_backward;
}

/// Whether `output` may replace `input` element for element, given one data handle for both.
bool lies_in_place(const Parameter& input, const Desc& output, const Operation& operation) {
  const bool is_state = input.role.arg == DNNL_ARG_DIFF_DST_ITER || input.role.arg == DNNL_ARG_DIFF_DST_ITER_C;
  if (input.role.written || (runs_in_two_passes(operation) && !is_state)) return false;
  Desc tensor = *input.desc;
  if (dnnl_data_type_size(tensor.data_type) != dnnl_data_type_size(output.data_type)) return false;
  tensor.data_type = output.data_type;
  // The first source with elements may be where it belongs already.
  const auto has_elements = [](const Parameter& other) { return other.bytes > 0; };
  if (operation.kind() == dnnl_concat && is_plain(tensor) &&
      std::none_of(operation.parameters().data(), &input, has_elements)) {
    std::copy_n(output.dims, output.ndims, tensor.dims);
    std::copy_n(output.padded_dims, output.ndims, tensor.padded_dims);
  }
  return dnnl_memory_desc_equal(&tensor, &output) != 0;
}

/// Whether `given` has the sizes that `wanted` has fixed.
bool completes(const Desc& given, const Desc& wanted) {
  const auto agree = [](int64_t size, int64_t fixed) { return size == fixed || fixed == DNNL_RUNTIME_DIM_VAL; };
  return std::equal(given.dims, given.dims + given.ndims, wanted.dims, wanted.dims + wanted.ndims, agree);
}

}  // namespace

Execution::Execution(const Operation& operation, const dnnl_stream& stream, std::span<const dnnl_exec_arg_t> arguments)
    : operation_(operation),
      parameters_(operation.parameters()),
      arguments_(arguments),
      context_{.stream = stream.queue.get(), .math_mode = operation.math_mode()} {
  require(stream.engine == operation.engine(), "stream", "it is on ", stream.engine->device,
          " but the primitive is on ", operation.engine()->device);
  if (parameters_.size() > std::size(few_handles_)) {
    many_handles_.resize(parameters_.size());
    handles_ = many_handles_.data();
  }
  for (std::size_t i = 0; i < parameters_.size(); ++i) handles_[i] = checked_handle(parameters_[i]);
  if (!operation.has_blocks() && !runs_in_two_passes(operation)) return;
  for (const Parameter& output : parameters_) {
    if (!output.role.written) continue;
    for (const Parameter& other : parameters_) {
      if (&other != &output) check_apart(output, other);
    }
  }
}

// An engine that sees the tensors piece by piece, or pass by pass, cannot tell in time that one overwrites another.
// Tensors with gaps may interleave, and are left to it.
void Execution::check_apart(const Parameter& a, const Parameter& b) const {
  const auto start_of = [&](const Parameter& parameter) {
    return reinterpret_cast<std::intptr_t>(handles_[&parameter - parameters_.data()]);
  };
  const auto is_gapless = [](const Parameter& parameter) {
    if (parameter.bytes == 0) return false;
    const Layout padded(type_from(parameter.desc->data_type, "memory"), padded_shape_of(*parameter.desc));
    return parameter.bytes == padded.count() * size_of(padded.type());
  };
  if (start_of(a) + a.bytes <= start_of(b) || start_of(b) + b.bytes <= start_of(a) || !is_gapless(a) || !is_gapless(b))
    return;
  require(start_of(a) == start_of(b) && lies_in_place(b, *a.desc, operation_), a.role.name, "it overlaps ",
          b.role.name);
}

inline const dnnl_memory& Execution::require_memory(const Role& role, const dnnl_engine* engine) const {
  const dnnl_memory* memory = find_memory(role);
  require(memory != nullptr, role.name, "this argument is missing (its number is ", role.arg, ")");
  require(memory->handle != nullptr || memory->bytes == 0, role.name, "its data handle is null");
  require(memory->engine == engine, role.name, "it is on ", memory->engine->device, " but the primitive expects it on ",
          engine->device);
  return *memory;
}

// Clients pass memory of another shape over the same bytes, and 8-bit data under either sign, so only what would make
// the primitive misread elements or leave the buffer is refused.
inline void* Execution::checked_handle(const Parameter& parameter) const {
  if (parameter.bytes == 0 && !parameter.at_runtime) return nullptr;
  const char* name = parameter.role.name;
  const dnnl_memory& memory = require_memory(parameter.role, parameter.engine);
  const Desc& given = memory.desc;
  const Desc& wanted = *parameter.desc;
  const bool same_type =
      given.data_type == wanted.data_type || (given.data_type >= dnnl_s8 && wanted.data_type >= dnnl_s8);
  if (parameter.at_runtime) {
    if (same_type && completes(given, wanted) && is_plain(given)) return memory.handle;
    fail(ErrorKind::invalid_argument, name, "the memory is ", shape_of(given), " of ",
         Named{dnnl_dt2str, given.data_type}, ", but must be ", Named{dnnl_dt2str, wanted.data_type},
         " with no blocks, and have the sizes that the primitive fixed");
  }
  if (same_type && memory.bytes >= parameter.bytes) return memory.handle;
  fail(ErrorKind::invalid_argument, name, "the memory is ", shape_of(given), " of ",
       Named{dnnl_dt2str, given.data_type}, " in ", memory.bytes, " bytes, but the primitive expects ",
       shape_of(wanted), " of ", Named{dnnl_dt2str, wanted.data_type}, " in ", parameter.bytes);
}

const dnnl_memory* Execution::find_memory(const Role& role) const {
  for (const dnnl_exec_arg_t& argument : arguments_) {
    if (argument.arg == role.arg && argument.memory != nullptr) return argument.memory;
  }
  return nullptr;
}

Buffer Execution::buffer(const Parameter& parameter) const {
  const dnnl_memory* memory = find_memory(parameter.role);
  if (parameter.at_runtime) return {&memory->desc, memory->handle, parameter.engine->device};
  return {parameter.desc, memory != nullptr ? memory->handle : nullptr, parameter.engine->device};
}

Buffer Execution::buffer(const Role& role) const { return buffer(parameters_[index_of(role)]); }

Buffer Execution::staged(const Role& role, dnnl_data_type_t type, const Dims& order) {
  const Buffer original = buffer(role);
  StandIn& stand_in =
      stand_ins_.emplace_front(StandIn{role, describe(original.desc->ndims, original.desc->dims, type)});
  lay_out(stand_in.desc, order.empty() ? row_major_order(stand_in.desc.ndims) : order);
  if (!scratch_) scratch_.emplace(original.device, context_);
  stand_in.buffer = {&stand_in.desc, scratch_->take<char>(extent_in_bytes(stand_in.desc)), original.device};
  if (detail::tracing()) {
    detail::trace(detail::text(dnnl_prim_kind2str(operation_.kind()), ": ", role.name, " goes through a ",
                               order.empty() ? "row-major" : "plain", " copy"));
  }
  if (!role.written || reads_dst(operation_)) copy(original, stand_in.buffer, context_);
  return stand_in.buffer;
}

Buffer Execution::plain(const Role& role) {
  const Buffer original = buffer(role);
  return is_plain(*original.desc) ? original : staged(role, original.desc->data_type);
}

View Execution::unprepared_view(const Parameter& parameter) {
  const Role& role = parameter.role;
  if (!parameter.at_runtime) return plain(role).view();
  const Buffer given = buffer(parameter);
  return given.view(
      Layout(type_from(parameter.desc->data_type, role.name), shape_of(*given.desc), strides_of(*given.desc)));
}

std::optional<View> Execution::view_if_declared(const Role& role) {
  if (index_of(role) == parameters_.size()) return std::nullopt;
  return view(role);
}

ConstView Execution::values(const Role& role, const Layout& layout) const {
  const Device device = operation_.engine()->device;
  if (layout.count() == 0) return {nullptr, layout, device};
  const dnnl_memory& memory = require_memory(role, operation_.engine());
  const Type type = type_from(memory.desc.data_type, role.name);
  const int64_t count = memory.bytes / size_of(type) - memory.desc.offset0;
  require(type == layout.type() && count >= layout.count(), role.name, "the memory holds ", count, " of ", type,
          ", but the primitive expects ", layout.count(), " of ", layout.type());
  return Buffer{&memory.desc, memory.handle, device}.view(layout);
}

void Execution::finish() {
  for (const StandIn& stand_in : stand_ins_) {
    if (stand_in.role.written) copy(stand_in.buffer, buffer(stand_in.role), context_);
  }
  if (!operation_.has_blocks()) return;
  for (const Parameter& parameter : operation_.parameters()) {
    if (parameter.role.written) zero_padding(buffer(parameter), context_);
  }
}

}  // namespace tenon::onednn
