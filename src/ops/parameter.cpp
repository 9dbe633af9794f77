#include "ops/parameter.hpp"

#include "core/loop_plan.hpp"
#include "tenon/detail/fail.hpp"

namespace tenon {

int checked_axis(const char* who, int axis, const char* tensor_name, const Dims& tensor) {
  const int rank = tensor.size();
  detail::require(-rank <= axis && axis < rank, who, "axis is ", axis, " but ", tensor_name, " (", tensor, ") has ",
                  rank, " axes");
  return from_start(axis, rank);
}

int checked_search_axis(const char* who, int axis, const Dims& x) {
  const int checked = checked_axis(who, axis, "x", x);
  detail::require(x[checked] > 0, who, "axis ", axis, " of x (", x, ") is empty");
  detail::require_support(x[checked] <= INT32_MAX, who, "axis ", axis, " of x (", x, ") has 2^31 elements or more");
  return checked;
}

View one_per_line(const char* who, const char* name, const View& result, const Dims& x, int axis) {
  Dims shape = result.shape();
  Dims strides = result.strides();
  if (result.rank() == x.size() - 1) {
    shape.push_back(1);
    strides.push_back(0);
    for (Dims* list : {&shape, &strides}) std::rotate(list->begin() + axis, list->end() - 1, list->end());
  }
  Dims wanted = x;
  wanted[axis] = 1;
  detail::require(shape == wanted, who, name, " is ", result.shape(), " but x is ", x, "; ", name,
                  " must have that shape, with axis ", axis, " left out or of size 1");
  return {result.data(), Layout(result.type(), shape, strides), result.device()};
}

void check_parameter(const char* who, const char* name, const Layout& parameter, const char* tensor_name,
                     const Dims& tensor, std::optional<int> axis) {
  using detail::require;
  const int rank = tensor.size();
  if (axis) {
    const int64_t size = tensor[checked_axis(who, *axis, tensor_name, tensor)];
    require(parameter.count() == 1 || parameter.shape() == Dims{size}, who, name, " is ", parameter.shape(),
            " but axis ", *axis, " of ", tensor_name, " (", tensor, ") has size ", size, "; ", name,
            " must be a vector of that size, or a single element");
  } else {
    require(parameter.count() == 1 || (parameter.rank() == rank && broadcasts_to(parameter.shape(), tensor)), who, name,
            " is ", parameter.shape(), " but ", tensor_name, " is ", tensor, "; ", name,
            " must be a single element, broadcast at the rank of ", tensor_name,
            ", or be a vector whose axis is given");
  }
}

Layout at_rank(const Layout& parameter, int rank, std::optional<int> axis) {
  if (parameter.rank() == rank && (!axis || rank == 1)) return parameter;
  Dims shape;
  Dims strides;
  for (int i = 0; i < rank; ++i) {
    const bool along = parameter.count() != 1 && i == from_start(*axis, rank);
    shape.push_back(along ? parameter.shape()[0] : 1);
    strides.push_back(along ? parameter.strides()[0] : 0);
  }
  return {parameter.type(), shape, strides};
}

}  // namespace tenon
