#pragma once

// The rules that a convolution's shapes and geometry obey.

#include "cpu/convolution/problem.hpp"
#include "ops/image.hpp"
#include "tenon/detail/convolution.hpp"

namespace tenon {

/// An operator's name, and what it calls each of the layer's tensors.
struct ConvolutionNames {
  const char* who;
  const char* src;
  const char* weights;
  const char* bias;
  const char* dst;
};

const ConvolutionNames& names_of(const detail::ConvolutionPass& pass);

/// Checks the shapes of a pass, and gives it in the engine's terms.
cpu::Convolution checked_convolution(const detail::ConvolutionPass& pass);

}  // namespace tenon
