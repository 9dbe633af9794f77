#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "fuzz/input.hpp"
#include "support/guarded_tensor.hpp"

namespace tenon::fuzz {

/// A buffer with no byte to spare, full of noise. Most are on the sanitizer's heap. The matrix kernels are not
/// instrumented, so the others touch a guard page. The data of an empty one is null.
class Storage {
 public:
  Storage(Input& input, std::size_t size) {
    if (size > 0 && input.one_in(3)) {
      guarded_ = std::make_unique<test::GuardedTensor>(Layout(Type::u8, {static_cast<int64_t>(size)}),
                                                       input.one_in(4) ? test::Edge::start : test::Edge::end);
      bytes_ = {guarded_->view().data<std::uint8_t>(), size};
    } else {
      heap_.resize(size);
      bytes_ = heap_;
    }
    // Zeros, moderate numbers in every floating type, or any bits at all.
    const auto [fixed, varying] = input.one_of<std::pair<int, int>>({{0, 0}, {0x3e, 0x81}, {0x3e, 0x81}, {0, 0xff}});
    std::uint32_t noise = input.byte();
    for (std::uint8_t& byte : bytes_) byte = fixed | ((noise = noise * 69069 + 1) >> 24 & varying);
    original_.assign(bytes_.begin(), bytes_.end());
  }

  template <class T = void>
  T* data() const {
    return reinterpret_cast<T*>(bytes_.data());
  }
  bool is_unchanged() const { return std::equal(bytes_.begin(), bytes_.end(), original_.begin()); }

 private:
  std::vector<std::uint8_t> heap_;
  std::unique_ptr<test::GuardedTensor> guarded_;
  std::span<std::uint8_t> bytes_;
  std::vector<std::uint8_t> original_;
};

}  // namespace tenon::fuzz
