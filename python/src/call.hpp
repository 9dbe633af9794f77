#pragma once

#include <array>
#include <optional>
#include <type_traits>

#include "arrays.hpp"
#include "gil.hpp"
#include "tenon/context.hpp"
#include "tenon/epilogue.hpp"
#include "tenon/quantization.hpp"
#include "values.hpp"

namespace tenon::python {

using Object = nb::handle;

/// One call from Python: turns its arguments into the native API's, keeps them alive, and collects its results.
///
/// The first array that it reads decides the kind of the results, their device and the stream.
class Call {
 public:
  Call(const char* function, Object out, Object context);

  Argument argument(const char* name) const { return {function_, name}; }
  Context context() const;

  ConstView input(Object array, const char* name) { return borrow(array, name, Access::read); }
  std::optional<ConstView> optional_input(Object array, const char* name);
  /// An array that is changed in place, and is no result.
  View updated(Object array, const char* name) { return borrow(array, name, Access::write); }
  std::optional<View> optional_updated(Object array, const char* name);
  /// The entries of a sequence, which stay alive even if another thread changes it.
  nb::tuple entries(Object sequence, const char* name);
  Object keep(nb::object object) { return owners_.emplace_back(std::move(object)); }

  Epilogue epilogue(Object steps);
  Quantization quantization(Object value, const char* name);
  /// `dtype`, or `otherwise` if it is None.
  Type type(Object dtype, Type otherwise);

  /// Makes the call return a tuple, and `out` one too. The default is a single result.
  void expect_results(int count);
  /// The next result: its entry of `out`, which must have the shape of `layout`, or else a new array.
  View result(const Layout& layout);
  /// The same, but False in `out` leaves it out. So does None, unless it is `usual`.
  std::optional<View> optional_result(const Layout& layout, bool usual = true);
  std::optional<Dims> shape_of_out();
  /// Gives `option` back. If it is set, the results from `first` on are read, and so must come in `out`.
  bool reads_results(bool option, const char* name, int first = 0) const;

  /// Calls a native function, without the GIL unless it is tiny. Its arguments are made beforehand, with it.
  template <class... Parameters>
  void run(void (*native)(Parameters...), const std::type_identity_t<Parameters>&... arguments) const {
    std::optional<ReleasedGil> released;
    if (is_large_) released.emplace();
    native(arguments...);
  }

  /// What the Python function returns.
  nb::object finish();

  // For a function whose results are no flat tuple, and which so holds them itself.
  struct Result {
    nb::object array;
    bool foreign = false;
  };
  /// Makes `result` the array `given`, which must have the shape of `layout`, or a new one if that is None.
  View place_result(Object given, const Layout& layout, Result& result);
  /// What Python gets, after the run. A result that was never placed is None.
  nb::object returned(const Result& result) const;

 private:
  static constexpr int most_results = 4;
  // Work on arrays up to this size takes microseconds, less than getting the GIL back from a busy thread.
  static constexpr std::int64_t tiny_count = 256;

  View borrow(Object array, const char* name, Access access);
  Object given(int place) const;
  Step step(Object value);

  const char* function_;
  Object out_;
  Context context_;
  Stream stream_;
  Object model_;
  Device device_;
  std::optional<Type> asked_type_;
  Owners owners_;
  bool is_large_ = false;
  int expected_ = 1;
  int made_ = 0;
  std::array<Result, most_results> results_;
};

/// The type of a result that is computed from `a`: its own if it is a float, and otherwise that of the arithmetic.
inline Type computed_type(Type a) { return a == Type::bf16 || a == Type::f16 ? a : Type::f32; }

/// The same for two operands, of which one without axes has no say.
inline Type computed_type(const Layout& a, const Layout& b) {
  if (a.type() != b.type() && a.rank() > 0 && b.rank() > 0) return Type::f32;
  return computed_type(a.rank() > 0 ? a.type() : b.type());
}

/// The layout of a result that has the shape and the order of `x`.
inline Layout layout_like(const Layout& x, Type type) { return layout_like(x, type, x.shape()); }

}  // namespace tenon::python
