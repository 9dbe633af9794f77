// Streams, graphs, devices and errors.

#include "cuda/cases.hpp"
#include "support/guarded_tensor.hpp"

namespace tenon::test {
namespace {

/// What `work` queues on `stream`. Capturing fails if it waits for the device.
class Graph {
 public:
  Graph(const LoneStream& stream, const std::function<void()>& work) : stream_(stream) {
    expect_success(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
    try {
      work();
    } catch (...) {
      cudaStreamEndCapture(stream.get(), &graph_);
      throw;
    }
    expect_success(cudaStreamEndCapture(stream.get(), &graph_));
  }
  ~Graph() { cudaGraphDestroy(graph_); }

  std::size_t nodes() const {
    std::size_t count = 0;
    expect_success(cudaGraphGetNodes(graph_, nullptr, &count));
    return count;
  }

  void run() const {
    cudaGraphExec_t program = nullptr;
    expect_success(cudaGraphInstantiate(&program, graph_, 0));
    expect_success(cudaGraphLaunch(program, stream_.get()));
    expect_success(cudaStreamSynchronize(stream_.get()));
    expect_success(cudaGraphExecDestroy(program));
  }

 private:
  const LoneStream& stream_;
  cudaGraph_t graph_ = nullptr;
};

/// A training step through every operator, on whole numbers, so that every device gets the same result.
struct Step {
  static constexpr int64_t rows = 20;
  static constexpr int64_t width = 16;

  Step(int64_t batch, Device device)
      : ids(upload(random_integers({batch}, 0, rows - 1, 1), Type::i64, device)),
        mask(upload({{rows}, 1.0}, Type::boolean, device)),
        table(upload(random_integers({rows, width}, -1, 1, 2), Type::f32, device)),
        weights(upload(random_integers({width, width}, -1, 1, 3), Type::f32, device)),
        slopes(upload({{width}, 2.0}, Type::f32, device)),
        x(Type::f32, {batch, width}, device),
        h(Type::f32, {batch, width}, device),
        gradients{{Type::f32, {rows, width}, device},
                  {Type::f32, {width, width}, device},
                  {Type::f32, {width}, device},
                  {Type::f32, {width}, device}} {}

  void run(const Context& context) {
    auto& [diff_table, diff_weights, diff_bias, diff_slopes] = gradients;
    getitem(table, {ids}, x, {context});
    inner_product(x, weights, h, {context, slopes});
    prelu(h, slopes, h, {context, 1});
    prelu_backward(h, slopes, x, h, diff_slopes, {context, 1});
    inner_product_backward_weights(x, h, diff_weights, {context, diff_bias});
    inner_product_backward_data(h, weights, x, {context});
    matmul(h, weights, x, {.context = context, .bias = slopes, .beta = 1});
    getitem_backward(x, {ids}, diff_table, {context});
    getitem_backward(table, {mask}, diff_table, {context, true});
  }

  void expect_as(const Step& model, const Context& context) const {
    for (int i = 0; i < 4; ++i)
      require_close("a gradient", download(gradients[i], context), download(model.gradients[i]));
  }

  Tensor ids, mask, table, weights, slopes, x, h;
  Tensor gradients[4];
};

void a_step_is_captured_in_a_graph(Draw& /*draw*/) {
  Step model(9000, Device::cpu());
  Step step(9000, Device::cuda());
  const LoneStream stream;
  const Graph graph(stream, [&] { step.run(stream.context()); });
  for (const double id : {3, -1}) {
    for (Step* both : {&model, &step})
      transfer(ConstView(&id, {}), View(both->ids.view().data(), Layout(Type::i64, {100}), both->ids.device()));
    model.run({});
    graph.run();
    step.expect_as(model, stream.context());
  }
}

void a_step_runs_on_the_given_stream(Draw& /*draw*/) {
  Step model(9000, Device::cpu());
  Step step(9000, Device::cuda());
  const LoneStream stream;
  model.run({});
  step.run(stream.context());
  step.expect_as(model, stream.context());
  release_memory();
}

void a_step_runs_while_another_stream_is_captured(Draw& /*draw*/) {
  Step model(9000, Device::cpu());
  Step step(9000, Device::cuda());
  const LoneStream captured;
  const LoneStream stream;
  model.run({});
  const Graph graph(captured, [&] { step.run(stream.context()); });
  expect(graph.nodes() == 0, "nothing is captured");
  step.expect_as(model, stream.context());
}

void small_problems_take_one_launch(Draw& /*draw*/) {
  Step step(128, Device::cuda());
  const LoneStream stream;
  const Context context = stream.context();
  const auto expect_one = [&](const char* name, const std::function<void()>& call) {
    expect(Graph(stream, call).nodes() == 1, name);
  };
  expect_one("one copy launch", [&] { copy(step.x, step.h, {context}); });
  expect_one("one prelu launch", [&] { prelu(step.x, step.slopes, step.h, {context, 1}); });
  expect_one("one prelu_backward launch", [&] {
    prelu_backward(step.x, step.slopes, step.h, step.h, step.gradients[3], {context, 1});
  });
  expect_one("one getitem launch", [&] { getitem(step.table, {step.ids}, step.x, {context}); });
  expect_one("one getitem_backward launch", [&] { getitem_backward(step.x, {step.ids}, step.table, {context, true}); });
}

void a_call_runs_on_its_tensors_device(Draw& /*draw*/) {
  Step model(300, Device::cpu());
  Step step(300, Device::cuda(cuda_device_count() - 1));
  model.run({});
  step.run({});
  step.expect_as(model, {});
  int current = -1;
  expect_success(cudaGetDevice(&current));
  expect(current == 0, "the current device is restored");
}

void transfer_takes_any_layouts(Draw& draw) {
  const Dims shape = draw.shape(0, 4, 3000);
  const Array values = random_integers(shape, -100, 100, draw.seed());
  const auto layout = [&] { return draw.layout(draw.one_of({Type::f32, Type::f32, Type::bf16, Type::i8}), shape); };
  const GuardedTensor before(layout(), values);
  const GuardedTensor after(layout());
  Dims strides = Layout(Type::f32, shape).strides();
  for (int64_t& stride : strides) stride *= 2;
  Tensor memory(Type::f32, {2 * before.view().count()}, Device::cuda());
  const View between(memory.view().data(), draw.flag() ? Layout(Type::f32, shape) : Layout(Type::f32, shape, strides),
                     Device::cuda());
  transfer(before.view(), between);
  transfer(between, after);
  require_close("after", after.read(), values);
  expect(after.gaps_intact(), "no gap is written");
}

void mistakes_are_refused_with_the_reason(Draw& /*draw*/) {
  Tensor host(Type::f32, {2});
  Tensor gpu = upload({{2}, 1.0});
  Tensor bytes = upload({{2}, 1.0}, Type::i8);
  const Tensor mask = upload({{2}, 1.0}, Type::boolean);
  expect_refusal([&] { prelu(gpu, host, gpu); }, ErrorKind::invalid_argument, "x is on cuda:0 but alpha is on cpu");
  expect_refusal([&] { copy(host, gpu); }, ErrorKind::invalid_argument, "they must be on one device");
  expect_refusal([&] { prelu(bytes, gpu, bytes); }, ErrorKind::unsupported, "x is i8; on CUDA");
  expect_refusal([&] { getitem_shape({2}, {mask}); }, ErrorKind::unsupported,
                 "no driver for counting a mask on cuda:0");
  expect_refusal([] { return Tensor(Type::f32, {1}, Device::cuda(99)); }, ErrorKind::device, "there is no cuda:99");
  expect_refusal([] { return Tensor(Type::u8, {int64_t{1} << 50}, Device::cuda()); }, ErrorKind::out_of_memory,
                 "allocating");
  fill(gpu, 4);
  require_close("after the errors", download(gpu), {{2}, 4.0});
}

}  // namespace

std::vector<Case> stream_cases() {
  return {
      {"a step is captured in a graph", a_step_is_captured_in_a_graph},
      {"a step runs on the given stream", a_step_runs_on_the_given_stream},
      {"a step runs while another stream is captured", a_step_runs_while_another_stream_is_captured},
      {"small problems take one launch", small_problems_take_one_launch},
      {"a call runs on its tensors' device", a_call_runs_on_its_tensors_device},
      {"transfer takes any layouts", transfer_takes_any_layouts, 100},
      {"mistakes are refused with the reason", mistakes_are_refused_with_the_reason},
  };
}

}  // namespace tenon::test
