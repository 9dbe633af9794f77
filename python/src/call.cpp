#include "call.hpp"

namespace tenon::python {

Call::Call(const char* function, Object out, Object context) : function_(function), out_(out) {
  if (context.is_none()) return;
  if (!nb::isinstance(context, classes().context)) argument("context").refuse_class(context, "a Context");
  static constexpr std::string_view math_modes[] = {"strict", "tf32", "bf16"};
  context_.max_threads = number_from<int>(context.attr("max_threads"), argument("max_threads"));
  context_.math_mode = enum_from<MathMode>(context.attr("math_mode"), argument("math_mode"), math_modes);
  stream_ = number_from<Stream>(context.attr("stream"), argument("stream"));
}

Context Call::context() const {
  Context context = context_;
  context.stream = reinterpret_cast<void*>(stream_.value_or(0));
  return context;
}

View Call::borrow(Object array, const char* name, Access access) {
  const View view = view_of(array, argument(name), access, stream_, owners_);
  if (!model_.is_valid() && (is_numpy(array) || !(PyLong_Check(array.ptr()) || PyFloat_Check(array.ptr())))) {
    model_ = array;
    device_ = view.device();
  }
  is_large_ |= view.count() > tiny_count || view.device() != Device::cpu();
  if (!stream_ && view.device() != Device::cpu()) stream_ = current_stream(array);
  return view;
}

std::optional<ConstView> Call::optional_input(Object array, const char* name) {
  if (array.is_none()) return {};
  return input(array, name);
}

std::optional<View> Call::optional_updated(Object array, const char* name) {
  if (array.is_none()) return {};
  return updated(array, name);
}

nb::tuple Call::entries(Object sequence, const char* name) {
  if (PySequence_Check(sequence.ptr()) == 0 || nb::isinstance<nb::str>(sequence))
    argument(name).refuse_class(sequence, "a list or a tuple");
  return nb::borrow<nb::tuple>(keep(nb::tuple(sequence)));
}

Step Call::step(Object value) {
  const Argument about = argument("a step of the epilogue");
  if (nb::isinstance<nb::str>(value) || nb::isinstance(value, classes().activation))
    return activation_from(value, about);
  if (nb::isinstance(value, classes().binary))
    return Binary{binary_kind_from(value.attr("kind"), about), input(keep(value.attr("operand")), "operand")};
  if (nb::isinstance(value, classes().prelu)) return Prelu{input(keep(value.attr("alpha")), "alpha")};
  if (!nb::isinstance(value, classes().accumulate))
    about.refuse_class(value, "an Activation or its name, a Binary, a Prelu or an Accumulate");

  if (given(0).is_none()) argument("Accumulate").refuse(PyExc_ValueError, "reads the result, so it must come in out");
  Accumulate accumulate{number_from<float>(value.attr("scale"), argument("scale")),
                        number_from<std::int32_t>(value.attr("zero_point"), argument("zero_point"))};
  if (const nb::object dtype = value.attr("dtype"); !dtype.is_none())
    accumulate.type = type_from(dtype, argument("Accumulate"));
  return accumulate;
}

Epilogue Call::epilogue(Object steps) {
  Epilogue epilogue;
  if (PyTuple_CheckExact(steps.ptr()) && PyTuple_GET_SIZE(steps.ptr()) == 0) return epilogue;
  for (const Object value : entries(steps, "epilogue")) epilogue.push_back(step(value));
  return epilogue;
}

Quantization Call::quantization(Object value, const char* name) {
  if (value.is_none()) return {};
  if (!nb::isinstance(value, classes().quantization)) argument(name).refuse_class(value, "a Quantization");
  nb::object scale = value.attr("scale");
  if (PyLong_Check(scale.ptr()) || PyFloat_Check(scale.ptr())) scale = nb::float_(nb::cast<double>(scale));
  return {optional_input(keep(scale), "scale"), optional_input(keep(value.attr("zero_point")), "zero_point"),
          number_from<std::optional<int>>(value.attr("axis"), argument("axis"))};
}

Type Call::type(Object dtype, Type otherwise) {
  if (dtype.is_none()) return otherwise;
  asked_type_ = type_from(dtype, argument("dtype"));
  return *asked_type_;
}

void Call::expect_results(int count) {
  expected_ = count;
  if (count == 1 || out_.is_none()) return;
  if (!nb::isinstance<nb::tuple>(out_)) argument("out").refuse_class(out_, "a tuple with an entry for each result");
  if (nb::len(out_) != static_cast<std::size_t>(count))
    argument("out").refuse(PyExc_ValueError, "has ", nb::len(out_), " entries, but there are ", count, " results");
}

Object Call::given(int place) const {
  return expected_ == 1 || out_.is_none() ? out_ : PyTuple_GET_ITEM(out_.ptr(), place);
}

View Call::place_result(Object given, const Layout& layout, Result& result) {
  if (given.is_none()) {
    is_large_ |= layout.count() > tiny_count;
    NewArray made = allocate(model_, device_, layout);
    result = {std::move(made.array), made.foreign};
    return {made.data, layout, device_};
  }
  if (PyBool_Check(given.ptr())) argument("out").refuse(PyExc_TypeError, "must have an array or None for this result");
  View view = updated(given, "out");
  if (view.shape() != layout.shape())
    argument("out").refuse(PyExc_ValueError, "is ", view.shape(), ", but the result is ", layout.shape());
  result.array = nb::borrow(given);
  return view;
}

View Call::result(const Layout& layout) {
  const int place = made_++;
  View view = place_result(given(place), layout, results_[place]);
  if (place == 0 && asked_type_ && !given(0).is_none() && view.type() != *asked_type_)
    argument("out").refuse(PyExc_TypeError, "is ", view.type(), ", but dtype is ", *asked_type_);
  return view;
}

std::optional<View> Call::optional_result(const Layout& layout, bool usual) {
  if (!given(made_).is(Py_False) && (usual || !given(made_).is_none())) return result(layout);
  ++made_;
  return {};
}

std::optional<Dims> Call::shape_of_out() {
  if (out_.is_none()) return {};
  return updated(out_, "out").shape();
}

bool Call::reads_results(bool option, const char* name, int first) const {
  for (int place = first; option && place < expected_; ++place) {
    if (given(place).is_none()) argument(name).refuse(PyExc_ValueError, "reads a result, so it must come in out");
  }
  return option;
}

nb::object Call::returned(const Result& result) const {
  if (!result.array.is_valid()) return nb::none();
  return result.foreign ? adopt(model_, result.array) : result.array;
}

nb::object Call::finish() {
  if (made_ <= 1) return returned(results_[0]);
  nb::object tuple = nb::steal(PyTuple_New(made_));
  if (!tuple.is_valid()) throw nb::python_error();
  for (int place = 0; place < made_; ++place)
    PyTuple_SET_ITEM(tuple.ptr(), place, returned(results_[place]).release().ptr());
  return tuple;
}

}  // namespace tenon::python
