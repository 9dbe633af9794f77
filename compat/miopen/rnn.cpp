// The passes of a recurrent network, under either description of its sequences.

#include "rnn.hpp"

#include <cstring>

#include "alike.hpp"
#include "dropout.hpp"

namespace tenon::miopen {
namespace {

struct Buffer {
  const void* data;
  size_t bytes;
};

/// The reserve space starts with this, and goes on with the engine's workspace.
struct ReserveHeader {
  /// Which pass ran last. These are unlikely values for other memory.
  enum Stage : std::uint64_t { forward = 0x5e9a'31c7'4d02'f8b1, backward_data };

  Stage stage;
  std::int64_t floats;
  RnnDropout dropout;
};

// It keeps the workspace as aligned as the buffer.
constexpr std::int64_t reserve_header_bytes = 64;
static_assert(sizeof(ReserveHeader) <= reserve_header_bytes);

Rnn kind_of(const miopenRNNDescriptor& network) {
  Rnn kind = {Rnn::plain, network.directions() == 2 ? Rnn::both_concat : Rnn::forward};
  if (network.mode == miopenRNNRELU) kind.activation = {Activation::relu};
  if (network.mode == miopenGRU) kind.cell = Rnn::gru_linear_before_reset;
  if (network.mode == miopenLSTM) {
    kind.cell = Rnn::lstm;
    kind.gate_positions = {0, 1, 3, 2};
  }
  return kind;
}

/// An h and a c.
struct States {
  Operand h;
  Operand c;
};

class RnnCall {
 public:
  RnnCall(miopenHandle_t handle, const miopenRNNDescriptor& network, const Sequences& x)
      : handle_(required(handle, "handle")),
        network_(network),
        kind_(kind_of(network)),
        x_(x),
        table_(network, x.width) {
    require(x.type == network.type, "x", "it is not of the type of the network");
    if (!is_full(x)) lengths_.emplace(x.lengths.data(), Dims{batch()});
  }

  size_t state_bytes() const { return Layout(type(), state_shape()).count() * size_of(type()); }
  size_t reserve_bytes() const {
    return reserve_header_bytes + rnn_workspace_size(kind_, layout_of(x_).shape(), shapes_of_weights()) * sizeof(float);
  }

  View weights(const Operand& w) const {
    check_weights(table_, w.descriptor, w.name);
    return handle_.view(table_.whole(), w.data, w.name);
  }
  View weights(const Buffer& w, const char* name) const {
    require_room(w.bytes, table_.whole().count() * size_of(type()), "weightSpaceSize");
    return handle_.view(table_.whole(), w.data, name);
  }

  /// With a `reserve`, it is for training.
  void forward(const void* x, const States& initial, const View& w, const Sequences& y_desc, void* y,
               const States& final, const std::optional<Buffer>& reserve) const {
    handle_.require_cpu("recurrent networks");
    const View input = handle_.view(layout_of(x_), x, "x");
    const View output = output_view(y_desc, y, "y");
    const auto parameters = table_.views<ConstView>(w);
    RnnOptions options = {.lengths = lengths_,
                          .initial_h = state(initial.h),
                          .initial_c = cell(initial.c),
                          .final_h = state(final.h),
                          .final_c = cell(final.c)};
    if (reserve) {
      options.workspace = workspace(*reserve, parameters);
      const auto [probability, seed] = dropout_of(network_.layers > 1 ? network_.dropout : nullptr, handle_);
      options.dropout = {probability, seed};
    }
    handle_.run([&](const Context& context) {
      options.context = context;
      rnn(kind_, input, parameters, output, options);
    });
    if (reserve) stamp(*reserve, {ReserveHeader::forward, options.workspace->count(), options.dropout});
  }

  void backward_data(const Sequences& dy_desc, const void* dy, const States& diff_final, const View& w, void* dx,
                     const States& diff_initial, const Buffer& reserve) const {
    handle_.require_cpu("recurrent networks");
    const View diff_output = output_view(dy_desc, dy, "dy");
    const View diff_input = handle_.view(layout_of(x_), dx, "dx");
    const auto parameters = table_.views<ConstView>(w);
    const View kept = workspace(reserve, parameters);
    ReserveHeader header = header_of(reserve, kept, ReserveHeader::forward);
    handle_.run([&](const Context& context) {
      rnn_backward_data(kind_, diff_output, parameters, kept, diff_input,
                        {.context = context,
                         .lengths = lengths_,
                         .diff_final_h = state(diff_final.h),
                         .diff_final_c = cell(diff_final.c),
                         .diff_initial_h = state(diff_initial.h),
                         .diff_initial_c = cell(diff_initial.c),
                         .dropout = header.dropout});
    });
    header.stage = ReserveHeader::backward_data;
    stamp(reserve, header);
  }

  void backward_weights(const void* x, const View& dw, const Buffer& reserve) const {
    handle_.require_cpu("recurrent networks");
    const View input = handle_.view(layout_of(x_), x, "x");
    const auto parameters = shapes_of_weights();
    const View kept = workspace(reserve, parameters);
    header_of(reserve, kept, ReserveHeader::backward_data);
    handle_.run([&](const Context& context) {
      rnn_backward_weights(kind_, input, parameters, kept, table_.views<View>(dw), {context, lengths_});
    });
  }

 private:
  Type type() const { return table_.whole().type(); }
  std::int64_t batch() const { return std::ssize(x_.lengths); }
  Dims state_shape() const { return {network_.layers, network_.directions(), batch(), network_.hidden}; }
  std::vector<RnnWeights> shapes_of_weights() const { return table_.views<ConstView>({nullptr, table_.whole()}); }

  View output_view(const Sequences& y, const void* data, const char* name) const {
    require(y.type == x_.type && y.steps == x_.steps && y.lengths == x_.lengths, name,
            "its type, steps and lengths must be those of x");
    return handle_.view(layout_of(y), data, name);
  }

  std::optional<View> state(const Operand& operand) const {
    if (operand.data == nullptr) return std::nullopt;
    const View given = handle_.view(operand.descriptor, operand.data, operand.name);
    require_type_of(table_.whole(), "the network", given, operand.name);
    const Dims stacked = {network_.layers * network_.directions(), batch(), network_.hidden};
    return seen_as(given, *reshaped(layout_in_shape(given, stacked, operand.name), state_shape()));
  }
  std::optional<View> cell(const Operand& operand) const {
    return network_.mode == miopenLSTM ? state(operand) : std::nullopt;
  }

  View workspace(const Buffer& reserve, std::span<const RnnWeights> parameters) const {
    const Layout floats(Type::f32, {rnn_workspace_size(kind_, layout_of(x_).shape(), parameters)});
    const View whole = handle_.view(floats, reserve.data, "reserveSpace");
    require_room(reserve.bytes, reserve_header_bytes + floats.count() * size_of(Type::f32), "reserveSpaceNumBytes");
    return seen_as(whole, floats, reserve_header_bytes / size_of(Type::f32));
  }

  static void stamp(const Buffer& reserve, const ReserveHeader& header) {
    std::memcpy(const_cast<void*>(reserve.data), &header, sizeof header);
  }

  static ReserveHeader header_of(const Buffer& reserve, const Layout& workspace, ReserveHeader::Stage needed) {
    ReserveHeader header;
    std::memcpy(&header, reserve.data, sizeof header);
    require(
        needed <= header.stage && header.stage <= ReserveHeader::backward_data && header.floats == workspace.count(),
        "reserveSpace", "it has not been through this network's ",
        needed == ReserveHeader::forward ? "forward pass for training" : "backward pass over the data");
    return header;
  }

  miopenHandle& handle_;
  const miopenRNNDescriptor& network_;
  Rnn kind_;
  const Sequences& x_;
  ParameterTable table_;
  std::optional<ConstView> lengths_;
};

bool trains(const miopenRNNFWDMode_t& mode) {
  return checked(mode, miopenRNNTraining, miopenRNNInference, "fwdMode") == miopenRNNTraining;
}

/// The answer of `query` to a call that has a descriptor for each step.
size_t size_for_steps(miopenHandle_t handle, miopenRNNDescriptor_t descriptor, int steps,
                      const miopenTensorDescriptor_t* x, size_t (RnnCall::*query)() const) {
  const miopenRNNDescriptor& network = network_of(descriptor);
  return (RnnCall(handle, network, sequences_of(network, steps, x, "x")).*query)();
}

}  // namespace
}  // namespace tenon::miopen

using namespace tenon;
using namespace tenon::miopen;

miopenStatus_t miopenGetRNNWorkspaceSize(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc, int sequenceLen,
                                         const miopenTensorDescriptor_t* xDesc, size_t* numBytes) {
  return guarded([&] {
    required(handle, "handle");
    sequences_of(network_of(rnnDesc), sequenceLen, xDesc, "x");
    required(numBytes, "numBytes") = 0;
  });
}

miopenStatus_t miopenGetRNNTrainingReserveSize(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc, int sequenceLen,
                                               const miopenTensorDescriptor_t* xDesc, size_t* numBytes) {
  return guarded([&] {
    required(numBytes, "numBytes") = size_for_steps(handle, rnnDesc, sequenceLen, xDesc, &RnnCall::reserve_bytes);
  });
}

miopenStatus_t miopenGetRNNInputTensorSize(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc, int seqLen,
                                           miopenTensorDescriptor_t* xDesc, size_t* numBytes) {
  return guarded([&] {
    required(handle, "handle");
    const Layout x = layout_of(sequences_of(network_of(rnnDesc), seqLen, xDesc, "x"));
    required(numBytes, "numBytes") = x.count() * size_of(x.type());
  });
}

miopenStatus_t miopenGetRNNHiddenTensorSize(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc, int seqLen,
                                            miopenTensorDescriptor_t* xDesc, size_t* numBytes) {
  return guarded(
      [&] { required(numBytes, "numBytes") = size_for_steps(handle, rnnDesc, seqLen, xDesc, &RnnCall::state_bytes); });
}

miopenStatus_t miopenGetRNNTempSpaceSizes(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc,
                                          miopenSeqTensorDescriptor_t xDesc, miopenRNNFWDMode_t fwdMode,
                                          size_t* workSpaceSize, size_t* reserveSpaceSize) {
  return guarded([&] {
    const RnnCall call(handle, network_of(rnnDesc), sequences_of(xDesc, "x"));
    report(reserveSpaceSize, trains(fwdMode) ? call.reserve_bytes() : 0);
    report(workSpaceSize, 0);
  });
}

miopenStatus_t miopenRNNForwardInference(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc, int sequenceLen,
                                         const miopenTensorDescriptor_t* xDesc, const void* x,
                                         miopenTensorDescriptor_t hxDesc, const void* hx,
                                         miopenTensorDescriptor_t cxDesc, const void* cx,
                                         miopenTensorDescriptor_t wDesc, const void* w,
                                         const miopenTensorDescriptor_t* yDesc, void* y,
                                         miopenTensorDescriptor_t hyDesc, void* hy, miopenTensorDescriptor_t cyDesc,
                                         void* cy, void* /*workSpace*/, size_t /*workSpaceNumBytes*/) {
  return guarded([&] {
    const miopenRNNDescriptor& network = network_of(rnnDesc);
    const Sequences input = sequences_of(network, sequenceLen, xDesc, "x");
    const RnnCall call(handle, network, input);
    call.forward(x, {{hxDesc, hx, "hx"}, {cxDesc, cx, "cx"}}, call.weights({wDesc, w, "w"}),
                 sequences_of(network, sequenceLen, yDesc, "y"), y, {{hyDesc, hy, "hy"}, {cyDesc, cy, "cy"}}, {});
  });
}

miopenStatus_t miopenRNNForwardTraining(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc, int sequenceLen,
                                        const miopenTensorDescriptor_t* xDesc, const void* x,
                                        miopenTensorDescriptor_t hxDesc, const void* hx,
                                        miopenTensorDescriptor_t cxDesc, const void* cx, miopenTensorDescriptor_t wDesc,
                                        const void* w, const miopenTensorDescriptor_t* yDesc, void* y,
                                        miopenTensorDescriptor_t hyDesc, void* hy, miopenTensorDescriptor_t cyDesc,
                                        void* cy, void* /*workSpace*/, size_t /*workSpaceNumBytes*/, void* reserveSpace,
                                        size_t reserveSpaceNumBytes) {
  return guarded([&] {
    const miopenRNNDescriptor& network = network_of(rnnDesc);
    const Sequences input = sequences_of(network, sequenceLen, xDesc, "x");
    const RnnCall call(handle, network, input);
    call.forward(x, {{hxDesc, hx, "hx"}, {cxDesc, cx, "cx"}}, call.weights({wDesc, w, "w"}),
                 sequences_of(network, sequenceLen, yDesc, "y"), y, {{hyDesc, hy, "hy"}, {cyDesc, cy, "cy"}},
                 Buffer{reserveSpace, reserveSpaceNumBytes});
  });
}

miopenStatus_t miopenRNNBackwardData(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc, int sequenceLen,
                                     const miopenTensorDescriptor_t* /*yDesc*/, const void* /*y*/,
                                     const miopenTensorDescriptor_t* dyDesc, const void* dy,
                                     miopenTensorDescriptor_t dhyDesc, const void* dhy,
                                     miopenTensorDescriptor_t dcyDesc, const void* dcy, miopenTensorDescriptor_t wDesc,
                                     const void* w, miopenTensorDescriptor_t /*hxDesc*/, const void* /*hx*/,
                                     miopenTensorDescriptor_t /*cxDesc*/, const void* /*cx*/,
                                     const miopenTensorDescriptor_t* dxDesc, void* dx, miopenTensorDescriptor_t dhxDesc,
                                     void* dhx, miopenTensorDescriptor_t dcxDesc, void* dcx, void* /*workSpace*/,
                                     size_t /*workSpaceNumBytes*/, void* reserveSpace, size_t reserveSpaceNumBytes) {
  return guarded([&] {
    const miopenRNNDescriptor& network = network_of(rnnDesc);
    const Sequences input = sequences_of(network, sequenceLen, dxDesc, "dx");
    const RnnCall call(handle, network, input);
    call.backward_data(sequences_of(network, sequenceLen, dyDesc, "dy"), dy,
                       {{dhyDesc, dhy, "dhy"}, {dcyDesc, dcy, "dcy"}}, call.weights({wDesc, w, "w"}), dx,
                       {{dhxDesc, dhx, "dhx"}, {dcxDesc, dcx, "dcx"}}, {reserveSpace, reserveSpaceNumBytes});
  });
}

miopenStatus_t miopenRNNBackwardWeights(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc, int sequenceLen,
                                        const miopenTensorDescriptor_t* xDesc, const void* x,
                                        miopenTensorDescriptor_t /*hxDesc*/, const void* /*hx*/,
                                        const miopenTensorDescriptor_t* /*yDesc*/, const void* /*y*/,
                                        miopenTensorDescriptor_t dwDesc, void* dw, void* /*workSpace*/,
                                        size_t /*workSpaceNumBytes*/, const void* reserveSpace,
                                        size_t reserveSpaceNumBytes) {
  return guarded([&] {
    const miopenRNNDescriptor& network = network_of(rnnDesc);
    const Sequences input = sequences_of(network, sequenceLen, xDesc, "x");
    const RnnCall call(handle, network, input);
    call.backward_weights(x, call.weights({dwDesc, dw, "dw"}), {reserveSpace, reserveSpaceNumBytes});
  });
}

miopenStatus_t miopenRNNForward(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc, miopenRNNFWDMode_t fwdMode,
                                miopenSeqTensorDescriptor_t xDesc, const void* x, miopenTensorDescriptor_t hDesc,
                                const void* hx, void* hy, miopenTensorDescriptor_t cDesc, const void* cx, void* cy,
                                miopenSeqTensorDescriptor_t yDesc, void* y, const void* w, size_t weightSpaceSize,
                                void* /*workSpace*/, size_t /*workSpaceNumBytes*/, void* reserveSpace,
                                size_t reserveSpaceNumBytes) {
  return guarded([&] {
    const RnnCall call(handle, network_of(rnnDesc), sequences_of(xDesc, "x"));
    call.forward(x, {{hDesc, hx, "hx"}, {cDesc, cx, "cx"}}, call.weights({w, weightSpaceSize}, "w"),
                 sequences_of(yDesc, "y"), y, {{hDesc, hy, "hy"}, {cDesc, cy, "cy"}},
                 trains(fwdMode) ? std::optional(Buffer{reserveSpace, reserveSpaceNumBytes}) : std::nullopt);
  });
}

miopenStatus_t miopenRNNBackwardSeqData(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc,
                                        miopenSeqTensorDescriptor_t yDesc, const void* /*y*/, const void* dy,
                                        miopenTensorDescriptor_t hDesc, const void* /*hx*/, const void* dhy, void* dhx,
                                        miopenTensorDescriptor_t cDesc, const void* /*cx*/, const void* dcy, void* dcx,
                                        miopenSeqTensorDescriptor_t xDesc, void* dx, const void* w,
                                        size_t weightSpaceSize, void* /*workSpace*/, size_t /*workSpaceNumBytes*/,
                                        void* reserveSpace, size_t reserveSpaceNumBytes) {
  return guarded([&] {
    const RnnCall call(handle, network_of(rnnDesc), sequences_of(xDesc, "dx"));
    call.backward_data(sequences_of(yDesc, "dy"), dy, {{hDesc, dhy, "dhy"}, {cDesc, dcy, "dcy"}},
                       call.weights({w, weightSpaceSize}, "w"), dx, {{hDesc, dhx, "dhx"}, {cDesc, dcx, "dcx"}},
                       {reserveSpace, reserveSpaceNumBytes});
  });
}

miopenStatus_t miopenRNNBackwardWeightsSeqTensor(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc,
                                                 miopenSeqTensorDescriptor_t xDesc, const void* x,
                                                 miopenTensorDescriptor_t /*hDesc*/, const void* /*hx*/,
                                                 miopenSeqTensorDescriptor_t /*yDesc*/, const void* /*y*/, void* dw,
                                                 size_t weightSpaceSize, void* /*workSpace*/,
                                                 size_t /*workSpaceNumBytes*/, const void* reserveSpace,
                                                 size_t reserveSpaceNumBytes) {
  return guarded([&] {
    const RnnCall call(handle, network_of(rnnDesc), sequences_of(xDesc, "x"));
    call.backward_weights(x, call.weights({dw, weightSpaceSize}, "dw"), {reserveSpace, reserveSpaceNumBytes});
  });
}
