#pragma once

#include <memory>

#include "tenon/context.hpp"
#include "tenon/view.hpp"

namespace tenon::detail {

/// c = a * b + bias on the CPU, planned once for fixed layouts. A small product then skips most of the cost of a call.
class TENON_API PreparedMatmul {
 public:
  struct Data {
    const void* a;
    const void* b;
    const void* bias;
    void* c;
  };

  /// Null where preparing would not pay. The layouts have passed `check_matmul`, an absent bias is null, and a `packed`
  /// `b` is as `packing_for` has it.
  static std::unique_ptr<const PreparedMatmul> make(const Layout& a, const Layout& b, bool packed, const Layout* bias,
                                                    const Layout& c, MathMode math_mode);
  virtual ~PreparedMatmul() = default;

  /// Gives the bits that `matmul` would. It does nothing and returns false if the pointers need that function's checks,
  /// as when they are misaligned or their spans overlap.
  virtual bool try_run(const Data& data, const Context& context) const = 0;
};

}  // namespace tenon::detail
