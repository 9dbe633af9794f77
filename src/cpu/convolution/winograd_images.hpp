#pragma once

// Takes blocks of tiles from `src` to their points, and from their points to `dst`. A matrix of points has a row for
// each point and a column for each tile of the block, at which its channels start.

#include "cpu/convolution/filter_panels.hpp"
#include "cpu/convolution/result.hpp"
#include "cpu/convolution/winograd_plan.hpp"

namespace tenon::cpu {

/// A block of tiles by a block of weights, and by the same block of the following groups in a bundle.
struct WinogradPiece {
  Box block;
  FilterBlock weights;
  int64_t groups;
};

struct ImagePart {
  const Image& image;
  Box pixels;  ///< May be empty.
  Range channels;
};

class WinogradInputs {
 public:
  /// For blocks no larger than `largest`, a chunk at a time.
  WinogradInputs(const Convolution& convolution, const WinogradPlan& plan, const Box& largest,
                 detail::Scratch& scratch);

  /// What `piece` reads of `src`.
  ImagePart part(const WinogradPiece& piece) const;
  void transform(const WinogradPiece& piece, Matrix<float> points) const;

 private:
  const Convolution& convolution_;
  const WinogradPlan& plan_;
  Box readable_;
  int64_t staged_pixel_;
  float* staged_ = nullptr;
};

class WinogradOutputs {
 public:
  /// For blocks no larger than `largest`, a span at a time.
  WinogradOutputs(const Convolution& convolution, const WinogradPlan& plan, const ConvolutionResult& result,
                  const FilterPanels& filters, const Box& largest, detail::Scratch& scratch);

  /// What `piece` writes of `dst`.
  ImagePart part(const WinogradPiece& piece) const;
  void write(const WinogradPiece& piece, Matrix<float> points) const;

 private:
  /// Replaces the sums that are not finite with direct ones.
  void mend(const WinogradPiece& piece, const float* bias, const Image& sums) const;

  const Convolution& convolution_;
  const WinogradPlan& plan_;
  const ConvolutionResult& result_;
  const FilterPanels& filters_;
  int64_t sums_pixel_;
  float* sums_ = nullptr;
};

}  // namespace tenon::cpu
