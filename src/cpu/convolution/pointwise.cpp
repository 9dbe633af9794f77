#include "cpu/convolution/pointwise.hpp"

#include <algorithm>
#include <memory>

#include "cpu/kernels.hpp"
#include "cpu/matrix_arithmetic.hpp"
#include "cpu/matrix_batch.hpp"

namespace tenon::cpu {
namespace {

// Transposing an element costs about as much as this many products.
constexpr int64_t transposing_cost = 10;

bool is_pointwise(const Sweep& sweep) {
  return sweep.taps == 1 && sweep.stride == 1 && sweep.padding == 0 && sweep.reads == sweep.writes;
}

/// Whether the lanes that a plane leaves empty cost less than the direct driver's transposes.
bool fills_vectors(const Convolution& convolution, int64_t pixels) {
  const int64_t empty = round_up(pixels, kernels().matrix.lanes) - pixels;
  const int64_t harmonic = convolution.inputs * convolution.outputs / (convolution.inputs + convolution.outputs);
  return empty * harmonic < transposing_cost * pixels;
}

}  // namespace

bool convolve_pointwise(const Convolution& convolution, const ConvolutionResult& result, const Context& context) {
  const auto& [groups, inputs, outputs, sweeps, transposed, src, weights, dst] = convolution;
  if (weights.panel != 0 || is_byte(src.type) || !std::ranges::all_of(sweeps.values, is_pointwise)) return false;

  Box plane = convolution.all_writes();
  plane[0].size = 1;
  const PixelRuns runs = runs_of(plane, &dst, 1, true);
  const auto is_one_run = [&plane](const Image& image) { return runs_of(plane, &image, 1, true).starts.count() == 1; };
  if (src.along[runs.axis] != 1 || dst.along[runs.axis] != 1 || !fills_vectors(convolution, runs.length) ||
      !is_one_run(src) || !is_one_run(dst) || !std::ranges::all_of(result.steps(), is_one_run, &ImageStep::operand)) {
    return false;
  }

  const Dims items = {sweeps[0].writes, groups, 1, 1};
  Batch batch(items);
  MatrixProduct product = {.rows = outputs, .columns = runs.length, .depth = inputs};
  const auto place = [&](int slot, const Image& image, int64_t channels) {
    product[slot] = {image.data, image.channel, image.along[runs.axis], image.type};
    batch.follow(slot, Layout(image.type, items, {image.along[0], channels * image.channel, 0, 0}));
  };
  product.a = {weights.data, weights.output, weights.input, weights.type};
  batch.follow(MatrixProduct::a_slot, Layout(weights.type, items, {0, weights.group, 0, 0}));
  place(MatrixProduct::b_slot, src, inputs);
  place(MatrixProduct::c_slot, dst, outputs);

  detail::Scratch scratch;
  MatrixStep* const steps = scratch.take<MatrixStep>(max_matrix_steps);
  const auto add = [&](const Formula& formula, const Image& operand) {
    const std::size_t count = product.steps.size();
    std::construct_at(steps + count, MatrixStep{formula.kind, formula.formula, formula.alpha, formula.beta});
    product.steps = {steps, count + 1};
    place(product.slots() - 1, operand, convolution.outputs);
  };
  if (result.start() != nullptr) add({Formula::binary, Binary::add, 0, 0}, {const_cast<Word*>(result.start()), {}, 1});
  for (const ImageStep& step : result.steps()) add(step.formula, step.operand);
  multiply(product, batch, context);
  return true;
}

}  // namespace tenon::cpu
