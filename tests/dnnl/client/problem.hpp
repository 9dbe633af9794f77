#pragma once

#include <functional>
#include <sstream>

#include "client.hpp"

namespace client {

inline bool is_integer(Type type) { return type == Type::s32 || type == Type::s8 || type == Type::u8; }

/// A random problem's attributes and arguments, and the words that describe it. Its values are whole numbers and its
/// scales powers of two, so only a last post-op may round.
class Problem {
 public:
  /// Draws `count` problems, each from a seed of its own, and prints one line for each.
  static void show_each(const char* family, int count, const std::function<void(Problem&)>& solve);

  template <class T>
  Problem& operator<<(const T& word) {
    words_ << ' ' << word;
    return *this;
  }
  Problem& operator<<(const Desc& desc);

  void draw_scales(int mask, memory::dim count, bool at_runtime);
  void draw_zero_points(int arg, int mask, memory::dim count, bool at_runtime);
  void draw_sum(Type dst);
  /// `left` counts the post-ops to come, this one included.
  void draw_eltwise(int left);
  void draw_binary(Dims dims);
  void draw_depthwise(Type weights, Type dst, memory::dim channels);
  void draw_post_ops(const Dims& dst, Type type);

  primitive_attr attr();
  /// For an operation whose own formula rounds.
  void allow_rounding() { rounds_ = true; }

  /// Prints the results of a problem that ran its own primitives.
  void show_values(const std::vector<float>& values, double tolerance) const;

  /// Runs `pd` on random data in these layouts, or for `any` in the ones that it chose, and prints `shown`.
  void run(const primitive_desc_base& pd, const std::vector<std::pair<int, Desc>>& tensors, int shown = DNNL_ARG_DST);
  void show(const memory& result) const;

 private:
  template <class T>
  void give(int arg, Type type, const std::vector<T>& values);

  std::ostringstream words_;
  primitive_attr attr_;
  post_ops steps_;
  std::unordered_map<int, memory> arguments_;
  bool rounds_ = false;
};

}  // namespace client
