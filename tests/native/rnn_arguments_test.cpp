#include <deque>

#include "checks/rnn.hpp"
#include "framework/property.hpp"

namespace tenon::test {
namespace {

/// The arguments of all three passes, for two layers in both directions. Tests spoil one at a time.
class Arguments {
 public:
  explicit Arguments(Rnn::Cell cell) : network{cell, Rnn::both_concat} {
    const int64_t gates = gates_of(cell);
    for (const std::string prefix : {"", "diff_"}) {
      set(prefix + "x", {3, 2, 4});
      set(prefix + "y", {3, 2, 10});
      for (const char* state : {"initial_h", "final_h"}) set(prefix + state, {2, 2, 2, 5});
      for (int place = 0; place < count; ++place) {
        set(prefix + parameter_name("input", place), {gates, 5, place < 2 ? 4 : 10});
        set(prefix + parameter_name("recurrent", place), {gates, 5, 5});
        set(prefix + parameter_name("bias", place), {gates, 5});
      }
    }
    set("workspace", {rnn_workspace_size(network, {3, 2, 4}, views.parameters<ConstView>(count))});
  }

  void set(const std::string& name, const Dims& shape, Type type = Type::f32) { set(name, Layout(type, shape)); }
  void set(const std::string& name, const Layout& layout) {
    views.insert_or_assign(name, tensors_.emplace_back(layout, Array(layout.shape(), 3.0)).view());
  }
  void set_lengths(std::initializer_list<double> lengths) {
    set("lengths", {std::ssize(lengths)}, Type::i32);
    tensors_.back().assign({{std::ssize(lengths)}, lengths});
  }
  void pack(int64_t rows) {
    for (const char* name : {"x", "y", "diff_x", "diff_y"}) set(name, {rows, views.at(name).shape()[2]});
  }
  void alias(const std::string& name, const std::string& other) {
    views.at(name) = View(views.at(other).data(), static_cast<const Layout&>(views.at(name)));
  }

  void forward() const {
    rnn(network, views.at("x"), views.parameters<ConstView>(count), views.at("y"), views.forward_options());
  }
  void backward_data() const {
    rnn_backward_data(network, views.at("diff_y"), views.parameters<ConstView>(count), views.at("workspace"),
                      views.at("diff_x"), views.backward_options());
  }
  void backward_weights() const {
    rnn_backward_weights(network, views.at("x"), views.parameters<ConstView>(count), views.at("workspace"),
                         views.parameters<View>(count - missing_gradients, "diff_"), {.lengths = views("lengths")});
  }

  std::vector<std::vector<std::byte>> bytes() const {
    std::vector<std::vector<std::byte>> all;
    for (const GuardedTensor& tensor : tensors_) all.push_back(tensor.bytes());
    return all;
  }

  Rnn network;
  NamedViews views;
  int count = 4;
  int missing_gradients = 0;

 private:
  std::deque<GuardedTensor> tensors_;
};

struct Mistake {
  const char* reason;
  void (*make)(Arguments&);
  Rnn::Cell cell = Rnn::lstm;
  ErrorKind kind = ErrorKind::invalid_argument;
};

void expect_refusals(std::initializer_list<void (Arguments::*)() const> passes,
                     std::initializer_list<Mistake> mistakes) {
  for (int place = 0; const Mistake& mistake : mistakes) {
    SCOPED_TRACE(testing::Message() << "mistake " << place++ << ": " << mistake.reason);
    Arguments arguments(mistake.cell);
    mistake.make(arguments);
    const auto before = arguments.bytes();
    for (const auto pass : passes) EXPECT_TRUE(refuses([&] { (arguments.*pass)(); }, mistake.reason, mistake.kind));
    EXPECT_TRUE(arguments.bytes() == before);
  }
}

constexpr ErrorKind unsupported = ErrorKind::unsupported;

TEST(RnnArguments, ThatAreUnspoiledAreAccepted) {
  for (const Rnn::Cell cell : {Rnn::plain, Rnn::lstm, Rnn::gru}) {
    const Arguments arguments(cell);
    EXPECT_NO_THROW(arguments.forward());
    EXPECT_NO_THROW(arguments.backward_data());
    EXPECT_NO_THROW(arguments.backward_weights());
  }
}

TEST(RnnArguments, ThatAreEmptyNeedNoMemory) {
  Arguments arguments(Rnn::gru);
  for (const char* name : {"x", "y", "diff_x", "diff_y"}) {
    const Layout no_steps(Type::f32, {0, 2, arguments.views.at(name).shape()[2]});
    arguments.views.at(name) = View(nullptr, no_steps);
  }
  arguments.views.at("workspace") = View(nullptr, Layout(Type::f32, {0}));
  arguments.forward();
  arguments.backward_data();
  arguments.backward_weights();
  EXPECT_EQ(arguments.views.at("diff_recurrent[3]").data<float>()[0], 0);
}

TEST(RnnArguments, EveryPassRefusesABadNetworkOrBadLengthsAndWritesNothing) {
  expect_refusals(
      {&Arguments::forward, &Arguments::backward_data, &Arguments::backward_weights},
      {{"weights", [](Arguments& a) { a.count = 0; }},
       {"weights", [](Arguments& a) { a.count = 3; }},
       {"gate_positions",
        [](Arguments& a) {
          a.network.gate_positions = {0, 1, 1, 3};
        }},
       {"gate_positions",
        [](Arguments& a) {
          a.network.gate_positions = {-1, 0, 1, 2};
        }},
       {"gate_positions",
        [](Arguments& a) {
          a.network.gate_positions = {3, 0, 1, 2};
        },
        Rnn::gru},
       {"activation", [](Arguments& a) { a.network.activation = {Activation::gelu}; }, Rnn::plain, unsupported},
       {"recurrent", [](Arguments& a) { a.views.erase("recurrent[0]"); }},
       {"recurrent", [](Arguments& a) { a.views.erase("recurrent[3]"); }},
       {"recurrent",
        [](Arguments& a) {
          a.set("recurrent[0]", {20, 5});
        }},
       {"recurrent",
        [](Arguments& a) {
          a.set("recurrent[0]", {4, 5, 6});
        }},
       {"recurrent",
        [](Arguments& a) {
          a.set("recurrent[2]", {3, 5, 5});
        }},
       {"input",
        [](Arguments& a) {
          a.set("input[1]", {4, 5, 3});
        }},
       {"input", [](Arguments& a) { a.network.separate_stacks = true; }},
       {"input", [](Arguments& a) { a.views.erase("input[2]"); }},
       {"bias", [](Arguments& a) { a.set("bias[3]", {20}); }},
       {"recurrent_bias", [](Arguments& a) { a.set("recurrent_bias[0]", {5}); }, Rnn::gru},
       {"peephole",
        [](Arguments& a) {
          a.set("peephole[1]", {3, 5});
        }},
       {"projection",
        [](Arguments& a) {
          a.set("projection[0]", {5, 5});
        }},
       {"peephole",
        [](Arguments& a) {
          for (int i = 0; i < 4; ++i) a.set(parameter_name("peephole", i), {3, 5});
        },
        Rnn::gru},
       {"bf16",
        [](Arguments& a) {
          a.set("recurrent[1]", {4, 5, 5}, Type::bf16);
        },
        Rnn::lstm, unsupported},
       {"f16",
        [](Arguments& a) {
          a.set("bias[1]", {4, 5}, Type::f16);
        },
        Rnn::lstm, unsupported},
       {"lengths", [](Arguments& a) { a.set("lengths", {2}, Type::f32); }, Rnn::lstm, unsupported},
       {"lengths",
        [](Arguments& a) {
          a.set_lengths({1, 1, 1});
        }},
       {"lengths",
        [](Arguments& a) {
          a.set_lengths({1, 4});
        }},
       {"lengths",
        [](Arguments& a) {
          a.set_lengths({1, -1});
        }},
       {"lengths", [](Arguments& a) { a.pack(6); }},
       {"lengths",
        [](Arguments& a) {
          a.pack(5), a.set_lengths({2, 3});
        }},
       {"lengths",
        [](Arguments& a) {
          a.pack(6), a.set_lengths({3, 2});
        }},
       {"lengths",
        [](Arguments& a) {
          a.pack(4), a.set_lengths({3, 2});
        }},
       {"workspace", [](Arguments& a) { a.set("workspace", {a.views.at("workspace").count() - 1}); }},
       {"workspace",
        [](Arguments& a) { a.set("workspace", Layout(Type::f32, a.views.at("workspace").shape(), {2})); }}});
}

TEST(RnnArguments, TheForwardPassRefusesItsOwnAndWritesNothing) {
  expect_refusals({&Arguments::forward}, {{"is 4; it must be [steps", [](Arguments& a) { a.set("x", {4}); }},
                                          {"y is",
                                           [](Arguments& a) {
                                             a.set("y", {3, 2, 5});
                                           }},
                                          {"y is",
                                           [](Arguments& a) {
                                             a.set("y", {3, 2, 10}, Type::i32);
                                           },
                                           Rnn::lstm, unsupported},
                                          {"initial_h",
                                           [](Arguments& a) {
                                             a.set("initial_h", {4, 2, 5});
                                           }},
                                          {"final_c",
                                           [](Arguments& a) {
                                             a.set("final_c", {2, 2, 3, 5});
                                           }},
                                          {"initial_c",
                                           [](Arguments& a) {
                                             a.set("initial_c", {2, 2, 2, 5});
                                           },
                                           Rnn::gru},
                                          {"attention",
                                           [](Arguments& a) {
                                             a.set("attention", {3, 2, 1});
                                           }},
                                          {"attention",
                                           [](Arguments& a) {
                                             a.set("attention", {3, 2});
                                           },
                                           Rnn::gru},
                                          {"overlaps", [](Arguments& a) { a.alias("x", "y"); }},
                                          {"overlaps", [](Arguments& a) { a.alias("final_h", "y"); }},
                                          {"overlaps", [](Arguments& a) { a.alias("bias[3]", "workspace"); }}});
}

TEST(RnnArguments, TheBackwardPassesRefuseTheirOwnAndWriteNothing) {
  expect_refusals({&Arguments::backward_data}, {{"dy is",
                                                 [](Arguments& a) {
                                                   a.set("diff_y", {3, 2, 5});
                                                 }},
                                                {"2x2x4",
                                                 [](Arguments& a) {
                                                   a.set("diff_x", {2, 2, 4});
                                                 }},
                                                {"diff_final_h",
                                                 [](Arguments& a) {
                                                   a.set("diff_final_h", {2, 2, 2, 4});
                                                 }},
                                                {"diff_initial_c",
                                                 [](Arguments& a) {
                                                   a.set("diff_initial_c", {2, 2, 2, 5});
                                                 },
                                                 Rnn::plain},
                                                {"attention",
                                                 [](Arguments& a) {
                                                   a.set("diff_attention", {3, 2, 1});
                                                 },
                                                 Rnn::gru},
                                                {"overlaps", [](Arguments& a) { a.alias("diff_x", "diff_y"); }},
                                                {"overlaps", [](Arguments& a) { a.alias("diff_y", "workspace"); }}});
  expect_refusals({&Arguments::backward_weights},
                  {{"diff_weights", [](Arguments& a) { a.missing_gradients = 2; }},
                   {"input",
                    [](Arguments& a) {
                      a.set("diff_input[3]", {4, 5, 4});
                    }},
                   {"projection",
                    [](Arguments& a) {
                      a.set("diff_projection[3]", {5, 5});
                    }},
                   {"overlaps", [](Arguments& a) { a.alias("diff_bias[3]", "diff_recurrent[0]"); }},
                   {"overlaps", [](Arguments& a) { a.alias("diff_bias[3]", "workspace"); }}});
}

TEST(RnnArguments, TheWorkspaceIsLinearInTheSteps) {
  for (const Rnn::Cell cell : {Rnn::plain, Rnn::lstm, Rnn::gru, Rnn::gru_linear_before_reset}) {
    const Arguments arguments(cell);
    const auto weights = arguments.views.parameters<ConstView>(arguments.count);
    const auto size = [&](int64_t steps) { return rnn_workspace_size(arguments.network, {steps, 2, 4}, weights); };
    const int64_t for_1024 = size(2048) - size(1024);
    EXPECT_GT(for_1024, 0);
    EXPECT_EQ(size(int64_t{1} << 40) - size(1024), for_1024 * ((1 << 30) - 1));
    EXPECT_TRUE(refuses([&] { size(int64_t{1} << 56); }, "too long"));
  }
}

}  // namespace
}  // namespace tenon::test
