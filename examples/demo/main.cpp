// Trains a next-byte language model on a text file. usage: tenon-demo TEXT_FILE [SECONDS]

#include <cmath>
#include <cstdio>
#include <stdexcept>

#include "model.hpp"
#include "text.hpp"

namespace demo {
namespace {

constexpr double default_seconds = 20;
constexpr float peak_rate = 6e-3F;
// A short text is done sooner: more passes than this would only memorise it.
constexpr double most_passes = 10;
constexpr int reports = 10;

/// Bits per byte on an even sample of at most `most` held-back positions.
double held_back_loss(Model& model, const Text& text, std::size_t most) {
  std::vector<std::int32_t> sample;
  for (std::size_t i = 0; i < text.held_back.size(); i += 1 + text.held_back.size() / most)
    sample.push_back(text.held_back[i]);
  const Stopwatch training_only = model.stopwatch;
  double bits = 0;
  for (std::span rest(sample); !rest.empty();) {
    const std::size_t count = std::min<std::size_t>(rest.size(), Model::max_batch);
    bits += model.loss(text.bytes, rest.first(count));
    rest = rest.subspan(count);
  }
  model.stopwatch = training_only;
  return bits / static_cast<double>(sample.size());
}

int64_t train(Model& model, const Text& text, double seconds, std::mt19937& random) {
  std::uniform_int_distribution<std::size_t> pick(0, text.training.size() - 1);
  std::vector<std::int32_t> positions(Model::max_batch);
  const double most_steps = most_passes * static_cast<double>(text.training.size()) / Model::max_batch;
  const double start = seconds_now();
  int64_t steps = 0;
  double progress = 0;

  std::printf("%8s %8s %14s %15s\n", "seconds", "steps", "training loss", "held-back loss");
  for (int report = 1; report <= reports; ++report) {
    const int64_t first_step = steps;
    double bits = 0;
    while (steps == first_step || progress < static_cast<double>(report) / reports) {
      for (std::int32_t& position : positions) position = text.training[pick(random)];
      bits += model.train(text.bytes, positions, peak_rate * static_cast<float>(std::max(1 - progress, 0.0)));
      progress = std::max((seconds_now() - start) / seconds, static_cast<double>(++steps) / most_steps);
    }
    std::printf("%8.1f %8ld %14.3f %15.3f\n", seconds_now() - start, steps,
                bits / static_cast<double>((steps - first_step) * Model::max_batch), held_back_loss(model, text, 4096));
    std::fflush(stdout);
  }
  return steps;
}

void show_times(const Stopwatch& stopwatch, int64_t steps) {
  double all = 0;
  for (const Stopwatch::Total& total : stopwatch.totals) all += total.seconds;
  std::printf("\n%-34s %12s %7s\n", "operator", "us per step", "share");
  for (const auto& [name, seconds] : stopwatch.totals) {
    std::printf("%-34s %12.1f %6.1f%%\n", name.data(), 1e6 * seconds / static_cast<double>(steps), 100 * seconds / all);
  }
}

std::string sample(Model& model, const Text& text, std::mt19937& random) {
  constexpr std::int32_t length = 400;
  constexpr double temperature = 0.7;
  std::string written = text.bytes.substr(0, Model::context);
  for (std::int32_t position = Model::context; position < length; ++position) {
    const float* probabilities = model.predict(written, {&position, 1});
    std::vector<double> weights(probabilities, probabilities + Model::vocabulary);
    for (double& weight : weights) weight = std::pow(weight, 1 / temperature);
    written += static_cast<char>(std::discrete_distribution<int>(weights.begin(), weights.end())(random));
  }
  return written;
}

void run(const std::string& path, double seconds) {
  if (!(seconds > 0)) throw std::runtime_error("SECONDS must be a positive number");
  const Text text(path, Model::context);
  std::printf("Tenon %s, instruction set %s\n", tenon::version(), tenon::instruction_set());
  std::printf("Learning from %zu bytes, with %zu held back. Losses are in bits per byte.\n\n", text.training.size(),
              text.held_back.size());

  std::mt19937 random(1);
  Model model(random);
  const int64_t steps = train(model, text, seconds, random);
  std::printf("\nHeld-back loss: %.3f, against %.3f from byte frequencies alone.\n",
              held_back_loss(model, text, 1 << 17), text.frequency_baseline());
  show_times(model.stopwatch, steps);
  std::printf("\nSample:\n%s\n", printable(sample(model, text, random)).c_str());
}

}  // namespace
}  // namespace demo

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 3) throw std::runtime_error("usage: tenon-demo TEXT_FILE [SECONDS]");
  demo::run(argv[1], argc == 3 ? std::strtod(argv[2], nullptr) : demo::default_seconds);
} catch (const std::exception& error) {
  std::fprintf(stderr, "demo: %s\n", error.what());
  return 1;
}
