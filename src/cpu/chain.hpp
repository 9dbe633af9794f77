#pragma once

#include <span>

#include "cpu/kernels/epilogue.hpp"
#include "tenon/context.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {

/// Steps that take each element of a whole tensor to `dst`: the epilogue's kernel on the tile loop.
///
/// Every tensor broadcasts to `dst` and may be `dst` itself. The chain refers to their views, and does not copy them.
class Chain {
 public:
  struct Link {
    Formula formula;
    const ConstView* operand;  ///< Null if it reads none.
    Type type;                 ///< What the operand is read as.
    float scale;               ///< Multiplies the operand.
  };

  Chain(const View& dst, int64_t most_steps) : dst_(dst), links_(scratch_.take<Link>(most_steps)) {}

  void append(const Formula& formula) { links_[count_++] = {formula, nullptr, Type::f32, 1}; }
  void append(const Formula& formula, const ConstView& operand, float scale = 1) {
    links_[count_++] = {formula, &operand, operand.type(), scale};
  }
  void append(std::span<const Step> steps);
  /// x *= factor
  void scale(float factor);

  /// dst = steps(src)
  void run(const ConstView& src, const Context& context) const;

 private:
  const View& dst_;
  detail::Scratch scratch_;
  Link* links_;
  int64_t count_ = 0;
};

}  // namespace tenon::cpu
