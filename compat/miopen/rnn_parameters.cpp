// The layout of a network's weights, and the calls that find and move its parameters.

#include "alike.hpp"
#include "rnn.hpp"
#include "tenon/copy.hpp"

namespace tenon::miopen {
namespace {

using std::int64_t;

/// The columns of W and R in all layers before `layer`, for one direction.
int64_t columns_before(const miopenRNNDescriptor& network, int64_t inputs, int64_t layer) {
  return layer == 0 ? 0 : inputs + ((layer - 1) * (network.directions() + 1) + 1) * network.hidden;
}

Layout whole_layout(const miopenRNNDescriptor& network, int64_t inputs) {
  const int64_t biases = network.bias_mode == miopenRNNwithBias ? 2 * network.layers : 0;
  return {operator_type(network.type, "rnnDesc"),
          {columns_before(network, inputs, network.layers) + biases,
           network.directions() * network.gates() * network.hidden}};
}

ParameterTable table_of(const miopenRNNDescriptor& network, miopenTensorDescriptor_t x) {
  return {network, step_shape(x, network.type, "x")[1]};
}

ParameterTable table_of(miopenHandle_t handle, miopenRNNDescriptor_t network, miopenTensorDescriptor_t x,
                        miopenDataType_t type) {
  required(handle, "handle");
  require(type == network_of(network).type, "dtype", "it is not the type of the network");
  return table_of(*network, x);
}

void check_place(const miopenRNNDescriptor& network, int place, int id, const char* id_name) {
  const int64_t places = network.layers * network.directions();
  require(0 <= place && place < places, "layer", "it is ", place, " but must be from 0 to ", places - 1);
  require(0 <= id && id < 2 * network.gates(), id_name, "it is ", id, " but must be from 0 to ",
          2 * network.gates() - 1);
}

/// One gate's matrix or bias.
class Parameter {
 public:
  enum Kind { matrix, bias };

  Parameter(Kind kind, miopenRNNDescriptor_t descriptor, int place, miopenTensorDescriptor_t x, int id)
      : network_(network_of(descriptor)),
        table_(table_of(network_, x)),
        absent_(kind == bias && network_.bias_mode == miopenRNNNoBias) {
    check_place(network_, place, id, kind == matrix ? "paramID" : "biasID");
    const bool recurrent = id >= network_.gates();
    const auto [first, gates] = kind == matrix ? table_.matrices(place, recurrent) : table_.biases(place, recurrent);
    shape_ = {gates.shape().begin() + 1, gates.shape().end()};
    offset_ = first + id % network_.gates() * layout().count();
  }

  size_t bytes() const { return layout().count() * size_of(layout().type()); }

  void locate(miopenTensorDescriptor_t descriptor, size_t* offset) const {
    if (absent_) return;
    require_present();
    describe(descriptor, network_.type, shape_);
    report(offset, offset_);
  }

  void get(miopenHandle& handle, miopenTensorDescriptor_t w_desc, const void* w, miopenTensorDescriptor_t descriptor,
           void* data) const {
    required(descriptor, "the parameter's descriptor");
    if (data != nullptr && !absent_) {
      const View from = among(handle, w_desc, w);
      handle.run([&](const Context& context) { copy(from, handle.view(layout(), data, "the parameter"), {context}); });
    }
    locate(descriptor, nullptr);
  }

  void set(miopenHandle& handle, miopenTensorDescriptor_t w_desc, void* w, miopenTensorDescriptor_t descriptor,
           const void* data) const {
    if (absent_) return;
    const View to = among(handle, w_desc, w);
    const View from = view_in_shape(handle.view(descriptor, data, "the parameter"), shape_, "the parameter");
    require_type_of(to, "w", from, "the parameter");
    handle.run([&](const Context& context) { copy(from, to, {context}); });
  }

 private:
  Layout layout() const { return {table_.whole().type(), shape_}; }
  void require_present() const { require(bytes() > 0, "paramID", "the input skips the first layer's W"); }

  View among(const miopenHandle& handle, miopenTensorDescriptor_t w_desc, const void* w) const {
    require_present();
    check_weights(table_, w_desc, "w");
    return seen_as(handle.view(table_.whole(), w, "w"), layout(), offset_);
  }

  const miopenRNNDescriptor& network_;
  ParameterTable table_;
  bool absent_;
  Dims shape_;
  int64_t offset_;
};

}  // namespace

ParameterTable::ParameterTable(const miopenRNNDescriptor& network, int64_t inputs)
    : network_(network),
      inputs_(network.input_mode == miopenRNNskip ? 0 : inputs),
      whole_(whole_layout(network, inputs_)) {
  require(inputs_ > 0 || inputs == network.hidden, "x", "it is ", inputs, " wide, but to skip W it must be ",
          network.hidden);
}

ParameterTable::Block ParameterTable::matrices(int64_t place, bool recurrent) const {
  const int64_t directions = network_.directions();
  const int64_t layer = place / directions;
  const int64_t inputs = layer == 0 ? inputs_ : directions * network_.hidden;
  const int64_t columns = recurrent ? network_.hidden : inputs;
  const int64_t before =
      directions * (columns_before(network_, inputs_, layer) + (recurrent ? inputs : 0)) + place % directions * columns;
  return {before * network_.gates() * network_.hidden, {whole_.type(), {network_.gates(), network_.hidden, columns}}};
}

ParameterTable::Block ParameterTable::biases(int64_t place, bool recurrent) const {
  const int64_t directions = network_.directions();
  const int64_t columns =
      columns_before(network_, inputs_, network_.layers) + place / directions * 2 + (recurrent ? 1 : 0);
  return {(directions * columns + place % directions) * network_.gates() * network_.hidden,
          {whole_.type(), {network_.gates(), network_.hidden}}};
}

template <class AnyView>
std::vector<RnnParameters<AnyView>> ParameterTable::views(const View& weights) const {
  const auto at = [&](const Block& block) {
    return seen_as(weights, block.layout, weights.data() != nullptr ? block.offset : 0);
  };
  const int64_t places = network_.layers * network_.directions();
  std::vector<RnnParameters<AnyView>> all;
  all.reserve(places);
  for (int64_t place = 0; place < places; ++place) {
    RnnParameters<AnyView>& one = all.emplace_back();
    if (const Block input = matrices(place, false); input.layout.count() > 0) one.input = at(input);
    one.recurrent = at(matrices(place, true));
    if (network_.bias_mode == miopenRNNNoBias) continue;
    one.bias = at(biases(place, false));
    one.recurrent_bias = at(biases(place, true));
  }
  return all;
}

template std::vector<RnnWeights> ParameterTable::views<ConstView>(const View& weights) const;
template std::vector<RnnDiffWeights> ParameterTable::views<View>(const View& weights) const;

void check_weights(const ParameterTable& table, miopenTensorDescriptor_t descriptor, const char* name) {
  const Layout weights = layout_of(descriptor, name);
  require_type_of(table.whole(), "the network", weights, name);
  require(weights.count() >= table.whole().count(), name, "it is ", weights.shape(), " but the network has ",
          table.whole().count(), " parameters");
}

}  // namespace tenon::miopen

using namespace tenon;
using namespace tenon::miopen;

miopenStatus_t miopenGetRNNParamsSize(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc,
                                      miopenTensorDescriptor_t xDesc, size_t* numBytes, miopenDataType_t dtype) {
  return guarded([&] {
    const Layout weights = table_of(handle, rnnDesc, xDesc, dtype).whole();
    required(numBytes, "numBytes") = weights.count() * size_of(weights.type());
  });
}

miopenStatus_t miopenGetRNNParamsDescriptor(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc,
                                            miopenTensorDescriptor_t xDesc, miopenTensorDescriptor_t wDesc,
                                            miopenDataType_t dtype) {
  return guarded([&] { describe(wDesc, dtype, table_of(handle, rnnDesc, xDesc, dtype).whole().shape()); });
}

miopenStatus_t miopenGetRNNLayerParamSize(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc, int layer,
                                          miopenTensorDescriptor_t xDesc, int paramID, size_t* numBytes) {
  return guarded([&] {
    required(handle, "handle");
    required(numBytes, "numBytes") = Parameter(Parameter::matrix, rnnDesc, layer, xDesc, paramID).bytes();
  });
}

miopenStatus_t miopenGetRNNLayerBiasSize(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc, int layer, int biasID,
                                         size_t* numBytes) {
  return guarded([&] {
    required(handle, "handle");
    const miopenRNNDescriptor& network = network_of(rnnDesc);
    check_place(network, layer, biasID, "biasID");
    required(numBytes, "numBytes") = network.hidden * size_of(operator_type(network.type, "rnnDesc"));
  });
}

miopenStatus_t miopenGetRNNLayerParamOffset(miopenRNNDescriptor_t rnnDesc, int layer, miopenTensorDescriptor_t xDesc,
                                            int paramID, miopenTensorDescriptor_t paramDesc, size_t* layerParamOffset) {
  return guarded(
      [&] { Parameter(Parameter::matrix, rnnDesc, layer, xDesc, paramID).locate(paramDesc, layerParamOffset); });
}

miopenStatus_t miopenGetRNNLayerBiasOffset(miopenRNNDescriptor_t rnnDesc, int layer, miopenTensorDescriptor_t xDesc,
                                           int biasID, miopenTensorDescriptor_t biasDesc, size_t* layerBiasOffset) {
  return guarded([&] { Parameter(Parameter::bias, rnnDesc, layer, xDesc, biasID).locate(biasDesc, layerBiasOffset); });
}

miopenStatus_t miopenGetRNNLayerParam(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc, int layer,
                                      miopenTensorDescriptor_t xDesc, miopenTensorDescriptor_t wDesc, const void* w,
                                      int paramID, miopenTensorDescriptor_t paramDesc, void* layerParam) {
  return guarded([&] {
    Parameter(Parameter::matrix, rnnDesc, layer, xDesc, paramID)
        .get(required(handle, "handle"), wDesc, w, paramDesc, layerParam);
  });
}

miopenStatus_t miopenGetRNNLayerBias(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc, int layer,
                                     miopenTensorDescriptor_t xDesc, miopenTensorDescriptor_t wDesc, const void* w,
                                     int biasID, miopenTensorDescriptor_t biasDesc, void* layerBias) {
  return guarded([&] {
    Parameter(Parameter::bias, rnnDesc, layer, xDesc, biasID)
        .get(required(handle, "handle"), wDesc, w, biasDesc, layerBias);
  });
}

miopenStatus_t miopenSetRNNLayerParam(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc, int layer,
                                      miopenTensorDescriptor_t xDesc, miopenTensorDescriptor_t wDesc, void* w,
                                      int paramID, miopenTensorDescriptor_t paramDesc, const void* layerParam) {
  return guarded([&] {
    Parameter(Parameter::matrix, rnnDesc, layer, xDesc, paramID)
        .set(required(handle, "handle"), wDesc, w, paramDesc, layerParam);
  });
}

miopenStatus_t miopenSetRNNLayerBias(miopenHandle_t handle, miopenRNNDescriptor_t rnnDesc, int layer,
                                     miopenTensorDescriptor_t xDesc, miopenTensorDescriptor_t wDesc, void* w,
                                     int biasID, miopenTensorDescriptor_t biasDesc, const void* layerBias) {
  return guarded([&] {
    Parameter(Parameter::bias, rnnDesc, layer, xDesc, biasID)
        .set(required(handle, "handle"), wDesc, w, biasDesc, layerBias);
  });
}
