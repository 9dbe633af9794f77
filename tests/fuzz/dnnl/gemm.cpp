// The BLAS-like functions, which take no descriptors.

#include <algorithm>

#include "fuzz/dnnl/trial.hpp"
#include "fuzz/storage.hpp"

namespace tenon::fuzz {
namespace {

template <class T>
class Matrix {
 public:
  Matrix(Draw& draw, int64_t rows, int64_t columns, char transposition = 'N')
      : lines_(transposition == 'T' ? columns : rows),
        length_(transposition == 'T' ? rows : columns),
        pitch_(draw.spoilt(std::clamp<int64_t>(length_, 1, INT32_MAX) + draw.one_of({0, 0, 3}))),
        storage_(draw, extent() * sizeof(T)) {}

  /// Null if the matrix is empty, impossible or large.
  T* data() const { return storage_.data<T>(); }
  int64_t pitch() const { return pitch_; }

 private:
  std::size_t extent() const {
    if (lines_ <= 0 || length_ <= 0 || pitch_ < length_) return 0;
    const double elements = count_of({lines_ - 1, pitch_}) + static_cast<double>(length_);
    return elements <= most_elements ? static_cast<std::size_t>(elements) : 0;
  }

  int64_t lines_;
  int64_t length_;
  int64_t pitch_;
  Storage storage_;
};

template <class A, class B, class C, class Gemm>
dnnl_status_t multiply(Draw& draw, Gemm gemm) {
  const int64_t m = draw.size(130);
  const int64_t n = draw.size(130);
  const int64_t k = draw.size(260);
  const char transa = draw.rarely() ? 'x' : draw.one_of({'N', 'T'});
  const char transb = draw.one_of({'N', 'T'});
  const Matrix<A> a(draw, m, k, transa);
  const Matrix<B> b(draw, k, n, transb);
  const Matrix<C> c(draw, m, n);
  const float alpha = draw.real(1);
  const float beta = draw.real(0);
  if constexpr (std::is_same_v<C, float>) {
    return gemm(transa, transb, m, n, k, alpha, a.data(), a.pitch(), b.data(), b.pitch(), beta, c.data(), c.pitch());
  } else {
    const char offsetc = draw.one_of({'F', 'C', 'R'});
    const Matrix<C> co(draw, 1, offsetc == 'C' ? m : offsetc == 'R' ? n : 1);
    return gemm(transa, transb, offsetc, m, n, k, alpha, a.data(), a.pitch(), draw.one_of<A>({0, 127}), b.data(),
                b.pitch(), draw.one_of<B>({0, -128}), beta, c.data(), c.pitch(), co.data());
  }
}

}  // namespace

void try_gemm(Trial& trial) {
  const dnnl_status_t status = trial.one_in(2)   ? multiply<float, float, float>(trial, dnnl_sgemm)
                               : trial.one_in(2) ? multiply<uint8_t, int8_t, int32_t>(trial, dnnl_gemm_u8s8s32)
                                                 : multiply<int8_t, int8_t, int32_t>(trial, dnnl_gemm_s8s8s32);
  const int computed = succeeds(status) ? 1 : 0;
  trial.tally = {1, computed, computed};
}

}  // namespace tenon::fuzz
