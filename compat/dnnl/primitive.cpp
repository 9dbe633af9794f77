#include "dnnl/execution.hpp"

struct dnnl_primitive {
  dnnl_primitive_desc pd;
};

namespace tenon::onednn {
namespace {

void refuse_blob() { fail(ErrorKind::unsupported, "blob", "primitives hold no compiled code to save or load"); }

}  // namespace

extern "C" {

dnnl_status_t dnnl_primitive_create(dnnl_primitive_t* primitive, const_dnnl_primitive_desc_t pd) {
  return guarded([&] { give_new(primitive, required(pd, "pd")); });
}

dnnl_status_t dnnl_primitive_get_primitive_desc(const_dnnl_primitive_t primitive, const_dnnl_primitive_desc_t* pd) {
  return guarded([&] { required(pd, "pd") = &required(primitive, "primitive").pd; });
}

dnnl_status_t dnnl_primitive_execute(const_dnnl_primitive_t primitive, dnnl_stream_t stream, int count,
                                     const dnnl_exec_arg_t* args) {
  return guarded([&] {
    const Operation& operation = *required(primitive, "primitive").pd.operation;
    require(count == 0 || (count > 0 && args != nullptr), "args", "there must be ", count, " of them");
    Execution execution(operation, required(stream, "stream"), {args, static_cast<std::size_t>(count)});
    operation.execute(execution);
    execution.finish();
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
