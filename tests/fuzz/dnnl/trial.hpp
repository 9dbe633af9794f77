#pragma once

#include <functional>
#include <map>
#include <memory>

#include "fuzz/dnnl/draw.hpp"

namespace tenon::fuzz {

template <class T>
using Owned = std::unique_ptr<T, dnnl_status_t (*)(T*)>;

/// A tensor of more is not allocated.
inline constexpr double most_elements = 1 << 16;

dnnl_engine_t cpu_engine();

/// What an execution needs beyond the tensors that its primitive descriptor describes, by argument number.
using Extras = std::map<int, Desc>;

/// Attributes for the primitive that `plain` describes without any. Adds to `extras` what they leave for execution.
Owned<dnnl_primitive_attr> draw_attributes(Draw& draw, const_dnnl_primitive_desc_t plain, Extras& extras);

/// Executes `pd`, if its tensors are small, on heap buffers with no byte to spare. Returns whether it computed.
bool execute(Draw& draw, const_dnnl_primitive_desc_t pd, const Extras& extras);

/// How far the requests of a family got.
struct Tally {
  long drawn = 0;
  long accepted = 0;
  long executed = 0;

  void operator+=(const Tally& more) {
    *this = {drawn + more.drawn, accepted + more.accepted, executed + more.executed};
  }
};

/// One input: a forward request, and then perhaps backward ones with the first as their hint.
class Trial : public Draw {
 public:
  using Draw::Draw;

  using Create = std::function<dnnl_status_t(dnnl_primitive_desc_t*, const_dnnl_primitive_attr_t)>;

  /// Creates a primitive descriptor, perhaps with attributes, queries it and executes it.
  void run(const Create& create);

  /// The same from the operation descriptor that `init` makes of `arguments`.
  template <class OpDesc, class... Parameters>
  void run(dnnl_status_t (*init)(OpDesc*, Parameters...), std::type_identity_t<Parameters>... arguments) {
    const auto desc = std::make_unique<OpDesc>();
    if (!succeeds(init(desc.get(), arguments...))) return void(++tally.drawn);
    run([&](dnnl_primitive_desc_t* pd, const_dnnl_primitive_attr_t attr) {
      return dnnl_primitive_desc_create(pd, desc.get(), attr, cpu_engine(), rarely() ? nullptr : hint_.get());
    });
  }

  /// The actual tensors behind descriptors with run-time sizes.
  Extras extras;
  Tally tally;

 private:
  Owned<dnnl_primitive_desc> hint_{nullptr, dnnl_primitive_desc_destroy};
};

// Each draws a problem of one family, and runs it.
void try_binary(Trial& trial);
void try_concat(Trial& trial);
void try_convolution(Trial& trial);
void try_eltwise(Trial& trial);
void try_gemm(Trial& trial);
void try_inner_product(Trial& trial);
void try_lrn(Trial& trial);
void try_matmul(Trial& trial);
void try_normalization(Trial& trial);
void try_pooling(Trial& trial);
void try_prelu(Trial& trial);
void try_reduction(Trial& trial);
void try_reorder(Trial& trial);
void try_resampling(Trial& trial);
void try_rnn(Trial& trial);
void try_shuffle(Trial& trial);
void try_softmax(Trial& trial);
void try_sum(Trial& trial);

}  // namespace tenon::fuzz
