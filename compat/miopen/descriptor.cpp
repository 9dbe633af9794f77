#include "descriptor.hpp"

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>

#include "logging.hpp"

namespace tenon::miopen {
namespace {

using std::int64_t;
using Descriptor = miopenTensorDescriptor;

/// The engine's type, or nothing for an 8-bit float.
std::optional<Type> engine_type(miopenDataType_t type) {
  // clang-format off
  switch (type) {
    case miopenHalf: return Type::f16;
    case miopenFloat: return Type::f32;
    case miopenInt32: return Type::i32;
    case miopenInt8: return Type::i8;
    case miopenBFloat16: return Type::bf16;
    case miopenDouble: return Type::f64;
    case miopenInt64: return Type::i64;
    case miopenFloat8_fnuz: case miopenBFloat8_fnuz: return std::nullopt;
  }
  // clang-format on
  detail::fail(ErrorKind::invalid_argument, "dataType", static_cast<int>(type), " is no data type");
}

int64_t element_size(miopenDataType_t type) { return size_of(engine_type(type).value_or(Type::u8)); }

struct NamedLayout {
  miopenTensorLayout_t name;
  std::string_view order;
  int vector_length = 1;

  int rank() const { return static_cast<int>(order.size()); }
  /// The axis of the lengths that lies at `place` in memory, counting from the outermost.
  std::size_t axis_at(int place) const { return std::string_view(rank() == 4 ? "NCHW" : "NCDHW").find(order[place]); }
};

// Strides are matched against the plain ones in this order.
constexpr NamedLayout layouts[] = {
    {miopenTensorNCHW, "NCHW"},      {miopenTensorNHWC, "NHWC"},      {miopenTensorNCDHW, "NCDHW"},
    {miopenTensorNDHWC, "NDHWC"},    {miopenTensorCHWN, "CHWN"},      {miopenTensorNCHWc4, "NCHW", 4},
    {miopenTensorNCHWc8, "NCHW", 8}, {miopenTensorCHWNc4, "CHWN", 4}, {miopenTensorCHWNc8, "CHWN", 8},
};

bool fits(const Descriptor& tensor, const NamedLayout& layout) {
  if (std::ssize(tensor.lengths) != layout.rank()) return false;
  int64_t outer_stride = INT64_MAX;
  for (int place = 0; place < layout.rank(); ++place) {
    const std::size_t axis = layout.axis_at(place);
    if (tensor.lengths[axis] == 1) continue;
    if (tensor.strides[axis] > outer_stride) return false;
    outer_stride = tensor.strides[axis];
  }
  return true;
}

int64_t multiply_add(int64_t a, int64_t b, int64_t c = 0) {
  const __int128_t result = __int128_t{a} * b + c;
  require(result <= INT64_MAX, "tensorDesc", "its size does not fit in 63 bits");
  return static_cast<int64_t>(result);
}

template <class Integer>
std::vector<int64_t> positive(const Integer* values, int count, const char* name) {
  if (values == nullptr || count <= 0) {
    throw Refusal(miopenStatusInvalidValue,
                  detail::text(name, ": they must not be null, and the rank (", count, ") must be positive"));
  }
  for (const Integer value : std::span(values, count)) {
    require(static_cast<int64_t>(value) > 0, name, value, " is not between 1 and 2^63 - 1");
  }
  return {values, values + count};
}

/// Makes the strides dense, with the axis `axis_at(place)` at each place in memory.
template <class AxisAt>
void pack(Descriptor& tensor, AxisAt axis_at) {
  tensor.strides.resize(tensor.lengths.size());
  int64_t stride = tensor.vector_length;
  for (int place = static_cast<int>(tensor.lengths.size()) - 1; place >= 0; --place) {
    tensor.strides[axis_at(place)] = stride;
    stride = multiply_add(stride, tensor.lengths[axis_at(place)]);
  }
}

void pack_row_major(Descriptor& tensor) {
  pack(tensor, [](int place) { return place; });
}

Descriptor measured(Descriptor tensor) {
  tensor.count = tensor.element_space = tensor.vector_length;
  for (std::size_t axis = 0; axis < tensor.lengths.size(); ++axis) {
    tensor.count = multiply_add(tensor.count, tensor.lengths[axis]);
    tensor.element_space = multiply_add(tensor.lengths[axis] - 1, tensor.strides[axis], tensor.element_space);
  }
  multiply_add(tensor.element_space, element_size(tensor.type));
  return tensor;
}

template <class Integer>
Descriptor with_strides(miopenDataType_t type, int rank, const Integer* lengths, const Integer* strides) {
  Descriptor tensor{.type = type, .lengths = positive(lengths, rank, "lengths")};
  if (strides == nullptr) {
    pack_row_major(tensor);
  } else {
    tensor.strides = positive(strides, rank, "strides");
  }
  return measured(std::move(tensor));
}

Descriptor with_layout(miopenDataType_t type, miopenTensorLayout_t name, const int* lengths, int rank) {
  Descriptor tensor{.type = type, .lengths = positive(lengths, rank, "lengths"), .layout = name};
  const NamedLayout* const layout = std::ranges::find(layouts, name, &NamedLayout::name);
  require(layout != std::end(layouts), "tensorLayout", static_cast<int>(name), " is no layout");
  require(rank == layout->rank(), "tensorLayout", layout->order, " has ", layout->rank(), " axes, not ", rank);
  if (layout->vector_length == 1) {
    pack(tensor, [&](int place) { return layout->axis_at(place); });
  } else {
    require(lengths[1] % layout->vector_length == 0, "lengths", lengths[1], " channels do not fill vectors of ",
            layout->vector_length);
    tensor.vector_length = layout->vector_length;
    tensor.lengths[1] /= layout->vector_length;
    if (layout->order == "CHWN") std::rotate(tensor.lengths.begin(), tensor.lengths.begin() + 1, tensor.lengths.end());
    pack_row_major(tensor);
  }
  return measured(std::move(tensor));
}

const Descriptor& described(miopenTensorDescriptor_t descriptor) { return required(descriptor, "tensorDesc"); }

template <class Integer>
void read_back(const Descriptor& tensor, miopenDataType_t* type, Integer* lengths, Integer* strides) {
  const auto check = [](const std::vector<int64_t>& values, const Integer* out) {
    for (const int64_t value : values) {
      require(out == nullptr || std::in_range<Integer>(value), "tensorDesc", value,
              " does not fit an int; use miopenGetTensorDescriptorV2");
    }
  };
  check(tensor.lengths, lengths);
  check(tensor.strides, strides);
  if (type != nullptr) *type = tensor.type;
  if (lengths != nullptr) std::ranges::copy(tensor.lengths, lengths);
  if (strides != nullptr) std::ranges::copy(tensor.strides, strides);
}

miopenTensorLayout_t layout_name(const Descriptor& tensor) {
  if (tensor.layout) return *tensor.layout;
  const NamedLayout* const layout =
      std::ranges::find_if(layouts, [&](const NamedLayout& one) { return fits(tensor, one); });
  require(layout != std::end(layouts), "tensorDesc", "its rank and strides fit no named layout");
  return layout->name;
}

}  // namespace

Type operator_type(const miopenDataType_t& type, const char* name) {
  const std::optional<Type> found = engine_type(type);
  detail::require_support(found.has_value(), name, "no operator takes 8-bit floats");
  return *found;
}

miopenTensorDescriptor checked_descriptor(miopenDataType_t type, int rank, const int64_t* lengths,
                                          const int64_t* strides) {
  return with_strides(type, rank, lengths, strides);
}

Layout layout_of(const miopenTensorDescriptor* descriptor, const char* name) {
  require(descriptor != nullptr, name, "its descriptor is null");
  require(!descriptor->lengths.empty(), name, "its descriptor has not been set");
  const Type type = operator_type(descriptor->type, name);
  detail::require_support(descriptor->vector_length == 1, name, "no operator takes vectors of channels");
  Layout layout(type, Dims(descriptor->lengths.begin(), descriptor->lengths.end()),
                Dims(descriptor->strides.begin(), descriptor->strides.end()));
  log_tensor(name, layout);
  return layout;
}

void describe(miopenTensorDescriptor_t descriptor, miopenDataType_t type, const Dims& shape) {
  required(descriptor, "tensorDesc") = checked_descriptor(type, shape.size(), shape.begin());
}

}  // namespace tenon::miopen

using namespace tenon::miopen;

miopenStatus_t miopenCreateTensorDescriptor(miopenTensorDescriptor_t* tensorDesc) {
  return guarded([&] {
    miopenTensorDescriptor_t& created = required(tensorDesc, "tensorDesc");
    created = new miopenTensorDescriptor;
  });
}

miopenStatus_t miopenDestroyTensorDescriptor(miopenTensorDescriptor_t tensorDesc) {
  return guarded([&] { delete tensorDesc; });
}

miopenStatus_t miopenSetTensorDescriptor(miopenTensorDescriptor_t tensorDesc, miopenDataType_t dataType, int nbDims,
                                         const int* dimsA, const int* stridesA) {
  return guarded([&] { required(tensorDesc, "tensorDesc") = with_strides(dataType, nbDims, dimsA, stridesA); });
}

miopenStatus_t miopenSetTensorDescriptorV2(miopenTensorDescriptor_t tensorDesc, miopenDataType_t dataType, int nbDims,
                                           const size_t* dimsA, const size_t* stridesA) {
  return guarded([&] { required(tensorDesc, "tensorDesc") = with_strides(dataType, nbDims, dimsA, stridesA); });
}

miopenStatus_t miopenSet4dTensorDescriptor(miopenTensorDescriptor_t tensorDesc, miopenDataType_t dataType, int n, int c,
                                           int h, int w) {
  const int lengths[] = {n, c, h, w};
  return guarded([&] { required(tensorDesc, "tensorDesc") = with_strides<int>(dataType, 4, lengths, nullptr); });
}

miopenStatus_t miopenSet4dTensorDescriptorEx(miopenTensorDescriptor_t tensorDesc, miopenDataType_t dataType, int n,
                                             int c, int h, int w, int nStride, int cStride, int hStride, int wStride) {
  const int lengths[] = {n, c, h, w};
  const int strides[] = {nStride, cStride, hStride, wStride};
  return guarded([&] { required(tensorDesc, "tensorDesc") = with_strides(dataType, 4, lengths, strides); });
}

miopenStatus_t miopenSetNdTensorDescriptorWithLayout(miopenTensorDescriptor_t tensorDesc, miopenDataType_t dataType,
                                                     miopenTensorLayout_t tensorLayout, const int* lens, int num_lens) {
  return guarded([&] { required(tensorDesc, "tensorDesc") = with_layout(dataType, tensorLayout, lens, num_lens); });
}

miopenStatus_t miopenSetTensorCastType(miopenTensorDescriptor_t tensorDesc, miopenDataType_t cast_type) {
  return guarded([&] {
    described(tensorDesc);
    engine_type(cast_type);
  });
}

miopenStatus_t miopenGetTensorDescriptorSize(miopenTensorDescriptor_t tensorDesc, int* size) {
  return guarded([&] { required(size, "size") = static_cast<int>(described(tensorDesc).lengths.size()); });
}

miopenStatus_t miopenGetTensorDescriptor(miopenTensorDescriptor_t tensorDesc, miopenDataType_t* dataType, int* dimsA,
                                         int* stridesA) {
  return guarded([&] { read_back(described(tensorDesc), dataType, dimsA, stridesA); });
}

miopenStatus_t miopenGetTensorDescriptorV2(miopenTensorDescriptor_t tensorDesc, miopenDataType_t* dataType,
                                           size_t* dimsA, size_t* stridesA) {
  return guarded([&] { read_back(described(tensorDesc), dataType, dimsA, stridesA); });
}

miopenStatus_t miopenGet4dTensorDescriptor(miopenTensorDescriptor_t tensorDesc, miopenDataType_t* dataType, int* n,
                                           int* c, int* h, int* w, int* nStride, int* cStride, int* hStride,
                                           int* wStride) {
  return guarded([&] {
    const miopenTensorDescriptor& tensor = described(tensorDesc);
    require(tensor.lengths.size() == 4, "tensorDesc", "it has ", tensor.lengths.size(), " axes, not 4");
    int* const outputs[] = {n, c, h, w, nStride, cStride, hStride, wStride};
    for (int* output : outputs) required(output, "a length or a stride");
    int values[8];
    read_back(tensor, &required(dataType, "dataType"), values, values + 4);
    for (int i = 0; i < 8; ++i) *outputs[i] = values[i];
  });
}

miopenStatus_t miopenGetTensorLayout(miopenTensorDescriptor_t tensorDesc, miopenTensorLayout_t* layout) {
  return guarded([&] { required(layout, "layout") = layout_name(described(tensorDesc)); });
}

miopenStatus_t miopenGetTensorVectorLength(miopenTensorDescriptor_t tensorDesc, size_t* vectorLength) {
  return guarded([&] { required(vectorLength, "vectorLength") = described(tensorDesc).vector_length; });
}

miopenStatus_t miopenGetTensorElementSpace(miopenTensorDescriptor_t tensorDesc, size_t* elementSpace) {
  return guarded([&] { required(elementSpace, "elementSpace") = described(tensorDesc).element_space; });
}

miopenStatus_t miopenGetTensorNumBytes(miopenTensorDescriptor_t tensorDesc, size_t* numBytes) {
  return guarded([&] {
    const miopenTensorDescriptor& tensor = described(tensorDesc);
    required(numBytes, "numBytes") = tensor.element_space * element_size(tensor.type);
  });
}

miopenStatus_t miopenIsTensorPacked(miopenTensorDescriptor_t tensorDesc, bool* isPacked) {
  return guarded([&] {
    const miopenTensorDescriptor& tensor = described(tensorDesc);
    required(isPacked, "isPacked") = tensor.count == tensor.element_space;
  });
}
