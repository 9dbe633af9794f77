#include "trial.hpp"

namespace differential {
namespace {

const Desc& query_desc(const Pd& pd, dnnl_query_t what, int index = 0) {
  const Desc* desc = nullptr;
  CALL(primitive_desc_query, pd.get(), what, index, &desc);
  return *desc;
}

bool is_any(const Desc& desc) { return desc.format_kind == dnnl_format_kind_any; }
Type widened(Type type) { return is_integer(type) ? type : dnnl_f32; }

/// Of a PReLU post-op.
bool is_slopes(int arg) {
  return arg > DNNL_ARG_ATTR_MULTIPLE_POST_OP_BASE && arg % DNNL_ARG_ATTR_MULTIPLE_POST_OP_BASE == DNNL_ARG_WEIGHTS;
}

std::string outline(const Desc& desc) {
  return desc.ndims == 0 ? "none" : DNNL(dt2str)(desc.data_type) + (':' + to_string(shape_of(desc)));
}

}  // namespace

std::map<std::string, const Family*>& Family::all() {
  static std::map<std::string, const Family*> families;
  return families;
}

Pd owned(dnnl_primitive_desc_t pd) { return {pd, DNNL(primitive_desc_destroy)}; }

Trial::Trial(uint64_t seed, Opinion opinion, Outcome& outcome)
    : Draw(seed), opinion_(opinion), outcome_(outcome), usual_layout_(bits()), may_err_(one_in(6)) {}

Dims Trial::say(const char* name, const Dims& dims) {
  say(name, to_string(dims));
  return dims;
}

bool Trial::errs() {
  if (!may_err_ || !one_in(6)) return false;
  may_err_ = false;
  outcome_.words += " MISTAKE:";
  return true;
}

dnnl_alg_kind_t Trial::algorithm(dnnl_alg_kind_t good) {
  const dnnl_alg_kind_t kind = mostly(good, {dnnl_alg_kind_undef, dnnl_vanilla_gru, dnnl_eltwise_abs, dnnl_binary_add});
  say("algorithm", DNNL(alg_kind2str)(kind));
  return kind;
}

dnnl_prop_kind_t Trial::direction(dnnl_prop_kind_t good) {
  const dnnl_prop_kind_t kind = mostly(good, {dnnl_prop_kind_undef, dnnl_backward_bias});
  say("direction", DNNL(prop_kind2str)(kind));
  return kind;
}

Desc Trial::row_major(const char* name, const Dims& shape, Type type) {
  say(name, DNNL(dt2str)(type) + (':' + to_string(shape)));
  return strided(shape, opinion_.plain ? widened(type) : type);
}

Desc Trial::tensor(const char* name, Dims shape, Type type, int any_in) {
  if (errs()) {
    allow(known::mismatched_shapes);
    const int axis = integer(0, rank_of(shape) - 1);
    one_in(4) && rank_of(shape) < DNNL_MAX_NDIMS ? shape.push_back(2) : void(shape[axis] += 2);
  }
  const bool any = one_in(any_in);
  Draw style(one_in(4) ? bits() : usual_layout_);
  const Desc plain = row_major(name, shape, type);
  if (opinion_.plain) return plain;
  allow(known::any_source, any && any_in >= seldom_any);
  outcome_.words += any ? ":any" : ":";
  return any ? tagged(shape, type, dnnl_format_tag_any) : style.layout(shape, type, outcome_.words);
}

Pd Trial::create(const void* op_desc, const_dnnl_primitive_attr_t attr, const Pd& hint) const {
  dnnl_primitive_desc_t first = nullptr;
  CALL(primitive_desc_create, &first, op_desc, attr, Library::in_use->engine, hint.get());
  Pd pd = owned(first);
  if (!opinion_.last) return pd;
  dnnl_primitive_desc_iterator_t iterator = nullptr;
  CALL(primitive_desc_iterator_create, &iterator, op_desc, attr, Library::in_use->engine, hint.get());
  while (DNNL(primitive_desc_iterator_next)(iterator) == dnnl_success)
    pd = owned(DNNL(primitive_desc_iterator_fetch)(iterator));
  CALL(primitive_desc_iterator_destroy, iterator);
  return pd;
}

std::vector<double> Trial::values(const Desc& desc, Values range) {
  const int most = is_integer(desc.data_type) ? 127 : 255;  // What s8 and bf16 hold.
  const int low = std::max(static_cast<int>(range.low / range.step), desc.data_type == dnnl_u8 ? 0 : -most);
  const int high = std::min(static_cast<int>(range.high / range.step), most);
  const double step = is_integer(desc.data_type) ? std::max(range.step, 1.0) : range.step;
  Draw data(bits());
  std::vector<double> drawn(desc.ndims == 0 ? 0 : count_of(shape_of(desc)));
  for (double& value : drawn) value = data.integer(low, high) * step;
  return drawn;
}

void Trial::input(int arg, const Desc& desc, Values range) { input_values(arg, desc, values(desc, range)); }

void Trial::input_values(int arg, const Desc& desc, std::vector<double> data) {
  if (desc.ndims > 0) arguments_.push_back({arg, desc, std::move(data)});
}

void Trial::output(int arg, const Desc& desc) {
  if (desc.ndims > 0) arguments_.push_back({arg, desc, values(desc, {}), true});
}

void Trial::output(int arg, const Desc& desc, int source) {
  output(arg, desc);
  const auto found = std::ranges::find(arguments_, source, &Argument::arg);
  if (!one_in(4) || desc.ndims == 0 || found == arguments_.end()) return;
  if (widened(found->desc.data_type) != widened(desc.data_type) || shape_of(found->desc) != shape_of(desc)) return;
  arguments_.back().values = found->values;  // For a sum post-op, whether or not this opinion is in place.
  if (opinion_.plain || is_any(desc) || DNNL(memory_desc_equal)(&found->desc, &desc) == 0) return;
  arguments_.back().in_place_of = say("in_place_of", source);
}

void Trial::query(const Pd& pd) {
  const std::string run = "run " + std::to_string(runs_++) + ", ";
  const auto ask = [&]<class T>(dnnl_query_t what, T answer) {
    const dnnl_status_t status = DNNL(primitive_desc_query)(pd.get(), what, 0, &answer);
    std::string& text = outcome_.answers[run + "query " + std::to_string(what)] = DNNL(status2str)(status);
    if constexpr (std::is_same_v<T, int>) text += ' ' + std::to_string(answer);
    return answer;
  };
  for (const dnnl_query_t what : {dnnl_query_primitive_kind, dnnl_query_prop_kind}) ask(what, 0);
  if (std::ranges::none_of(arguments_, is_slopes, &Argument::arg)) {
    const auto count = [&](dnnl_query_t what) { return DNNL(primitive_desc_query_s32)(pd.get(), what, 0); };
    const int workspaces = query_desc(pd, dnnl_query_workspace_md).ndims > 0 ? 1 : 0;
    outcome_.answers[run + "the number of tensors"] =
        std::to_string(count(dnnl_query_num_of_inputs_s32) + count(dnnl_query_num_of_outputs_s32) - workspaces);
  }
  for (const dnnl_query_t what : {dnnl_query_engine, dnnl_query_scratchpad_engine, dnnl_query_reorder_src_engine})
    ask(what, dnnl_engine_t{});
  for (int what = dnnl_query_convolution_d; what <= dnnl_query_softmax_v2_d; ++what)
    ask(static_cast<dnnl_query_t>(what), const_dnnl_op_desc_t{});
  outcome_.implementation = ask(dnnl_query_impl_info_str, "");
  for (int what = dnnl_query_src_md; what <= dnnl_query_diff_dst_md; ++what) {
    for (int index = 0; index < 3; ++index) {
      const Desc& desc = query_desc(pd, static_cast<dnnl_query_t>(what), index);
      // Some of oneDNN's implementations ignore the index.
      const bool repeats = index > 0 && &desc == &query_desc(pd, static_cast<dnnl_query_t>(what));
      outcome_.answers[run + "query " + std::to_string(what) + " at " + std::to_string(index)] =
          outline(repeats ? Desc{} : desc);
    }
  }
  for (const Argument& argument : arguments_) {
    outcome_.answers[run + "the descriptor of argument " + std::to_string(argument.arg)] =
        outline(query_desc(pd, dnnl_query_exec_arg_md, argument.arg));
  }
}

void Trial::run(const Pd& pd) {
  const bool forgets = errs();
  allow(known::fails_late, !forgets);
  query(pd);
  std::map<int, Tensor> tensors;
  std::vector<dnnl_exec_arg_t> given;
  for (const auto& [arg, desc, data, written, in_place_of] : arguments_) {
    if (in_place_of == 0) {
      Tensor& tensor =
          tensors.emplace(arg, is_any(desc) ? query_desc(pd, dnnl_query_exec_arg_md, arg) : desc).first->second;
      if (!written || desc.extra.flags == 0) tensor.write(data);
    }
    given.push_back({arg, tensors.at(in_place_of == 0 ? arg : in_place_of).memory()});
  }
  if (forgets) {
    const int place = integer(0, static_cast<int>(given.size()) - 1);
    say("without", given[place].arg);
    allow(known::missing_slopes, std::ranges::any_of(arguments_, is_slopes, &Argument::arg));
    allow(known::unused_shift, given[place].arg == DNNL_ARG_SHIFT && tensors.contains(DNNL_ARG_DIFF_DST));
    allow(known::empty_axis, arguments_[place].values.empty());
    given.erase(given.begin() + place);
  }
  const Tensor scratchpad(query_desc(pd, dnnl_query_scratchpad_md));
  if (scratchpad.desc().ndims > 0) given.push_back({DNNL_ARG_SCRATCHPAD, scratchpad.memory()});
  if (const Desc& workspace = query_desc(pd, dnnl_query_workspace_md); workspace.ndims > 0) {
    if (!workspace_) workspace_.emplace(workspace);
    given.push_back({DNNL_ARG_WORKSPACE, workspace_->memory()});
  }

  dnnl_primitive_t primitive = nullptr;
  CALL(primitive_create, &primitive, pd.get());
  const std::shared_ptr<dnnl_primitive> owner(primitive, DNNL(primitive_destroy));
  CALL(primitive_execute, primitive, Library::in_use->stream, static_cast<int>(given.size()), given.data());
  CALL(stream_wait, Library::in_use->stream);
  for (const Argument& argument : arguments_) {
    if (argument.written)
      record(argument.arg, tensors.at(argument.in_place_of == 0 ? argument.arg : argument.in_place_of));
  }
  arguments_.clear();
  std::erase_if(outcome_.known, [](const Known& known) { return known.kind == Known::refused_late; });
}

Tensor Trial::filled(const Desc& desc, Values range) {
  Tensor tensor(desc);
  tensor.write(values(desc, range));
  return tensor;
}

void Trial::record(int arg, Tensor& tensor) {
  outcome_.results.push_back({arg, tensor.desc().data_type, tensor.read()});
  if (const char* damage = tensor.damage()) outcome_.damage = "argument " + std::to_string(arg) + ": " + damage;
}

}  // namespace differential
