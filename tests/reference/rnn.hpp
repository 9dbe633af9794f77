#pragma once

#include <map>
#include <string>

#include "support/array.hpp"
#include "tenon/rnn.hpp"

namespace tenon::reference {

/// Tensors by the names that tenon/rnn.hpp gives them.
using NamedArrays = std::map<std::string, test::Array>;

/// The name of a field of the weights at `place` in their list: "bias[2]".
inline std::string parameter_name(const std::string& field, std::int64_t place) {
  return field + '[' + std::to_string(place) + ']';
}

struct RnnProblem {
  int directions() const { return network.direction >= Rnn::both_concat ? 2 : 1; }

  Rnn network;
  int layers = 1;
  /// One for each sample.
  std::vector<std::int64_t> lengths = {};
  /// "x", and those present of "attention", "initial_h", "initial_c" and the parameters.
  NamedArrays inputs = {};
  /// What becomes of h, and of whatever else enters a product. Gradients pass through it unchanged.
  std::function<double(double)> stored = [](double value) { return value; };
};

struct RnnResults {
  /// "y", "final_h", and for an LSTM "final_c".
  NamedArrays outputs;
  /// Under the names of the inputs. Those of the initial states are there even if the states are absent.
  NamedArrays gradients;
  /// How near a ReLU's argument came to 0, where its slope jumps.
  double kink_distance;
};

/// Both passes. `diff_outputs` has the names of the outputs, and an absent one is 0.
RnnResults rnn(const RnnProblem& problem, const NamedArrays& diff_outputs = {});

}  // namespace tenon::reference
