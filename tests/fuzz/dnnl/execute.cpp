#include <algorithm>

#include "fuzz/dnnl/trial.hpp"
#include "fuzz/storage.hpp"

namespace tenon::fuzz {
namespace {

/// The elements from the data handle through the last one, by the descriptor's definition.
double extent_of(const Desc& desc) {
  if (count_of(shape_of(desc)) == 0) return 0;
  const dnnl_blocking_desc_t& blocking = desc.format_desc.blocking;
  Shape last(desc.padded_dims, desc.padded_dims + desc.ndims);
  for (int64_t& position : last) --position;
  auto offset = static_cast<double>(desc.offset0);
  int64_t stride = 1;
  for (int i = blocking.inner_nblks - 1; i >= 0; stride *= blocking.inner_blks[i--]) {
    int64_t& position = last[blocking.inner_idxs[i]];
    offset += static_cast<double>(position % blocking.inner_blks[i] * stride);
    position /= blocking.inner_blks[i];
  }
  for (int axis = 0; axis < desc.ndims; ++axis) offset += count_of({last[axis], blocking.strides[axis]});
  return offset + 1;
}

double padded_count_of(const Desc& desc) { return count_of({desc.padded_dims, desc.padded_dims + desc.ndims}); }
bool is_gapless(const Desc& desc) { return extent_of(desc) == padded_count_of(desc); }

bool has_few_rows(const Desc& desc) {
  Shape shape = shape_of(desc);
  std::erase(shape, 0);
  return count_of(shape) <= most_elements;
}

bool is_small(const Desc& desc) {
  const auto is_open = [&](const int64_t* values) {
    return std::count(values, values + desc.ndims, DNNL_RUNTIME_DIM_VAL) > 0;
  };
  return !is_open(desc.dims) && !is_open(desc.format_desc.blocking.strides) && desc.offset0 >= 0 &&
         padded_count_of(desc) <= most_elements && extent_of(desc) <= most_elements &&
         static_cast<double>(dnnl_memory_desc_get_size(&desc)) <= 8 * most_elements;
}

std::vector<int> argument_numbers(const_dnnl_primitive_desc_t pd) {
  std::vector<int> numbers = {DNNL_ARG_BIAS,       DNNL_ARG_DIFF_BIAS,
                              DNNL_ARG_DIFF_SCALE, DNNL_ARG_DIFF_SHIFT,
                              DNNL_ARG_WORKSPACE,  DNNL_ARG_ATTR_POST_OP_DW | DNNL_ARG_WEIGHTS,
                              DNNL_ARG_SCRATCHPAD, DNNL_ARG_ATTR_POST_OP_DW | DNNL_ARG_BIAS};
  for (const int first : {DNNL_ARG_SRC, DNNL_ARG_DST, DNNL_ARG_WEIGHTS, DNNL_ARG_MEAN, DNNL_ARG_DIFF_SRC,
                          DNNL_ARG_DIFF_DST, DNNL_ARG_DIFF_WEIGHTS}) {
    numbers.insert(numbers.end(), {first, first + 1, first + 2, first + 3});
  }
  for (int i = 0; i < dnnl_primitive_desc_query_s32(pd, dnnl_query_num_of_inputs_s32, 0); ++i)
    numbers.push_back(DNNL_ARG_MULTIPLE_SRC + i);
  for (int i = 0; i < 32; ++i) numbers.push_back(DNNL_ARG_ATTR_MULTIPLE_POST_OP(i) | DNNL_ARG_SRC_1);
  return numbers;
}

bool is_input(int arg) {
  return arg < DNNL_ARG_DST || (DNNL_ARG_WEIGHTS <= arg && arg <= DNNL_ARG_BIAS) ||
         (DNNL_ARG_DIFF_DST <= arg && arg < DNNL_ARG_DIFF_WEIGHTS) || arg > DNNL_ARG_DIFF_SHIFT;
}

struct Argument {
  int number;
  Storage storage;
  Owned<dnnl_memory> memory;
};

/// The buffer ends with the last element, unless a compensation follows. Memory that may stand in for another tensor
/// needs all the bytes that its descriptor claims.
Argument allocate(Draw& draw, int number, const Desc& desc, bool may_stand_in) {
  const std::size_t extent = static_cast<std::size_t>(extent_of(desc)) * dnnl_data_type_size(desc.data_type);
  Storage storage(draw, std::max(extent, may_stand_in || desc.extra.flags != 0 ? dnnl_memory_desc_get_size(&desc) : 0));
  dnnl_memory_t memory = nullptr;
  expect(succeeds(dnnl_memory_create(&memory, &desc, cpu_engine(), storage.data())),
         "a primitive's descriptors make memory objects", tenon_last_error());
  return {number, std::move(storage), {memory, dnnl_memory_destroy}};
}

/// Drops an argument, or gives one the memory of another: in place, if the two are alike.
void spoil(Draw& draw, std::vector<dnnl_exec_arg_t>& list) {
  const auto any = [&]() -> dnnl_memory_t& { return list[draw.integer(0, static_cast<int>(list.size()) - 1)].memory; };
  any() = draw.one_in(8) ? nullptr : any();
}

dnnl_status_t run(const_dnnl_primitive_desc_t pd, const std::vector<dnnl_exec_arg_t>& list) {
  dnnl_primitive_t primitive = nullptr;
  dnnl_stream_t stream = nullptr;
  expect(succeeds(dnnl_primitive_create(&primitive, pd)), "a descriptor makes a primitive", tenon_last_error());
  dnnl_stream_create(&stream, cpu_engine(), dnnl_stream_default_flags);
  const dnnl_status_t status = dnnl_primitive_execute(primitive, stream, static_cast<int>(list.size()), list.data());
  dnnl_stream_destroy(stream);
  dnnl_primitive_destroy(primitive);
  return status;
}

}  // namespace

bool execute(Draw& draw, const_dnnl_primitive_desc_t pd, const Extras& extras) {
  Extras tensors = extras;
  for (const int number : argument_numbers(pd)) {
    const Desc& desc = *dnnl_primitive_desc_query_md(pd, dnnl_query_exec_arg_md, number);
    if (desc.ndims > 0) tensors.emplace(number, desc);
  }
  std::erase_if(tensors, [](const auto& tensor) { return tensor.second.ndims == 0; });
  const auto all_are = [&](bool (*test)(const Desc&)) {
    return std::all_of(tensors.begin(), tensors.end(), [&](const auto& tensor) { return test(tensor.second); });
  };
  dnnl_primitive_kind_t kind = dnnl_undefined_primitive;
  dnnl_primitive_desc_query(pd, dnnl_query_primitive_kind, 0, &kind);
  // A recurrent network takes time and scratch for each step and sample, even if it has no channels.
  if (!all_are(is_small) || (kind == dnnl_rnn && !all_are(has_few_rows))) return false;

  const bool spoilt = !tensors.empty() && draw.one_in(12);
  std::vector<Argument> arguments;
  std::vector<dnnl_exec_arg_t> list;
  for (const auto& [number, desc] : tensors) {
    arguments.push_back(allocate(draw, number, desc, spoilt));
    list.push_back({number, arguments.back().memory.get()});
  }
  if (spoilt) spoil(draw, list);

  const bool computed = succeeds(run(pd, list));
  // Extras can disagree with the descriptor, and a workspace here holds noise.
  const bool may_refuse = spoilt || !extras.empty() || tensors.contains(DNNL_ARG_WORKSPACE);
  expect(computed || may_refuse, "what was accepted is computed", tenon_last_error());
  // An overlap of tensors with gaps may come to light only in a later piece or pass.
  for (const Argument& argument : arguments) {
    if (argument.storage.is_unchanged()) continue;
    expect(computed || (spoilt && !all_are(is_gapless)), "a refusal writes nothing", tenon_last_error());
    expect(spoilt || !is_input(argument.number), "inputs stay as they are");
  }
  return computed;
}

}  // namespace tenon::fuzz
