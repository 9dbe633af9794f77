#include <bit>

#include "attributes.hpp"

namespace differential {
namespace {

void reorder(Trial& trial) {
  const Dims shape = trial.shape(1, 6);
  const int open = trial.say("open", trial.one_in(10) ? trial.mask(rank_of(shape)) : -1);
  const auto draw_tensor = [&](const char* name, int row_major_in) {
    const Type type = trial.type();
    return open >= 0 || trial.one_in(row_major_in) ? trial.row_major(name, shape, type)
                                                   : trial.tensor(name, shape, type, 50);
  };
  const Desc src = draw_tensor("src", 8);
  const Desc dst = draw_tensor("dst", 2);
  const Desc from = open >= 0 ? opened(src, open) : src;
  const Desc to = open >= 0 ? opened(dst, open) : dst;
  Attributes attributes(trial, src, dst, {.scales = true, .zero_points = trial.one_in(2)});
  if (trial.one_in(4) && attributes.count(dnnl_sum) == 0) {
    CALL(post_ops_append_sum, attributes.post_ops(), trial.say("sum", trial.one_of({1.0F, -0.5F})));
    attributes.update();
  }
  trial.allow(known::ignored_sum, attributes.sum_zero_point);
  const auto mask = static_cast<unsigned>(std::max(attributes.scales_mask, 1));
  trial.allow(known::scattered_mask, !std::has_single_bit((mask >> std::countr_zero(mask)) + 1));
  dnnl_primitive_desc_t pd = nullptr;
  dnnl_engine_t engine = Library::in_use->engine;
  CALL(reorder_primitive_desc_create, &pd, &from, engine, &to, engine, attributes.get());
  trial.input(DNNL_ARG_SRC, src, trial.one_of<Values>({{-4, 4, 0.25}, {-255, 255}}));
  trial.output(DNNL_ARG_DST, dst);
  trial.run(owned(pd));
}

/// Into s8 weights that their sums follow. They are compared byte for byte.
void compensation(Trial& trial) {
  const bool grouped = trial.one_in(2);
  Dims shape = {trial.size(20), trial.size(20), trial.integer(1, 3), trial.integer(1, 3)};
  if (grouped) shape.insert(shape.begin(), trial.integer(1, 3));
  const dnnl_format_tag_t tag = grouped ? trial.one_of({dnnl_hwigo, dnnl_gOIhw2i8o4i, dnnl_gOIhw4i16o4i})
                                        : trial.one_of({dnnl_hwio, dnnl_OIhw2i8o4i, dnnl_OIhw4i16o4i});
  const Desc src = trial.row_major("src", shape, trial.one_of({dnnl_f32, dnnl_s8}));
  Desc dst = tagged(shape, dnnl_s8, tag);
  const int mask = grouped ? 3 : 1;
  trial.say("dst", DNNL(fmt_tag2str)(tag));
  dst.extra = {trial.say("flags", trial.one_of<uint64_t>({0x1, 0x3, 0x8, 0x9, 0xb})), mask, 1, mask};
  if ((dst.extra.flags & dnnl_memory_extra_flag_scale_adjust) != 0) dst.extra.scale_adjust = 0.5;
  const Attributes attributes(trial);
  const float scale = trial.say("scale", trial.one_of({1.0F, 4.0F}));
  CALL(primitive_attr_set_output_scales, attributes.get(), 1, 0, &scale);
  dnnl_primitive_desc_t pd = nullptr;
  dnnl_engine_t engine = Library::in_use->engine;
  CALL(reorder_primitive_desc_create, &pd, &src, engine, &dst, engine, attributes.get());
  trial.input(DNNL_ARG_SRC, src, {-100, 100});
  trial.output(DNNL_ARG_DST, dst);
  trial.run(owned(pd));
}

/// Runs a sum or a concatenation.
void run_on_sources(Trial& trial, const Pd& pd, const std::vector<Desc>& sources, const Desc& dst, bool in_place) {
  for (int i = 0; i < std::ssize(sources); ++i) trial.input(DNNL_ARG_MULTIPLE_SRC + i, sources[i]);
  trial.output(DNNL_ARG_DST, dst, in_place ? DNNL_ARG_MULTIPLE_SRC : 0);
  trial.run(pd);
}

/// Now and then the client leaves it to the primitive, and `given` is then null.
Desc draw_dst(Trial& trial, const Dims& shape, Type type, const Desc& first, bool& given) {
  given = trial.say("dst_given", !trial.one_in(5));
  if (!given) return tagged(shape, first.data_type, dnnl_format_tag_any);
  return trial.tensor("dst", shape, trial.one_in(4) ? trial.type() : type, 4);
}

void sum(Trial& trial) {
  const Dims shape = trial.shape(1, 6);
  const Type type = trial.type();
  std::vector<Desc> sources(trial.integer(1, 5));
  std::vector<float> scales;
  for (Desc& source : sources) {
    source = trial.tensor("src", shape, trial.one_in(6) ? trial.type() : type, 100);
    scales.push_back(trial.say("scale", trial.one_of({1.0F, 1.0F, 0.5F, -2.0F})));
  }
  bool given = false;
  const Desc dst = draw_dst(trial, shape, type, sources[0], given);
  const Attributes attributes(trial, dst, dst);
  const int count = trial.say("count", trial.mostly(static_cast<int>(sources.size()), {0, -1}));
  dnnl_primitive_desc_t pd = nullptr;
  CALL(sum_primitive_desc_create, &pd, given ? &dst : nullptr, count, scales.data(), sources.data(), attributes.get(),
       Library::in_use->engine);
  run_on_sources(trial, owned(pd), sources, dst, true);
}

void concat(Trial& trial) {
  Dims shape = trial.shape(1, 6, 200);
  const int axis = trial.integer(0, rank_of(shape) - 1);
  const Type type = trial.type();
  std::vector<Desc> sources(trial.integer(1, 4));
  dnnl_dim_t total = 0;
  for (Desc& source : sources) {
    total += shape[axis] = trial.one_in(15) ? 0 : trial.size(16);
    const bool retyped = trial.one_in(20);
    trial.allow(known::type_mix, retyped);
    source = trial.tensor("src", shape, retyped ? trial.type() : type, 100);
  }
  shape[axis] = total;
  bool given = false;
  const Desc dst = draw_dst(trial, shape, type, sources[0], given);
  const Attributes attributes(trial, dst, dst);
  const int count = trial.say("count", trial.mostly(static_cast<int>(sources.size()), {0, -1}));
  dnnl_primitive_desc_t pd = nullptr;
  CALL(concat_primitive_desc_create, &pd, given ? &dst : nullptr, count, trial.say("axis", axis), sources.data(),
       attributes.get(), Library::in_use->engine);
  run_on_sources(trial, owned(pd), sources, dst, false);
}

void shuffle(Trial& trial) {
  Dims shape = trial.shape(1, 6, 300);
  const int axis = trial.axis(rank_of(shape));
  const int group = trial.integer(1, 4);
  if (0 <= axis && axis < rank_of(shape)) shape[axis] *= group;
  const Type type = trial.type();
  trial.allow(known::empty_axis, count_of(shape) == 0);
  const Desc data = trial.tensor("data", shape, type);
  const int group_size = trial.say("group_size", trial.mostly(group, {0, -1, 1000, group + 1}));
  dnnl_shuffle_desc_t desc;
  CALL(shuffle_forward_desc_init, &desc, trial.forward(), &data, axis, group_size);
  const Attributes attributes(trial, data, data);
  if (trial.one_in(2)) {
    trial.input(DNNL_ARG_SRC, data, {-100, 100});
    trial.output(DNNL_ARG_DST, data);
    return trial.run(trial.create(&desc, attributes.get()));
  }
  const Pd hint = trial.create(&desc);
  const Desc diff = trial.tensor("diff", shape, type, 4);
  CALL(shuffle_backward_desc_init, &desc, &diff, axis, group_size);
  trial.input(DNNL_ARG_DIFF_DST, diff, {-100, 100});
  trial.output(DNNL_ARG_DIFF_SRC, diff);
  trial.run(trial.create(&desc, attributes.get(), hint));
}

const Family families[] = {{"reorder", 2000, reorder},
                           {"compensation", 100, compensation},
                           {"sum", 600, sum},
                           {"concat", 800, concat},
                           {"shuffle", 600, shuffle}};

}  // namespace
}  // namespace differential
