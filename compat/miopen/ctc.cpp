#include "tenon/ctc.hpp"

#include <span>
#include <utility>

#include "alike.hpp"
#include "miopen/api/ctc.h"

struct miopenCTCLossDescriptor {
  miopenDataType_t type = miopenFloat;
  int blank = 0;
  bool softmax = true;
};

namespace tenon::miopen {
namespace {

std::int64_t blank_of(const miopenCTCLossDescriptor& ctc, const Layout& probs) {
  return std::clamp<std::int64_t>(ctc.blank, 0, probs.shape()[2] - 1);
}

/// Refuses a sample that has no path, and gives the number of all labels.
std::int64_t count_labels(const miopenHandle& handle, const miopenCTCLossDescriptor& ctc,
                          const miopenCTCLossAlgo_t& algo, const Layout& probs, const int* labels,
                          const int* label_lengths, const int* input_lengths) {
  handle.require_cpu("the CTC loss");
  checked(algo, MIOPEN_CTC_LOSS_ALGO_DETERMINISTIC, MIOPEN_CTC_LOSS_ALGO_DETERMINISTIC, "algo");
  require(probs.rank() == 3, "probs", "it is ", probs.shape(), " but must be [steps, batch, classes]");
  require_real(probs.type(), "probs");
  required(label_lengths, "labelLengths");
  required(input_lengths, "inputLengths");
  const std::int64_t blank = blank_of(ctc, probs);
  std::int64_t count = 0;
  for (std::int64_t n = 0; n < probs.shape()[1]; count += label_lengths[n++]) {
    const int steps = input_lengths[n];
    require(0 <= steps && steps <= probs.shape()[0], "inputLengths", "sample ", n, " has ", steps,
            " steps but probs is ", probs.shape());
    require(0 <= label_lengths[n] && label_lengths[n] <= steps, "labelLengths", "sample ", n, " has ", label_lengths[n],
            " labels and ", steps, " steps");
    if (label_lengths[n] == 0) continue;
    std::int64_t needed = 0;
    for (int previous = -1; const int label : std::span(&required(labels, "labels") + count, label_lengths[n])) {
      require(0 <= label && label < probs.shape()[2] && label != blank, "labels", "sample ", n, " has ", label,
              " but there are ", probs.shape()[2], " classes, of which ", blank, " is the blank");
      needed += std::exchange(previous, label) == label ? 2 : 1;
    }
    require(needed <= steps, "labels", "with its repeats, sample ", n, " needs ", needed, " steps but has ", steps);
  }
  return count;
}

}  // namespace
}  // namespace tenon::miopen

using namespace tenon;
using namespace tenon::miopen;

miopenStatus_t miopenCreateCTCLossDescriptor(miopenCTCLossDescriptor_t* ctcLossDesc) {
  return create(ctcLossDesc, "ctcLossDesc");
}

miopenStatus_t miopenDestroyCTCLossDescriptor(miopenCTCLossDescriptor_t ctcLossDesc) { return destroy(ctcLossDesc); }

miopenStatus_t miopenSetCTCLossDescriptor(miopenCTCLossDescriptor_t ctcLossDesc, miopenDataType_t dataType,
                                          int blank_label_id, bool apply_softmax_layer) {
  return guarded([&] {
    require_real(operator_type(dataType, "dataType"), "dataType");
    required(ctcLossDesc, "ctcLossDesc") = {dataType, blank_label_id, apply_softmax_layer};
  });
}

miopenStatus_t miopenGetCTCLossDescriptor(miopenCTCLossDescriptor_t ctcLossDesc, miopenDataType_t* dataType,
                                          int* blank_label_id, bool* apply_softmax_layer) {
  return guarded([&] {
    const miopenCTCLossDescriptor& ctc = required(ctcLossDesc, "ctcLossDesc");
    report(dataType, ctc.type);
    report(blank_label_id, ctc.blank);
    report(apply_softmax_layer, ctc.softmax);
  });
}

miopenStatus_t miopenGetCTCLossWorkspaceSize(miopenHandle_t handle, miopenTensorDescriptor_t probsDesc,
                                             miopenTensorDescriptor_t gradientsDesc, const int* labels,
                                             const int* labelLengths, const int* inputLengths, miopenCTCLossAlgo_t algo,
                                             miopenCTCLossDescriptor_t ctcLossDesc, size_t* workSpaceSize) {
  return guarded([&] {
    const Layout x = layout_of(probsDesc, "probs");
    if (gradientsDesc != nullptr) require_alike(x, "probs", layout_of(gradientsDesc, "gradients"), "gradients");
    count_labels(required(handle, "handle"), required(ctcLossDesc, "ctcLossDesc"), algo, x, labels, labelLengths,
                 inputLengths);
    required(workSpaceSize, "workSpaceSize") = 0;
  });
}

miopenStatus_t miopenCTCLoss(miopenHandle_t handle, miopenTensorDescriptor_t probsDesc, const void* probs,
                             const int* labels, const int* labelLengths, const int* inputLengths, void* losses,
                             miopenTensorDescriptor_t gradientsDesc, void* gradients, miopenCTCLossAlgo_t algo,
                             miopenCTCLossDescriptor_t ctcLossDesc, void* /*workSpace*/, size_t /*workSpaceSize*/) {
  return guarded([&] {
    const View x = required(handle, "handle").view(probsDesc, probs, "probs");
    const miopenCTCLossDescriptor& ctc = required(ctcLossDesc, "ctcLossDesc");
    const std::int64_t count = count_labels(*handle, ctc, algo, x, labels, labelLengths, inputLengths);
    const Dims batch = {x.shape()[1]};
    const View loss = handle->view({x.type(), batch}, losses, "losses");
    std::optional<View> dx;
    if (gradients != nullptr) dx = view_like(*handle, x, "probs", gradientsDesc, gradients, "gradients");
    handle->run([&](const Context& context) {
      ctc_loss(x, ConstView(labels, {count}), ConstView(labelLengths, batch), ConstView(inputLengths, batch), loss, dx,
               {context, blank_of(ctc, x), ctc.softmax ? CtcScores::logits : CtcScores::logged_probabilities});
    });
  });
}
