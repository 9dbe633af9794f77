// The two ways to describe a batch of sequences.

#include <algorithm>
#include <numeric>

#include "rnn.hpp"

namespace tenon::miopen {

using std::int64_t;

namespace {

/// Whether `step` is plainly a packed [batch, width] of `type`. Making a layout of each step would take far longer.
bool is_plain_step(const miopenTensorDescriptor* step, miopenDataType_t type, int64_t width) {
  if (step == nullptr || step->type != type || step->lengths.size() < 2 || step->lengths.size() > max_rank)
    return false;
  return step->lengths[1] == width && step->strides[0] == width && step->strides[1] == 1 &&
         step->count == step->lengths[0] * width;
}

}  // namespace

const Sequences& sequences_of(miopenSeqTensorDescriptor_t descriptor, const char* name) {
  require(descriptor != nullptr, name, "its descriptor is null");
  require(descriptor->steps > 0, name, "its descriptor has not been set");
  return *descriptor;
}

std::array<int64_t, 2> step_shape(miopenTensorDescriptor_t descriptor, miopenDataType_t type, const char* name) {
  const Layout step = layout_of(descriptor, name);
  require(descriptor->type == type, name, "it is ", step.type(), " but the network is ", operator_type(type, name));
  const Dims& shape = step.shape();
  require(step.rank() >= 2 && step.count() == shape[0] * shape[1] && std::max(shape[0], shape[1]) <= INT32_MAX, name,
          "a step is ", shape, " but must be [batch, width], with each under 2^31");
  require((shape[0] == 1 || step.strides()[0] == shape[1]) && (shape[1] == 1 || step.strides()[1] == 1), name,
          "a step has the strides ", detail::Listed{step.strides()}, " but must be packed");
  return {shape[0], shape[1]};
}

Sequences sequences_of(const miopenRNNDescriptor& network, int steps, const miopenTensorDescriptor_t* descriptors,
                       const char* name) {
  require(steps > 0, "sequenceLen", "it is ", steps, " but must be positive");
  require(descriptors != nullptr, name, "its descriptors are null");
  const auto [batch, width] = step_shape(descriptors[0], network.type, name);
  const bool padded = network.padding == miopenRNNIOWithPadding;
  Sequences sequences = {network.type, padded ? miopenRNNDataSeqMajorPadded : miopenRNNDataSeqMajorNotPadded, steps,
                         width, std::vector<std::int32_t>(batch, steps)};
  int64_t running = batch;
  for (int step = 1; step < steps; ++step) {
    auto* const given = descriptors[step];
    if (given == descriptors[step - 1]) continue;
    const auto [rows, columns] = is_plain_step(given, network.type, width) ? std::array{given->lengths[0], width}
                                                                           : step_shape(given, network.type, name);
    if (rows == running && columns == width) continue;
    require(rows <= running && columns == width, name, "step ", step, " is ", Dims{rows, columns},
            " but the one before is ", Dims{running, width}, "; the batch must not grow, and the width must stay");
    std::fill(sequences.lengths.begin() + rows, sequences.lengths.begin() + running, step);
    running = rows;
  }
  return sequences;
}

bool is_full(const Sequences& sequences) {
  return std::ranges::all_of(sequences.lengths, [&](int64_t length) { return length == sequences.steps; });
}

Layout layout_of(const Sequences& sequences) {
  const auto& [type, layout, steps, width, lengths] = sequences;
  const Layout padded(operator_type(type, "dataType"), {steps, std::ssize(lengths), width});
  if (layout == miopenRNNDataBatchMajorPadded) return {padded.type(), padded.shape(), {width, steps * width, 1}};
  if (layout == miopenRNNDataSeqMajorPadded || is_full(sequences)) return padded;
  return {padded.type(), {std::accumulate(lengths.begin(), lengths.end(), int64_t{0}), width}};
}

}  // namespace tenon::miopen

using namespace tenon;
using namespace tenon::miopen;

miopenStatus_t miopenCreateSeqTensorDescriptor(miopenSeqTensorDescriptor_t* tensorDesc) {
  return create(tensorDesc, "tensorDesc");
}

miopenStatus_t miopenDestroySeqTensorDescriptor(miopenSeqTensorDescriptor_t tensorDesc) { return destroy(tensorDesc); }

miopenStatus_t miopenSetRNNDataSeqTensorDescriptor(miopenSeqTensorDescriptor_t seqTensorDesc, miopenDataType_t dataType,
                                                   miopenRNNBaseLayout_t layout, int maxSequenceLen, int batchSize,
                                                   int vectorSize, const int* sequenceLenArray,
                                                   void* /*paddingMarker*/) {
  return guarded([&] {
    checked(layout, miopenRNNDataSeqMajorNotPadded, miopenRNNDataBatchMajorPadded, "layout");
    require(std::min({maxSequenceLen, batchSize, vectorSize}) > 0, "maxSequenceLen, batchSize and vectorSize",
            "they are ", detail::Listed{{maxSequenceLen, batchSize, vectorSize}}, " but must be positive");
    const int* const first = &required(sequenceLenArray, "sequenceLenArray");
    Sequences sequences = {dataType, layout, maxSequenceLen, vectorSize, {first, first + batchSize}};
    for (const int length : sequences.lengths) {
      require(0 <= length && length <= maxSequenceLen, "sequenceLenArray", length, " is not from 0 to ",
              maxSequenceLen);
    }
    require(layout != miopenRNNDataSeqMajorNotPadded || std::ranges::is_sorted(sequences.lengths, std::greater()),
            "sequenceLenArray", "without padding the lengths must not grow");
    layout_of(sequences);
    required(seqTensorDesc, "seqTensorDesc") = std::move(sequences);
  });
}

miopenStatus_t miopenGetRNNDataSeqTensorDescriptor(miopenSeqTensorDescriptor_t seqTensorDesc,
                                                   miopenDataType_t* dataType, miopenRNNBaseLayout_t* layout,
                                                   int* maxSequenceLen, int* batchSize, int* vectorSize,
                                                   int sequenceLenArrayLimit, int* sequenceLenArray,
                                                   void* /*paddingMarker*/) {
  return guarded([&] {
    const Sequences& sequences = sequences_of(seqTensorDesc, "seqTensorDesc");
    report(dataType, sequences.type);
    report(layout, sequences.layout);
    report(maxSequenceLen, sequences.steps);
    report(batchSize, sequences.lengths.size());
    report(vectorSize, sequences.width);
    if (sequenceLenArray == nullptr) return;
    std::copy_n(sequences.lengths.begin(), std::min<std::int64_t>(sequenceLenArrayLimit, std::ssize(sequences.lengths)),
                sequenceLenArray);
  });
}
