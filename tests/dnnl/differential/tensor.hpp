#pragma once

#include <memory>
#include <memory_resource>

#include "library.hpp"

namespace differential {

/// A memory object of the library in use, over a buffer in which every byte that is no element's has a known value.
class Tensor {
 public:
  explicit Tensor(const Desc& desc);

  /// Frees the buffers, once no tensor is left.
  static void release_all();

  const Desc& desc() const { return desc_; }
  dnnl_memory_t memory() const { return memory_.get(); }

  template <class T = unsigned char>
  T* data() {
    return reinterpret_cast<T*>(bytes_.data() + margin);
  }

  /// Sets the elements, in row-major order, to values that their type holds, and zeroes the padding.
  void write(const std::vector<double>& values);
  /// Or the bytes, where only the library knows what they mean.
  std::vector<double> read();

  /// What a writer did wrong outside the elements, or null. It may be asked once, after `read`.
  const char* damage();

 private:
  static constexpr int margin = 1024;

  /// Whether only the library knows where the elements are, or what else goes with them.
  bool is_opaque() const { return desc_.format_kind != dnnl_blocked || desc_.extra.flags != 0; }
  /// Of each element within `sizes`, in bytes, in row-major order.
  Dims offsets(const dnnl_dim_t* sizes) const;
  void reorder_from(const Tensor& source);

  Desc desc_;
  dnnl_dim_t element_size_;
  std::pmr::vector<unsigned char> bytes_;
  std::shared_ptr<dnnl_memory> memory_;
};

}  // namespace differential
