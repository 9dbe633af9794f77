#include "fuzz/dnnl/trial.hpp"

namespace tenon::fuzz {
namespace {

void query(Draw& draw, const_dnnl_primitive_desc_t pd) {
  const int what = draw.one_of({draw.integer(0, 14), draw.integer(64, 86), draw.integer(128, 137), 255});
  const auto index = static_cast<int>(draw.spoilt(draw.integer(0, 4)));
  int64_t answer = 0;  // Each is a number or a pointer.
  succeeds(dnnl_primitive_desc_query(pd, static_cast<dnnl_query_t>(what), index, draw.rarely() ? nullptr : &answer));
  dnnl_primitive_desc_query_s32(pd, static_cast<dnnl_query_t>(what), index);
  dnnl_memory_desc_get_size(dnnl_primitive_desc_query_md(pd, static_cast<dnnl_query_t>(what), index));
}

}  // namespace

dnnl_engine_t cpu_engine() {
  dnnl_engine_t engine = nullptr;
  dnnl_engine_create(&engine, dnnl_cpu, 0);
  return engine;
}

void Trial::run(const Create& create) {
  ++tally.drawn;
  dnnl_primitive_desc_t made = nullptr;
  if (!succeeds(create(&made, nullptr))) return expect(made == nullptr, "a refusal gives no descriptor");
  Owned<dnnl_primitive_desc> pd(made, dnnl_primitive_desc_destroy);
  Extras needed = extras;
  if (one_in(2) && succeeds(create(&made, draw_attributes(*this, pd.get(), needed).get()))) pd.reset(made);
  ++tally.accepted;
  if (one_in(4)) query(*this, pd.get());
  tally.executed += execute(*this, pd.get(), needed) ? 1 : 0;
  if (hint_ == nullptr) hint_ = std::move(pd);
}

}  // namespace tenon::fuzz
