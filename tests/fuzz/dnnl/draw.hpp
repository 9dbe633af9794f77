#pragma once

#include <dnnl.h>

#include <deque>
#include <vector>

#include "fuzz/input.hpp"

namespace tenon::fuzz {

using Desc = dnnl_memory_desc_t;
using DataType = dnnl_data_type_t;
using Shape = std::vector<int64_t>;

inline Shape shape_of(const Desc& desc) { return {desc.dims, desc.dims + desc.ndims}; }

/// The number of elements, which cannot overflow.
double count_of(const Shape& shape);

/// Every status must be one that a call on the CPU can give. Returns whether it is success.
bool succeeds(dnnl_status_t status);

/// Arguments for oneDNN's functions. Each is valid, but for the rare one that is spoilt.
class Draw : public Input {
 public:
  using Input::Input;

  int64_t extreme();
  int64_t spoilt(int64_t valid) { return rarely() ? extreme() : valid; }

  /// Most sizes are tiny, and the others lie around the lengths of vectors and blocks.
  int64_t size(int most = 300);
  Shape shape(int least_rank, int most_rank, int most_elements = 2000);
  /// `shape` with some of its sizes 1.
  Shape broadcast(Shape shape);
  int axis(const Shape& shape);
  float real(float usual);

  DataType any_type() {
    return static_cast<DataType>(rarely() ? one_of({0, 7, -1, 1000}) : integer(dnnl_f16, dnnl_u8));
  }
  DataType float_type() { return rarely() ? any_type() : one_of({dnnl_f32, dnnl_f32, dnnl_bf16, dnnl_f16}); }
  dnnl_prop_kind_t forward();
  dnnl_alg_kind_t algorithm(std::initializer_list<dnnl_alg_kind_t> valid);
  /// One of the algorithms whose names start with `prefix`.
  dnnl_alg_kind_t algorithm(const char* prefix);

  /// A descriptor in any layout: by tag or strides, or derived from another. It lives as long as this object.
  const Desc* laid_out(const Shape& shape, DataType type);
  /// The same, or else of format `any`, or rarely null.
  const Desc* tensor(const Shape& shape, DataType type);
  /// A row-major descriptor, which is never spoilt. It is the zero one if `shape` is refused.
  static Desc dense(const Shape& shape, DataType type);

 private:
  Desc layout(const Shape& shape, DataType type);
  Desc by_tag(const Shape& shape, DataType type, bool blocked);
  Desc by_strides(const Shape& shape, DataType type);
  Desc part(const Shape& shape, DataType type);
  Desc reshaped(const Shape& shape, DataType type);
  Desc permuted(const Shape& shape, DataType type);
  void edit(Desc& desc);
  std::vector<int> permutation(std::size_t rank);

  std::deque<Desc> descs_;
};

}  // namespace tenon::fuzz
