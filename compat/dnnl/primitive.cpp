#include "dnnl/execution.hpp"
#include "dnnl/verbose.hpp"
#include "tenon/runtime.hpp"

struct dnnl_primitive {
  dnnl_primitive_desc pd;
};

namespace tenon::onednn {
namespace {

void refuse_blob() { fail(ErrorKind::unsupported, "blob", "primitives hold no compiled code to save or load"); }

[[gnu::always_inline]] inline void execute(const Operation& operation, const dnnl_stream& stream,
                                           std::span<const dnnl_exec_arg_t> arguments) {
  Execution execution(operation, stream, arguments);
  operation.execute(execution);
  execution.finish();
}

[[gnu::cold]] void execute_and_report(const Operation& operation, const dnnl_stream& stream,
                                      std::span<const dnnl_exec_arg_t> arguments) {
  const auto wait = [&] { synchronize(stream.engine->device, {.stream = stream.queue.get()}); };
  wait();
  const Report report(Event::execution);
  execute(operation, stream, arguments);
  wait();
  report.print(operation);
}

}  // namespace

extern "C" {

dnnl_status_t dnnl_primitive_create(dnnl_primitive_t* primitive, const_dnnl_primitive_desc_t pd) {
  return guarded([&] {
    const Operation& operation = *required(pd, "pd").operation;
    required(primitive, "primitive");
    if (is_reported(Event::creation)) Report(Event::creation).print(operation);
    give_new(primitive, *pd);
  });
}

dnnl_status_t dnnl_primitive_get_primitive_desc(const_dnnl_primitive_t primitive, const_dnnl_primitive_desc_t* pd) {
  return guarded([&] { required(pd, "pd") = &required(primitive, "primitive").pd; });
}

dnnl_status_t dnnl_primitive_execute(const_dnnl_primitive_t primitive, dnnl_stream_t stream, int count,
                                     const dnnl_exec_arg_t* args) {
  return guarded([&] {
    const Operation& operation = *required(primitive, "primitive").pd.operation;
    require(count == 0 || (count > 0 && args != nullptr), "args", "there must be ", count, " of them");
    const std::span arguments(args, count);
    if (is_reported(Event::execution)) return execute_and_report(operation, required(stream, "stream"), arguments);
    execute(operation, required(stream, "stream"), arguments);
  });
}

dnnl_status_t dnnl_primitive_destroy(dnnl_primitive_t primitive) { return destroy(primitive); }

dnnl_status_t dnnl_primitive_get_cache_blob(const_dnnl_primitive_t /*primitive*/, size_t* /*size*/, uint8_t* /*blob*/) {
  return guarded(refuse_blob);
}

dnnl_status_t dnnl_primitive_create_from_cache_blob(dnnl_primitive_t* /*primitive*/, const_dnnl_primitive_desc_t /*pd*/,
                                                    size_t /*size*/, const uint8_t* /*blob*/) {
  return guarded(refuse_blob);
}

}  // extern "C"
}  // namespace tenon::onednn
