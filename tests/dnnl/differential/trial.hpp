#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

#include "draw.hpp"
#include "known.hpp"
#include "tensor.hpp"

namespace differential {

/// One way to put a problem to a library. None may change the results.
struct Opinion {
  /// The library's last implementation, which in oneDNN is the reference, rather than its first.
  bool last = false;
  /// With row-major tensors, none in place, and f32 for the 16-bit types.
  bool plain = false;
};

struct Result {
  int arg;
  Type type;
  std::vector<double> values;
};

/// All that a client saw.
struct Outcome {
  std::string words;  ///< The problem, as far as it was drawn.
  Refusal refusal = {dnnl_success, ""};
  std::string reason;  ///< For Tenon's refusal.
  std::string implementation;
  std::map<std::string, std::string> answers;  ///< To queries.
  std::vector<Result> results;
  std::string damage;
  /// As a share of a value or of 1. Integers may then differ by 1.
  double tolerance = 0;
  std::vector<Known> known;
};

/// Multiples of `step` from `low` to `high`. An integer type gets as many whole steps, so far as it has them.
struct Values {
  double low = -4;
  double high = 4;
  double step = 1;
};

using Pd = std::shared_ptr<dnnl_primitive_desc>;
Pd owned(dnnl_primitive_desc_t pd);

/// One random problem on the library in use. A family's function draws the problem as it solves it, so its draws must
/// not depend on the library's answers. Data are small and scales are powers of two, so that sums are exact.
class Trial : public Draw {
 public:
  Trial(uint64_t seed, Opinion opinion, Outcome& outcome);

  const Opinion& opinion() const { return opinion_; }

  /// Adds to the description of the problem, and returns `value`.
  template <class T>
  T say(const char* name, T value) {
    std::ostringstream text;
    text << value;
    outcome_.words += std::string(" ") + name + '=' + text.str();
    return value;
  }
  Dims say(const char* name, const Dims& dims);

  /// Whether to make a mistake here. One problem in six may have one.
  bool errs();
  /// `good`, or as a mistake one of `bad`.
  template <class T>
  T mostly(T good, std::initializer_list<T> bad) {
    return errs() ? one_of(bad) : good;
  }

  /// These say what they return, which may be a mistake.
  dnnl_alg_kind_t algorithm(dnnl_alg_kind_t good);
  dnnl_prop_kind_t direction(dnnl_prop_kind_t good);
  dnnl_prop_kind_t forward() { return direction(one_of({dnnl_forward_training, dnnl_forward_inference})); }
  int axis(int rank) { return say("axis", mostly(integer(0, rank - 1), {-1, rank})); }

  /// For a tensor whose layout oneDNN may not be able to choose.
  static constexpr int seldom_any = 25;
  /// A descriptor that mostly has the layout of the others. One in `any_in` has the format `any`.
  Desc tensor(const char* name, Dims shape, Type type, int any_in = seldom_any);
  Desc row_major(const char* name, const Dims& shape, Type type);

  /// Says that the results round from here on.
  void rounds(double tolerance = 1e-4) { outcome_.tolerance = std::max(outcome_.tolerance, tolerance); }
  bool is_exact() const { return outcome_.tolerance == 0; }

  /// Lets the libraries differ in this one way.
  void allow(const Known& difference, bool applies = true) {
    if (applies) outcome_.known.push_back(difference);
  }

  Pd create(const void* op_desc, const_dnnl_primitive_attr_t attr = nullptr, const Pd& hint = {}) const;

  std::vector<double> values(const Desc& desc, Values range);

  /// The arguments of the next `run`. For `any`, the primitive's layout is used. A zero descriptor is left out.
  void input(int arg, const Desc& desc, Values range = {});
  void input_values(int arg, const Desc& desc, std::vector<double> data);
  /// Its old values are the same on both libraries.
  void output(int arg, const Desc& desc);
  /// Now and then in place, if the input `source` has the same descriptor.
  void output(int arg, const Desc& desc, int source);

  /// Queries `pd`, and executes it. It is given a scratchpad, and a workspace that stays for later runs.
  void run(const Pd& pd);

  /// What an earlier run wrote to `arg`.
  const std::vector<double>& result(int arg) const {
    return std::ranges::find(outcome_.results, arg, &Result::arg)->values;
  }

  /// For functions that are no primitives.
  Tensor filled(const Desc& desc, Values range = {});
  void record(int arg, Tensor& tensor);

 private:
  struct Argument {
    int arg;
    Desc desc;
    std::vector<double> values;
    bool written = false;
    int in_place_of = 0;
  };

  void query(const Pd& pd);

  Opinion opinion_;
  Outcome& outcome_;
  uint64_t usual_layout_;
  bool may_err_;
  int runs_ = 0;
  std::vector<Argument> arguments_;
  std::optional<Tensor> workspace_;
};

/// A kind of problem. Defining one at namespace scope adds it to the test.
struct Family {
  Family(const char* family, int problems, void (*solver)(Trial&)) : name(family), count(problems), solve(solver) {
    all().emplace(name, this);
  }

  static std::map<std::string, const Family*>& all();

  const char* name;
  int count;
  void (*solve)(Trial&);
};

}  // namespace differential
