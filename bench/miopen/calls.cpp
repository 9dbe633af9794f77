// usage: miopen_calls NAME ROUNDS SECONDS    Prints the seconds of a native call, and of the same through MIOpen.

#include <miopen/miopen.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tenon/tenon.hpp"

namespace {

using namespace tenon;

void check(miopenStatus_t status) {
  if (status != miopenStatusSuccess) throw std::runtime_error(tenon_last_error());
}

/// Like all else here, it lasts as long as the program.
template <class Object, class... Arguments>
Object* created(miopenStatus_t (*create)(Object**, Arguments...), std::type_identity_t<Arguments>... arguments) {
  Object* object = nullptr;
  check(create(&object, arguments...));
  return object;
}

/// A tensor of ones, as both APIs take it.
struct Both : View {
  explicit Both(const Dims& shape, miopenDataType_t kind = miopenFloat)
      : View((new Tensor(kind == miopenFloat ? Type::f32 : Type::i64, shape))->view()),
        desc(created(miopenCreateTensorDescriptor)),
        raw(data()) {
    fill(*this, 1);
    check(miopenSetTensorDescriptor(desc, kind, rank(), std::vector<int>(shape.begin(), shape.end()).data(), nullptr));
  }

  View as(const Dims& other) const { return {raw, Layout(type(), other)}; }

  miopenTensorDescriptor_t desc;
  void* raw;
};

struct Contest {
  std::function<void()> native;
  std::function<miopenStatus_t()> adapted;
};

struct Contests {
  Contests() {
    check(miopenSetActivationDescriptor(relu, miopenActivationRELU, 0, 0, 0));
    add_streaming();
    add_norms();
    add_convolutions();
    add_sequences();
    for (const auto type : {miopenIndexUint16, miopenIndexUint32, miopenIndexUint64}) add_image_pooling(type);
    add_long_sequences();
  }

  void add_streaming() {
    auto* const pooling = created(miopenCreatePoolingDescriptor);
    auto* const response = created(miopenCreateLRNDescriptor);
    auto* const sum = created(miopenCreateReduceTensorDescriptor);
    check(miopenSet2dPoolingDescriptor(pooling, miopenPoolingMax, 1, 2, 0, 0, 1, 2));
    check(miopenSetLRNDescriptor(response, miopenLRNCrossChannel, 5, 1e-4, 0.75, 1));
    const Both half({2, 4, 4, 2}), least({2, 4, 4, 1}), places({2, 4, 4, 1}, miopenInt64);
    const View taps(u.raw, Layout(Type::u8, half.shape()));
    all["activation"] = {
        [this] { activation({Activation::relu}, x, y); },
        [this] { return miopenActivationForward(handle, relu, &one, x.desc, x.raw, &zero, y.desc, y.raw); }};
    all["softmax"] = {[this] { softmax(x, y, {.axis = 1}); },
                      [this] { return miopenSoftmaxForward(handle, &one, x.desc, x.raw, &zero, y.desc, y.raw); }};
    all["op_tensor"] = {[this] { binary(Binary::add, x, scale, y); },
                        [this] {
                          return miopenOpTensor(handle, miopenTensorOpAdd, &one, x.desc, x.raw, &one, scale.desc,
                                                scale.raw, &zero, y.desc, y.raw);
                        }};
    all["pooling"] = {[=, this] {
                        max_pool(x, {{1, 2}}, half, taps);
                      },
                      [=, this] {
                        return miopenPoolingForward(handle, pooling, &one, x.desc, x.raw, &zero, half.desc, half.raw,
                                                    true, u.raw, half.count());
                      }};
    all["lrn"] = {[this] { lrn(x, y); },
                  [=, this] {
                    return miopenLRNForward(handle, response, &one, x.desc, x.raw, &zero, y.desc, y.raw, false,
                                            nullptr);
                  }};
    all["reduce"] = {[this] { reduce(x, mean); },
                     [=, this] {
                       return miopenReduceTensor(handle, sum, nullptr, 0, nullptr, 0, &one, x.desc, x.raw, &zero,
                                                 mean.desc, mean.raw);
                     }};
    all["glu"] = {[=, this] { glu(x, half); },
                  [=, this] { return miopenGLUForward(handle, x.desc, x.raw, half.desc, half.raw, 3); }};
    all["rope"] = {
        [this] { rope(x, u, v, y); },
        [this] { return miopenRoPEForward(handle, x.desc, x.raw, u.desc, u.raw, v.desc, v.raw, y.desc, y.raw); }};
    all["kth_value"] = {[=, this] { kth_value(x, 1, least, places); },
                        [=, this] {
                          return miopenKthvalueForward(handle, x.desc, x.raw, least.desc, least.raw, places.desc,
                                                       static_cast<size_t*>(places.raw), 1, -1, true);
                        }};
    all["adam"] = {[this] { adam(x, 5, y, u, v); },
                   [this] {
                     return miopenFusedAdam(handle, y.desc, y.raw, x.desc, x.raw, u.desc, u.raw, v.desc, v.raw, nullptr,
                                            nullptr, nullptr, nullptr, 5, 1e-3F, 0.9F, 0.999F, 0, 1e-8F, false, false,
                                            false, nullptr, nullptr, nullptr, nullptr);
                   }};
  }

  // Beyond the native call, these turn variances into inverse deviations or back, and keep running averages.
  void add_norms() {
    const View gamma = scale.as({4}), beta = bias.as({4}), means = mean.as({4}), variances = variance.as({4});
    const Both row_means({2, 4, 4}), row_variances({2, 4, 4});
    all["batch_norm"] = {[=, this] { batch_norm(x, y, means, variances, {.scale = gamma, .shift = beta}); },
                         [this] {
                           return miopenBatchNormalizationForwardTraining(
                               handle, miopenBNSpatial, &one, &zero, x.desc, x.raw, y.desc, y.raw, scale.desc,
                               scale.raw, bias.raw, 0, u.raw, v.raw, 1e-5, mean.raw, variance.raw);
                         }};
    all["batch_norm_backward"] = {[=, this, dscale = u.as({4})] {
                                    batch_norm_backward(x, means, variances, v, y, dscale, beta, {.scale = gamma});
                                  },
                                  [this] {
                                    return miopenBatchNormalizationBackward(handle, miopenBNSpatial, &one, &zero, &one,
                                                                            &zero, x.desc, x.raw, v.desc, v.raw, y.desc,
                                                                            y.raw, scale.desc, scale.raw, u.raw,
                                                                            bias.raw, 1e-5, mean.raw, variance.raw);
                                  }};
    all["layer_norm"] = {[=, this] { layer_norm(x, y, row_means, row_variances, {.scale = gamma, .shift = beta}); },
                         [=, this] {
                           return miopenLayerNormForward(handle, MIOPEN_WEIGHT_BIAS, x.desc, x.raw, scale.desc,
                                                         scale.raw, bias.desc, bias.raw, 1e-5F, 3, y.desc, y.raw,
                                                         row_means.desc, row_means.raw, row_variances.desc,
                                                         row_variances.raw);
                         }};
  }

  void add_convolutions() {
    const Both w({4, 4, 1, 1});
    auto* const convolver = created(miopenCreateConvolutionDescriptor);
    const auto plain = [=, this] { convolution(x, w, {}, y); };
    all["convolution"] = {plain, [=, this] {
                            return miopenConvolutionForward(handle, &one, x.desc, x.raw, w.desc, w.raw, convolver,
                                                            miopenConvolutionFwdAlgoDirect, &zero, y.desc, y.raw,
                                                            nullptr, 0);
                          }};

    auto* const problem = created(miopenCreateConvProblem, convolver, miopenProblemDirectionForward);
    check(miopenSetProblemTensorDescriptor(problem, miopenTensorConvolutionX, x.desc));
    check(miopenSetProblemTensorDescriptor(problem, miopenTensorConvolutionW, w.desc));
    check(miopenSetProblemTensorDescriptor(problem, miopenTensorConvolutionY, y.desc));
    miopenSolution_t solution = nullptr;
    check(miopenFindSolutions(handle, problem, nullptr, &solution, nullptr, 1));
    const miopenTensorArgument_t records[] = {{miopenTensorConvolutionX, nullptr, x.raw},
                                              {miopenTensorConvolutionW, nullptr, w.raw},
                                              {miopenTensorConvolutionY, nullptr, y.raw}};
    all["solution"] = {plain, [=, this] { return miopenRunSolution(handle, solution, 3, records, nullptr, 0); }};

    auto* const plan = created(miopenCreateFusionPlan, miopenVerticalFusion, x.desc);
    auto* const arguments = created(miopenCreateOperatorArgs);
    miopenFusionOpDescriptor_t op = nullptr;
    check(miopenCreateOpConvForward(plan, &op, convolver, w.desc));
    check(miopenSetOpArgsConvForward(arguments, op, &one, &zero, w.raw));
    check(miopenCreateOpBiasForward(plan, &op, bias.desc));
    check(miopenSetOpArgsBiasForward(arguments, op, &one, &zero, bias.raw));
    check(miopenCreateOpActivationForward(plan, &op, miopenActivationRELU));
    check(miopenSetOpArgsActivForward(arguments, op, &one, &zero, 0, 0, 0));
    check(miopenCompileFusionPlan(handle, plan));
    const ConvolutionOptions fused = {.bias = bias.as({4}), .epilogue = {Activation{Activation::relu}}};
    all["fusion_plan"] = {
        [=, this] { convolution(x, w, {}, y, fused); },
        [=, this] { return miopenExecuteFusionPlan(handle, plan, x.desc, x.raw, y.desc, y.raw, arguments); }};
  }

  void add_sequences() {
    static const int labels[] = {1, 2}, counts[] = {1, 1}, lengths[] = {4, 4};
    const Both scores({4, 2, 4}), results({4, 2, 4});
    auto* const ctc = created(miopenCreateCTCLossDescriptor);
    all["ctc"] = {[=, loss = y.as({2})] {
                    ctc_loss(scores, ConstView(labels, {2}), ConstView(counts, {2}), ConstView(lengths, {2}), loss,
                             results);
                  },
                  [=, this] {
                    return miopenCTCLoss(handle, scores.desc, scores.raw, labels, counts, lengths, y.raw, results.desc,
                                         results.raw, MIOPEN_CTC_LOSS_ALGO_DETERMINISTIC, ctc, nullptr, 0);
                  }};
    all["rnn"] = lstm_over(std::vector(4, Both({2, 4}).desc));
  }

  Contest lstm_over(const std::vector<miopenTensorDescriptor_t>& steps) {
    const auto length = static_cast<int>(steps.size());
    const Both input({length, 2, 4}), output(input.shape()), state({1, 2, 4}), w({10, 16});
    auto* const lstm = created(miopenCreateRNNDescriptor);
    check(miopenSetRNNDescriptor(lstm, 4, 1, miopenRNNlinear, miopenRNNunidirection, miopenLSTM, miopenRNNwithBias,
                                 miopenRNNdefault, miopenFloat));
    const RnnWeights weights[] = {{w.as({4, 4, 4}), w.as({4, 4, 4}), w.as({4, 4}), w.as({4, 4})}};
    const Dims states = {1, 1, 2, 4};
    const RnnOptions options = {
        .initial_h = x.as(states), .initial_c = x.as(states), .final_h = u.as(states), .final_c = v.as(states)};
    return {[=] { rnn({Rnn::lstm}, input, weights, output, options); },
            [=, this] {
              return miopenRNNForwardInference(handle, lstm, length, steps.data(), input.raw, state.desc, x.raw,
                                               state.desc, x.raw, w.desc, w.raw, steps.data(), output.raw, state.desc,
                                               u.raw, state.desc, v.raw, nullptr, 0);
            }};
  }

  // The native call numbers the window, in the nearer of its two index types.
  void add_image_pooling(miopenIndexType_t type) {
    const Both image({1, 32, 56, 56}), gradient(image.shape()), pooled({1, 32, 28, 28});
    const Both places(pooled.shape(), miopenInt64), taps(pooled.shape());
    const View indices(taps.raw, Layout(type == miopenIndexUint16 ? Type::u8 : Type::i32, pooled.shape()));
    auto* const pooling = created(miopenCreatePoolingDescriptor);
    check(miopenSet2dPoolingDescriptor(pooling, miopenPoolingMax, 2, 2, 0, 0, 2, 2));
    check(miopenSetPoolingIndexType(pooling, type));
    check(miopenSetPoolingWorkSpaceIndexMode(pooling, miopenPoolingWorkspaceIndexImage));
    const PoolWindow window = {{2, 2}};
    const std::string name = "pooling_u" + std::to_string(8 << type);
    all[name] = {[=] { max_pool(image, window, pooled, indices); },
                 [=, this] {
                   return miopenPoolingForward(handle, pooling, &one, image.desc, image.raw, &zero, pooled.desc,
                                               pooled.raw, true, places.raw, pooled.count() << type);
                 }};
    all[name].native();
    check(all[name].adapted());
    all[name + "_backward"] = {[=] { max_pool_backward(pooled, indices, window, gradient); },
                               [=, this] {
                                 return miopenPoolingBackward(handle, pooling, &one, pooled.desc, pooled.raw,
                                                              pooled.desc, pooled.raw, image.desc, image.raw, &zero,
                                                              image.desc, gradient.raw, places.raw);
                               }};
  }

  void add_long_sequences() {
    constexpr int length = 512;
    std::vector<miopenTensorDescriptor_t> own(length);
    for (miopenTensorDescriptor_t& step : own) step = Both({2, 4}).desc;
    all["rnn_shared_descriptor"] = lstm_over(std::vector(length, own[0]));
    all["rnn_own_descriptors"] = lstm_over(own);
  }

  miopenHandle_t handle = created(miopenCreate);
  miopenActivationDescriptor_t relu = created(miopenCreateActivationDescriptor);
  float one = 1, zero = 0;
  Both x{{2, 4, 4, 4}}, y{x.shape()}, u{x.shape()}, v{x.shape()};
  Both scale{{1, 4, 1, 1}}, bias{scale.shape()}, mean{scale.shape()}, variance{scale.shape()};
  std::map<std::string, Contest> all;
};

/// The lower quartile of a call's times.
double turn(const std::function<void()>& call, double seconds) {
  constexpr int calls_per_reading = 50;  // Enough to hide the cost of reading the clock.
  std::vector<double> times;
  for (double total = 0; total <= seconds; total += times.back()) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls_per_reading; ++i) call();
    times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 4] / calls_per_reading;
}

}  // namespace

int main(int count, char** words) try {
  if (count != 4) throw std::invalid_argument("it takes a name, the rounds and the seconds of a turn");
  Contests contests;
  const Contest& contest = contests.all.at(words[1]);
  double native = 1, adapted = 1;
  for (int round = std::stoi(words[2]); round > 0; --round) {
    native = std::min(native, turn(contest.native, std::stod(words[3])));
    adapted = std::min(adapted, turn([&] { check(contest.adapted()); }, std::stod(words[3])));
  }
  std::printf("%g %g\n", native, adapted);
} catch (const std::exception& error) {
  std::fprintf(stderr, "miopen_calls: %s\n", error.what());
  return 1;
}
