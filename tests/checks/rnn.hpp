#pragma once

// Runs a recurrent network through `run_checked`. Tensors go by their names, and the gradient of "x" is "diff_x".

#include <cstring>
#include <sstream>

#include "checks/matmul.hpp"
#include "checks/rnn_problem.hpp"
#include "support/guarded_tensor.hpp"
#include "support/harness.hpp"
#include "tenon/detail/fail.hpp"
#include "tenon/detail/rnn.hpp"

namespace tenon::test {

struct NamedViews : std::map<std::string, View> {
  std::optional<View> operator()(const std::string& name) const {
    return contains(name) ? std::optional(at(name)) : std::nullopt;
  }

  /// The parameters whose names begin with `prefix`.
  template <class AnyView>
  std::vector<RnnParameters<AnyView>> parameters(int count, const std::string& prefix = "") const {
    std::vector<RnnParameters<AnyView>> list;
    for (int place = 0; place < count; ++place) {
      const auto field = [&](const char* name) { return (*this)(prefix + parameter_name(name, place)); };
      list.push_back({field("input"), field("recurrent"), field("bias"), field("recurrent_bias"), field("peephole"),
                      field("projection")});
    }
    return list;
  }

  RnnOptions forward_options() const {
    const NamedViews& v = *this;
    return {{},           v("lengths"), v("attention"), v("initial_h"), v("initial_c"),
            v("final_h"), v("final_c"), v("workspace")};
  }

  RnnBackwardDataOptions backward_options() const {
    const NamedViews& v = *this;
    return {.lengths = v("lengths"),
            .attention = v("attention"),
            .diff_final_h = v("diff_final_h"),
            .diff_final_c = v("diff_final_c"),
            .diff_initial_h = v("diff_initial_h"),
            .diff_initial_c = v("diff_initial_c"),
            .diff_attention = v("diff_attention")};
  }
};

/// A problem as the library gets it.
class RnnCall {
 public:
  /// `type` is that of `x`. Types and strides that are free come from `draw`, if it says so.
  RnnCall(Draw& draw, const RnnProblem& problem, Type type)
      : problem_(problem), type_(type), varied_(draw.integer(0, 2) > 0), details_(draw.seed()) {
    for (const auto& [name, values] : problem.inputs) add_input(name, values);
    const Dims& x = problem.inputs.at("x").shape;
    if (x.size() == 2 || std::ranges::count(problem.lengths, x[0]) != x[1] || (x[0] != 1 && draw.integer(0, 5) == 5)) {
      const Array lengths({std::ssize(problem.lengths)},
                          std::vector<double>(problem.lengths.begin(), problem.lengths.end()));
      inputs.emplace("lengths", Input{layout(Type::i32, lengths.shape), lengths});
    }
  }

  /// Past the lengths, a sequence holds NaN.
  void add_input(const std::string& name, Array values) {
    if (values.shape.size() == 3 && (name == "x" || name == "attention" || name == "diff_y")) {
      for_each_index(values.shape, [&](const Dims& i) {
        if (i[0] >= problem_.lengths[i[1]]) values[i] = NAN;
      });
    }
    inputs.insert_or_assign(name, Input{layout(type_for(name), values.shape), values});
  }

  Output& add_output(const std::string& name, const Dims& shape) {
    return outputs.emplace(name, Output{layout(type_for(name), shape)}).first->second;
  }

  /// `y`, and some of the final states, which may take the place of the initial ones.
  void add_outputs(Draw& draw, const NamedArrays& expected) {
    for (const auto& [name, values] : expected) {
      if (name != "y" && draw.integer(0, 3) == 3) continue;
      add_output(name, values.shape);
      if (draw.flag()) share(std::string("initial_") + name.back(), name);
    }
  }

  /// The gradients of some initial states take the place of those of the final ones.
  void share_state_gradients(Draw& draw) {
    for (const std::string state : {"_h", "_c"}) {
      if (outputs.contains("diff_initial" + state) && draw.flag()) share("diff_final" + state, "diff_initial" + state);
    }
  }

  /// Without `quantization`, and with "diff_y", it runs all three passes.
  NamedArrays run(const std::optional<detail::RnnQuantization>& quantization = {}) {
    pack("forward ", true);
    if (inputs.contains("diff_y")) pack("backward ", false);
    std::vector<Input> read;
    std::vector<Output> written;
    for (const auto& [name, input] : inputs) read.push_back(input);
    for (const auto& [name, output] : outputs) written.push_back(output);
    const auto arrays = run_checked(read, written, [&](const Views& in, const Views& out) {
      NamedViews views;
      for (auto next = in.begin(); const auto& [name, input] : inputs) views.emplace(name, *next++);
      for (auto next = out.begin(); const auto& [name, output] : outputs) views.emplace(name, *next++);
      for (const auto& [input, output] : in_place_) views.emplace(input, views.at(output));
      if (views.contains("diff_y")) return train(views);
      run_forward(views, quantization);
    });
    NamedArrays results;
    for (auto next = arrays.begin(); const auto& [name, output] : outputs) results[name] = *next++;
    return results;
  }

  /// Runs `check`, and adds all that matters about this call to what it throws.
  void explaining(const std::function<void()>& check) const {
    try {
      check();
    } catch (const std::exception& error) {
      const Rnn& network = problem_.network;
      std::ostringstream text;
      text << error.what() << "\ncell " << network.cell << ", direction " << network.direction << ", separate "
           << network.separate_stacks << ", activation " << network.activation.kind << ' ' << network.activation.alpha
           << ", gates";
      for (const int position : network.gate_positions) text << ' ' << position;
      text << ", accumulate " << accumulate << ", " << in_place_.size() << " in place, lengths";
      for (const int64_t length : problem_.lengths) text << ' ' << length;
      const auto list = [&](const auto& tensors) {
        for (const auto& [name, tensor] : tensors) {
          const Layout& of = tensor.layout;
          text << "\n  " << name << ' ' << of.type() << ':' << of.shape() << detail::Listed{of.strides()};
        }
      };
      list(inputs);
      list(outputs);
      throw std::runtime_error(text.str());
    }
  }

  std::map<std::string, Input> inputs;
  std::map<std::string, Output> outputs;
  detail::RnnPacked packed = {};
  bool accumulate = false;

 private:
  /// Makes `output` start as `input`, and stand in for it, if that is present and has its shape.
  void share(const std::string& input, const std::string& output) {
    const auto found = inputs.find(input);
    if (found == inputs.end() || found->second.layout.shape() != outputs.at(output).layout.shape()) return;
    outputs.at(output) = {found->second.layout, found->second.values};
    in_place_[input] = output;
    inputs.erase(found);
  }

  Layout layout(Type type, const Dims& shape) { return varied_ ? details_.layout(type, shape) : Layout(type, shape); }

  Type type_for(const std::string& name) {
    const bool quantized = size_of(type_) == 1;
    if (is_matrix(name)) return quantized ? Type::i8 : type_;
    if (name == "x") return type_;
    if (quantized && name != "y" && !name.ends_with("_h")) return Type::f32;
    return varied_ && details_.flag() ? Type::f32 : type_;
  }

  int count() const { return problem_.layers * problem_.directions(); }

  /// Adds, under `prefix`, the matrices that `packed` names, as one of the passes takes them.
  void pack(const std::string& prefix, bool transposed) {
    for (const auto& [name, unused] : problem_.inputs) {
      if (!(name.starts_with("input[") && packed.input) && !(name.starts_with("recurrent[") && packed.recurrent) &&
          !(name.starts_with("projection[") && packed.projection)) {
        continue;
      }
      const auto& [plain, values] = inputs.at(name);
      const int64_t rows = plain.shape()[plain.rank() - 2];
      const int64_t columns = plain.shape()[plain.rank() - 1];
      Array b(transposed ? Dims{columns, rows} : Dims{rows, columns}, 0.0);
      if (detail::packing_for(plain.type(), b.shape[0], b.shape[1]).block == 0) continue;
      std::vector<double> all;
      for (auto next = values.values.begin(); next != values.values.end();) {
        for_each_index({rows, columns}, [&](const Dims& i) { b[transposed ? Dims{i[1], i[0]} : i] = *next++; });
        const Input gate = matmul_checks::packed(b, plain.type());
        all.insert(all.end(), gate.values.values.begin(), gate.values.values.end());
      }
      const Dims size = {std::ssize(all)};
      inputs.insert_or_assign(prefix + name, Input{{plain.type(), size}, {size, all}});
    }
  }

  std::vector<RnnWeights> weights_for(const std::string& prefix, const NamedViews& views) const {
    NamedViews chosen;
    for (const auto& [name, view] : views) {
      const auto blocks = views(prefix + name);
      chosen.emplace(name, blocks ? View(blocks->data(), Layout(view.type(), view.shape())) : view);
    }
    return chosen.parameters<ConstView>(count());
  }

  bool any_packed() const { return packed.input || packed.recurrent || packed.projection; }

  void run_forward(const NamedViews& views, std::optional<detail::RnnQuantization> quantization = {}) const {
    const RnnOptions options = views.forward_options();
    const auto weights = weights_for("forward ", views);
    if (!quantization && !any_packed()) return rnn(problem_.network, views.at("x"), weights, views.at("y"), options);
    if (quantization) quantization->weights_scale = views("weights_scale");
    if (quantization) quantization->projection_scale = views("projection_scale");
    detail::rnn(problem_.network, views.at("x"), weights, views.at("y"), options, packed,
                quantization.value_or(detail::RnnQuantization{}));
  }

  void run_backward_data(const NamedViews& views, const View& workspace) const {
    const RnnBackwardDataOptions options = views.backward_options();
    const auto weights = weights_for("backward ", views);
    const View dy = views.at("diff_y"), dx = views.at("diff_x");
    if (any_packed()) return detail::rnn_backward_data(problem_.network, dy, weights, workspace, dx, options, packed);
    rnn_backward_data(problem_.network, dy, weights, workspace, dx, options);
  }

  /// Between the passes the workspace moves to another alignment. In every other run, the second pass runs twice,
  /// unless something is in place.
  void train(NamedViews views) {
    NamedViews shapes;
    for (const auto& [name, view] : views) shapes.emplace(name, View(nullptr, static_cast<const Layout&>(view)));
    const auto weights = shapes.parameters<ConstView>(count());
    const View x = views.at("x");
    const Layout layout(Type::f32, {rnn_workspace_size(problem_.network, x.shape(), weights)});
    const bool odd = ++runs_ % 2 == 1;
    const GuardedTensor first(layout, odd ? Edge::end : Edge::start);
    const GuardedTensor second(layout, odd ? Edge::start : Edge::end);

    views.emplace("workspace", first.view());
    run_forward(views);
    std::memcpy(second.view().data(), first.view().data(), layout.count() * sizeof(float));
    run_backward_data(views, second);
    if (!odd && in_place_.empty()) run_backward_data(views, second);
    const auto before = second.bytes();
    rnn_backward_weights(problem_.network, x, weights, second.view(), views.parameters<View>(count(), "diff_"),
                         {{}, views("lengths"), accumulate});
    if (second.bytes() != before) throw std::runtime_error("rnn_backward_weights changed the workspace");
  }

  RnnProblem problem_;
  Type type_;
  bool varied_;
  SeededDraw details_;
  std::map<std::string, std::string> in_place_;
  int runs_ = 0;
};

}  // namespace tenon::test
