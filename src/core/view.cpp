#include "tenon/view.hpp"

#include <cstdlib>
#include <ostream>

#include "core/math.hpp"
#include "tenon/detail/fail.hpp"

namespace tenon {
namespace {

using detail::fail;
using detail::Listed;
using detail::require;

// Low enough that sums and differences of a few byte offsets cannot overflow.
constexpr int64_t max_bytes = int64_t{1} << 60;

// An axis with one position may have any stride. Drivers multiply strides by the sizes of tiles, so one that is larger
// than any real tensor's becomes 0.
constexpr int64_t max_idle_stride = int64_t{1} << 44;

constexpr const char* type_names[] = {"f32", "f64", "bf16", "f16", "i64", "i32", "i8", "u8", "boolean"};

// Axes of size 0 are left out of the limit, so that an empty tensor's strides cannot overflow either.
int64_t checked_count(Type type, const Dims& shape) {
  require(type <= Type::boolean, "tensor", static_cast<int>(type), " is no element type");
  int64_t bytes = size_of(type);
  int64_t count = 1;
  for (const int64_t size : shape) {
    require(size >= 0, "tensor", "the shape ", shape, " has a negative size");
    const bool overflows = __builtin_mul_overflow(bytes, max(size, 1), &bytes);
    require(!overflows && bytes < max_bytes, "tensor", "the shape ", shape, " of ", type, " takes 2^60 bytes or more");
    count *= size;
  }
  return count;
}

}  // namespace

Layout::Layout(Type type, const Dims& shape)
    : shape_(shape), strides_(shape), count_(checked_count(type, shape)), type_(type) {
  int64_t stride = 1;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    strides_[axis] = stride;
    stride *= max(shape[axis], 1);
  }
}

Layout::Layout(Type type, const Dims& shape, const Dims& strides)
    : shape_(shape), strides_(strides), count_(checked_count(type, shape)), type_(type) {
  require(strides.size() == rank(), "tensor", "the shape ", shape, " has ", rank(), " axes but the strides ",
          Listed{strides}, " have ", strides.size());
  __int128_t span = 0;
  for (int axis = 0; axis < rank(); ++axis) {
    const __int128_t reach = __int128_t{max(shape[axis] - 1, 0)} * strides[axis];
    span += reach < 0 ? -reach : reach;
    if (reach == 0 && (strides[axis] > max_idle_stride || strides[axis] < -max_idle_stride)) strides_[axis] = 0;
  }
  require(span < max_bytes && span * size_of(type) < max_bytes, "tensor", "the shape ", shape, " with strides ",
          Listed{strides}, " spans 2^60 bytes or more");
}

void Dims::refuse_rank(int64_t rank) {
  fail(ErrorKind::invalid_argument, "tensor", "rank ", rank, " is over the limit of ", max_rank);
}

void ConstView::refuse_type(Type asked) const {
  fail(ErrorKind::invalid_argument, "data", "the elements are ", type(), ", not ", asked);
}

std::ostream& operator<<(std::ostream& out, Type type) {
  return out << (type <= Type::boolean ? type_names[static_cast<int>(type)] : "unknown");
}

std::ostream& operator<<(std::ostream& out, const Dims& dims) {
  if (dims.empty()) return out << "scalar";
  for (int axis = 0; axis < dims.size(); ++axis) out << (axis > 0 ? "x" : "") << dims[axis];
  return out;
}

std::ostream& operator<<(std::ostream& out, Device device) {
  return device.kind == Device::Kind::cpu ? out << "cpu" : out << "cuda:" << device.index;
}

}  // namespace tenon
