#include <algorithm>

#include "dnnl/operation.hpp"

struct dnnl_primitive_desc_iterator {
  tenon::onednn::SharedOperation operation;  // Null past the end.
};

namespace tenon::onednn {
namespace {

/// A kind of primitive that is made from an operation descriptor.
struct Family {
  dnnl_primitive_kind_t kind;
  dnnl_query_t query;
  SharedOperation (*make)(const void* desc, const Request& request);
};

constexpr Family families[] = {
    {dnnl_binary, dnnl_query_binary_d, make_binary},
    {dnnl_convolution, dnnl_query_convolution_d, make_convolution},
    {dnnl_deconvolution, dnnl_query_deconvolution_d, make_convolution},
    {dnnl_eltwise, dnnl_query_eltwise_d, make_eltwise},
    {dnnl_inner_product, dnnl_query_inner_product_d, make_inner_product},
    {dnnl_lrn, dnnl_query_lrn_d, make_lrn},
    {dnnl_batch_normalization, dnnl_query_batch_normalization_d, make_batch_normalization},
    {dnnl_layer_normalization, dnnl_query_layer_normalization_d, make_layer_normalization},
    {dnnl_matmul, dnnl_query_matmul_d, make_matmul},
    {dnnl_pooling, dnnl_query_pooling_d, make_pooling},
    {dnnl_pooling_v2, dnnl_query_pooling_v2_d, make_pooling},
    {dnnl_prelu, dnnl_query_prelu_d, make_prelu},
    {dnnl_reduction, dnnl_query_reduction_d, make_reduction},
    {dnnl_rnn, dnnl_query_rnn_d, make_rnn},
    {dnnl_shuffle, dnnl_query_shuffle_d, make_shuffle},
    {dnnl_resampling, dnnl_query_resampling_d, make_resampling},
    {dnnl_softmax, dnnl_query_softmax_d, make_softmax},
    {dnnl_logsoftmax, dnnl_query_logsoftmax_d, make_softmax},
    {dnnl_softmax_v2, dnnl_query_softmax_v2_d, make_softmax},
};

const Family* find_family(dnnl_primitive_kind_t kind) {
  const Family* found =
      std::find_if(std::begin(families), std::end(families), [&](const Family& family) { return family.kind == kind; });
  return found != std::end(families) ? found : nullptr;
}

SharedOperation make_operation(const_dnnl_op_desc_t desc, const_dnnl_primitive_attr_t attr, dnnl_engine_t engine,
                               const_dnnl_primitive_desc_t hint) {
  const dnnl_primitive_kind_t kind = required(static_cast<const dnnl_primitive_kind_t*>(desc), "op_desc");
  require(dnnl_reorder < kind && kind <= dnnl_softmax_v2, "op_desc", "its kind is ", Named{dnnl_prim_kind2str, kind});
  const Family* family = find_family(kind);
  if (family == nullptr) fail(ErrorKind::unsupported, dnnl_prim_kind2str(kind), "this primitive is not supported");
  return family->make(desc, {required(engine, "engine"), attr, hint != nullptr ? hint->operation.get() : nullptr});
}

const Parameter* find_parameter(const Operation& operation, dnnl_query_t what, int index) {
  for (const Parameter& parameter : operation.parameters()) {
    const Role& role = parameter.role;
    if (what == dnnl_query_exec_arg_md ? role.arg == index : role.query == what && role.index == index)
      return &parameter;
  }
  return nullptr;
}

bool asks_for_memory_desc(dnnl_query_t what) {
  return (dnnl_query_some_md < what && what <= dnnl_query_scratchpad_md) || what == dnnl_query_exec_arg_md;
}

// Pooling and softmax keep the second version's descriptor, which starts with the first's, and so answers for both.
// A deconvolution shares its maker with a convolution, but is no version of it.
bool asks_for_op_desc(const Operation& operation, dnnl_query_t what) {
  const Family* own = find_family(operation.kind());
  if (own == nullptr || what == dnnl_query_op_d || what == own->query) return own != nullptr;
  const auto is_version = [&](const Family& other) { return other.query == what && other.make == own->make; };
  return own->make != make_convolution && std::any_of(std::begin(families), std::end(families), is_version);
}

int count_parameters(const Operation& operation, bool written) {
  const auto matches = [&](const Parameter& parameter) { return parameter.role.written == written; };
  return static_cast<int>(std::count_if(operation.parameters().begin(), operation.parameters().end(), matches));
}

void query(const Operation& operation, dnnl_query_t what, int index, void* result) {
  require(result != nullptr, "result", "the pointer is null");
  const auto answer = [&]<class T>(T value) { *static_cast<T*>(result) = value; };
  if (asks_for_memory_desc(what)) {
    const Parameter* parameter = find_parameter(operation, what, index);
    const Desc* desc = parameter != nullptr ? parameter->desc : operation.undeclared_desc(what, index);
    return answer(desc != nullptr ? desc : &zero_desc);
  }
  if (asks_for_op_desc(operation, what)) return answer(operation.op_desc());

  switch (what) {
    case dnnl_query_engine:
    case dnnl_query_scratchpad_engine:
      return answer(operation.engine());
    case dnnl_query_primitive_kind:
      return answer(operation.kind() == dnnl_logsoftmax ? dnnl_softmax : operation.kind());
    case dnnl_query_num_of_inputs_s32:
    case dnnl_query_num_of_outputs_s32:
      return answer(count_parameters(operation, what == dnnl_query_num_of_outputs_s32));
    case dnnl_query_impl_info_str:
      return answer("tenon");
    case dnnl_query_memory_consumption_s64:
    case dnnl_query_cache_blob_id_size_s64:
      return answer(int64_t{0});
    case dnnl_query_cache_blob_id:
      return answer(static_cast<const uint8_t*>(nullptr));
    case dnnl_query_prop_kind:
      if (operation.prop_kind() == dnnl_prop_kind_undef) break;
      return answer(operation.prop_kind());
    case dnnl_query_reorder_src_engine:
    case dnnl_query_reorder_dst_engine:
      if (operation.kind() != dnnl_reorder) break;
      return answer(operation.parameters()[what == dnnl_query_reorder_src_engine ? 0 : 1].engine);
    default:
      break;
  }
  fail(ErrorKind::unsupported, dnnl_prim_kind2str(operation.kind()), "it has no answer to query ", what);
}

}  // namespace

extern "C" {

dnnl_status_t dnnl_primitive_desc_create(dnnl_primitive_desc_t* pd, const_dnnl_op_desc_t op_desc,
                                         const_dnnl_primitive_attr_t attr, dnnl_engine_t engine,
                                         const_dnnl_primitive_desc_t hint) {
  return guarded([&] { give_new(pd, make_operation(op_desc, attr, engine, hint)); });
}

dnnl_status_t dnnl_primitive_desc_clone(dnnl_primitive_desc_t* pd, const_dnnl_primitive_desc_t original) {
  return guarded([&] { give_new(pd, required(original, "original").operation); });
}

dnnl_status_t dnnl_primitive_desc_get_attr(const_dnnl_primitive_desc_t pd, const_dnnl_primitive_attr_t* attr) {
  return guarded([&] { required(attr, "attr") = &required(pd, "pd").operation->attr(); });
}

dnnl_status_t dnnl_primitive_desc_query(const_dnnl_primitive_desc_t pd, dnnl_query_t what, int index, void* result) {
  return guarded([&] { query(*required(pd, "pd").operation, what, index, result); });
}

const Desc* dnnl_primitive_desc_query_md(const_dnnl_primitive_desc_t pd, dnnl_query_t what, int index) {
  const Desc* desc = nullptr;
  if (asks_for_memory_desc(what)) dnnl_primitive_desc_query(pd, what, index, &desc);
  return desc;
}

int dnnl_primitive_desc_query_s32(const_dnnl_primitive_desc_t pd, dnnl_query_t what, int index) {
  int count = 0;
  if (what == dnnl_query_num_of_inputs_s32 || what == dnnl_query_num_of_outputs_s32)
    dnnl_primitive_desc_query(pd, what, index, &count);
  return count;
}

dnnl_status_t dnnl_primitive_desc_destroy(dnnl_primitive_desc_t pd) { return destroy(pd); }

dnnl_status_t dnnl_primitive_desc_iterator_create(dnnl_primitive_desc_iterator_t* iterator,
                                                  const_dnnl_op_desc_t op_desc, const_dnnl_primitive_attr_t attr,
                                                  dnnl_engine_t engine, const_dnnl_primitive_desc_t hint) {
  return guarded([&] { give_new(iterator, make_operation(op_desc, attr, engine, hint)); });
}

dnnl_primitive_desc_t dnnl_primitive_desc_iterator_fetch(const_dnnl_primitive_desc_iterator_t iterator) {
  dnnl_primitive_desc_t pd = nullptr;
  if (iterator != nullptr && iterator->operation) guarded([&] { give_new(&pd, iterator->operation); });
  return pd;
}

dnnl_status_t dnnl_primitive_desc_iterator_next(dnnl_primitive_desc_iterator_t iterator) {
  const dnnl_status_t status = guarded([&] { required(iterator, "iterator").operation = nullptr; });
  return status == dnnl_success ? dnnl_iterator_ends : status;
}

dnnl_status_t dnnl_primitive_desc_iterator_destroy(dnnl_primitive_desc_iterator_t iterator) {
  return destroy(iterator);
}

}  // extern "C"
}  // namespace tenon::onednn
