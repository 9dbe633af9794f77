#pragma once

#include "dnnl/execution.hpp"
#include "tenon/epilogue.hpp"

namespace tenon::onednn {

/// `part` becomes the steps of `whole` on one piece of their output.
void cut_steps(const Epilogue& whole, const Piece& piece, Epilogue& part);

/// Runs an element-wise operator on blocked tensors where they lie: piece by piece, in the blocks of the first such.
class Piecewise {
 public:
  /// `output` is declared, and every other tensor broadcasts to it.
  Piecewise(Execution& run, const Role& output);

  const Buffer& output() const { return output_; }

  /// The client's buffer if it fits the pieces, and otherwise a stand-in.
  Buffer input(const Role& role);

  /// Calls `visit(view_of)` for each piece, where `view_of(buffer)` gives that piece of an input or the output.
  /// Meanwhile the tensors of `steps` are cut down to the piece.
  template <class Visit>
  void for_each(Epilogue& steps, Visit visit) const {
    if (is_plain(*blocked_)) return visit([](const Buffer& buffer) { return buffer.view(); });
    const Epilogue whole = steps;
    for (const Piece& piece : cut(shape_of(*blocked_), {blocked_})) {
      cut_steps(whole, piece, steps);
      visit([&](const Buffer& buffer) { return buffer.view(piece); });
    }
  }

 private:
  Execution& run_;
  Buffer output_;
  const Desc* blocked_;  // The output's, while no tensor has blocks.
};

}  // namespace tenon::onednn
