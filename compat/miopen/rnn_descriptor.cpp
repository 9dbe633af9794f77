#include "rnn.hpp"

namespace tenon::miopen {
namespace {

// These keep every count of elements far from overflow.
constexpr int most_hidden = 1 << 20;
constexpr int most_layers = 1 << 12;

void set_network(miopenRNNDescriptor_t descriptor, const miopenRNNDescriptor& settings) {
  require(0 < settings.hidden && settings.hidden <= most_hidden, "hsize", "it is ", settings.hidden,
          " but must be from 1 to ", most_hidden);
  require(0 < settings.layers && settings.layers <= most_layers, "nlayers", "it is ", settings.layers,
          " but must be from 1 to ", most_layers);
  checked(settings.mode, miopenRNNRELU, miopenGRU, "rnnMode");
  checked(settings.input_mode, miopenRNNlinear, miopenRNNskip, "inMode");
  checked(settings.direction, miopenRNNunidirection, miopenRNNbidirection, "direction");
  checked(settings.bias_mode, miopenRNNNoBias, miopenRNNwithBias, "biasMode");
  checked(settings.algorithm, miopenRNNdefault, miopenRNNroundedDynamic, "algo");
  require_real(operator_type(settings.type, "dataType"), "dataType");
  require_support(settings.type != miopenDouble, "dataType", "recurrent networks take no doubles");
  required(descriptor, "rnnDesc") = settings;
}

}  // namespace

const miopenRNNDescriptor& network_of(miopenRNNDescriptor_t descriptor) {
  require(required(descriptor, "rnnDesc").layers > 0, "rnnDesc", "it has not been set");
  return *descriptor;
}

}  // namespace tenon::miopen

using namespace tenon::miopen;

miopenStatus_t miopenCreateRNNDescriptor(miopenRNNDescriptor_t* rnnDesc) { return create(rnnDesc, "rnnDesc"); }

miopenStatus_t miopenDestroyRNNDescriptor(miopenRNNDescriptor_t rnnDesc) { return destroy(rnnDesc); }

miopenStatus_t miopenSetRNNDescriptor(miopenRNNDescriptor_t rnnDesc, int hsize, int nlayers,
                                      miopenRNNInputMode_t inMode, miopenRNNDirectionMode_t direction,
                                      miopenRNNMode_t rnnMode, miopenRNNBiasMode_t biasMode, miopenRNNAlgo_t algo,
                                      miopenDataType_t dataType) {
  return guarded([&] { set_network(rnnDesc, {hsize, nlayers, rnnMode, inMode, direction, biasMode, algo, dataType}); });
}

miopenStatus_t miopenSetRNNDescriptor_V2(miopenRNNDescriptor_t rnnDesc, int hsize, int nlayers,
                                         miopenDropoutDescriptor_t dropoutDesc, miopenRNNInputMode_t inMode,
                                         miopenRNNDirectionMode_t direction, miopenRNNMode_t rnnMode,
                                         miopenRNNBiasMode_t biasMode, miopenRNNAlgo_t algo,
                                         miopenDataType_t dataType) {
  return guarded([&] {
    set_network(rnnDesc, {hsize, nlayers, rnnMode, inMode, direction, biasMode, algo, dataType, dropoutDesc});
  });
}

miopenStatus_t miopenGetRNNDescriptor(miopenRNNDescriptor_t rnnDesc, miopenRNNMode_t* rnnMode,
                                      miopenRNNAlgo_t* algoMode, miopenRNNInputMode_t* inputMode,
                                      miopenRNNDirectionMode_t* dirMode, miopenRNNBiasMode_t* biasMode, int* hiddenSize,
                                      int* layer) {
  return guarded([&] {
    const miopenRNNDescriptor& network = required(rnnDesc, "rnnDesc");
    report(rnnMode, network.mode);
    report(algoMode, network.algorithm);
    report(inputMode, network.input_mode);
    report(dirMode, network.direction);
    report(biasMode, network.bias_mode);
    report(hiddenSize, network.hidden);
    report(layer, network.layers);
  });
}

miopenStatus_t miopenGetRNNDescriptor_V2(miopenRNNDescriptor_t rnnDesc, int* hiddenSize, int* layer,
                                         miopenDropoutDescriptor_t* dropoutDesc, miopenRNNInputMode_t* inputMode,
                                         miopenRNNDirectionMode_t* dirMode, miopenRNNMode_t* rnnMode,
                                         miopenRNNBiasMode_t* biasMode, miopenRNNAlgo_t* algoMode,
                                         miopenDataType_t* dataType) {
  return guarded([&] {
    const miopenRNNDescriptor& network = required(rnnDesc, "rnnDesc");
    report(hiddenSize, network.hidden);
    report(layer, network.layers);
    report(dropoutDesc, network.dropout);
    report(inputMode, network.input_mode);
    report(dirMode, network.direction);
    report(rnnMode, network.mode);
    report(biasMode, network.bias_mode);
    report(algoMode, network.algorithm);
    report(dataType, network.type);
  });
}

miopenStatus_t miopenSetRNNPaddingMode(miopenRNNDescriptor_t rnnDesc, miopenRNNPaddingMode_t paddingMode) {
  return guarded([&] {
    required(rnnDesc, "rnnDesc").padding =
        checked(paddingMode, miopenRNNIONotPadded, miopenRNNIOWithPadding, "paddingMode");
  });
}

miopenStatus_t miopenGetRNNPaddingMode(miopenRNNDescriptor_t rnnDesc, miopenRNNPaddingMode_t* paddingMode) {
  return guarded([&] { required(paddingMode, "paddingMode") = required(rnnDesc, "rnnDesc").padding; });
}
