// cuSPARSE's errors, descriptors, ILU0 and triangular solve, for the benchmark programs.
#pragma once

// csrilu02 and the BSR conversions are deprecated, and have no successors.
#define DISABLE_CUSPARSE_DEPRECATED
#include <cuda_runtime_api.h>
#include <cusparse.h>

#include <algorithm>
#include <memory>
#include <tuple>
#include <type_traits>
#include <vector>

#include <polychrome/core/error.hpp>

/// Of a function that cuSPARSE has for each type, the one for `Real`.
#define POLYCHROME_CUSPARSE_FOR(Real, name) \
  std::get<std::is_same_v<Real, float> ? 0 : 1>(std::make_tuple(cusparseS##name, cusparseD##name))

namespace polychrome::bench {

inline constexpr auto as_is = CUSPARSE_OPERATION_NON_TRANSPOSE;
inline constexpr auto int32 = CUSPARSE_INDEX_32I;
inline constexpr auto from_zero = CUSPARSE_INDEX_BASE_ZERO;
template <class Real>
inline constexpr auto cuda_type = std::is_same_v<Real, float> ? CUDA_R_32F : CUDA_R_64F;

inline void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw Error(cusparseGetErrorName(status));
}
inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  // Otherwise Kokkos would later find it, and take it for its own.
  cudaGetLastError();
  throw Error(cudaGetErrorName(status));
}

/// Frees memory and descriptors with itself, the newest first.
class Holdings {
 public:
  Holdings() = default;
  Holdings(const Holdings&) = delete;
  Holdings& operator=(const Holdings&) = delete;
  ~Holdings() {
    while (!held_.empty()) held_.pop_back();
  }

  void keep(const std::shared_ptr<void>& owner) { held_.push_back(owner); }

  template <class Handle, class Destroy, class... Arguments, class... Given>
  Handle make(cusparseStatus_t (*create)(Handle*, Arguments...), Destroy destroy, Given... given) {
    Handle handle = nullptr;
    check(create(&handle, given...));
    held_.emplace_back(handle, destroy);
    return handle;
  }

  template <class T>
  T* allocate(std::size_t count) {
    void* data = nullptr;
    check(cudaMalloc(&data, std::max<std::size_t>(count, 1) * sizeof(T)));
    held_.emplace_back(data, cudaFree);
    return static_cast<T*>(data);
  }

  /// That of a general matrix with base 0.
  cusparseMatDescr_t general() { return make(cusparseCreateMatDescr, cusparseDestroyMatDescr); }

  template <class Real>
  cusparseDnVecDescr_t vector(int rows, const Real* values) {
    return make(cusparseCreateDnVec, cusparseDestroyDnVec, rows, const_cast<Real*>(values),
                cuda_type<Real>);
  }

  template <class Real>
  cusparseSpMatDescr_t csr(int rows, int columns, int entries, const int* offsets,
                           const int* indices, const Real* values) {
    return make(cusparseCreateCsr, cusparseDestroySpMat, rows, columns, entries,
                const_cast<int*>(offsets), const_cast<int*>(indices), const_cast<Real*>(values),
                int32, int32, from_zero, cuda_type<Real>);
  }

 private:
  std::vector<std::shared_ptr<void>> held_;
};

/// ILU0 in place. Its buffer and descriptors live as long as `held`.
template <class Real>
class Csrilu02 {
 public:
  Csrilu02(cusparseHandle_t handle, Holdings& held, int rows, int entries, const int* offsets,
           const int* columns, Real* values, cusparseSolvePolicy_t policy)
      : handle_(handle),
        info_(held.make(cusparseCreateCsrilu02Info, cusparseDestroyCsrilu02Info)),
        matrix_(handle, rows, entries, held.general(), values, offsets, columns, info_),
        policy_(policy) {
    int bytes = 0;
    call(POLYCHROME_CUSPARSE_FOR(Real, csrilu02_bufferSize), &bytes);
    if (bytes < 0) throw Error("csrilu02's buffer size overflows");
    buffer_ = held.allocate<char>(bytes);
  }

  void analyse() const { call(POLYCHROME_CUSPARSE_FOR(Real, csrilu02_analysis), policy_, buffer_); }
  void factor() const { call(POLYCHROME_CUSPARSE_FOR(Real, csrilu02), policy_, buffer_); }

  void require_pivots() const {
    int zero_pivot = 0;
    check(cusparseXcsrilu02_zeroPivot(handle_, info_, &zero_pivot));
  }

 private:
  template <class Function, class... Rest>
  void call(Function function, Rest... rest) const {
    check(std::apply(function, std::tuple_cat(matrix_, std::make_tuple(rest...))));
  }

  cusparseHandle_t handle_;
  csrilu02Info_t info_;
  /// The arguments with which every call begins.
  std::tuple<cusparseHandle_t, int, int, cusparseMatDescr_t, Real*, const int*, const int*,
             csrilu02Info_t>
      matrix_;
  cusparseSolvePolicy_t policy_;
  void* buffer_ = nullptr;
};

/// A solve with the L, whose diagonal is ones, or with the U of factors that share a matrix.
template <class Real>
class FactorSolve {
 public:
  FactorSolve(cusparseHandle_t handle, Holdings& held, cusparseSpMatDescr_t factors, bool is_lower,
              cusparseDnVecDescr_t from, cusparseDnVecDescr_t to)
      : handle_(handle),
        factors_(factors),
        from_(from),
        to_(to),
        analysis_(held.make(cusparseSpSV_createDescr, cusparseSpSV_destroyDescr)) {
    auto fill = is_lower ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER;
    auto diagonal = is_lower ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
    check(cusparseSpMatSetAttribute(factors, CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof fill));
    check(cusparseSpMatSetAttribute(factors, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof diagonal));
    std::size_t bytes = 0;
    call(cusparseSpSV_bufferSize, &bytes);
    buffer_ = held.allocate<char>(bytes);
  }

  void analyse() const { call(cusparseSpSV_analysis, buffer_); }
  void solve() const { call(cusparseSpSV_solve); }

 private:
  template <class Function, class... Rest>
  void call(Function function, Rest... rest) const {
    static constexpr Real alpha = 1;
    check(function(handle_, as_is, &alpha, factors_, from_, to_, cuda_type<Real>,
                   CUSPARSE_SPSV_ALG_DEFAULT, analysis_, rest...));
  }

  cusparseHandle_t handle_;
  cusparseSpMatDescr_t factors_;
  cusparseDnVecDescr_t from_;
  cusparseDnVecDescr_t to_;
  cusparseSpSVDescr_t analysis_;
  void* buffer_ = nullptr;
};

}  // namespace polychrome::bench
