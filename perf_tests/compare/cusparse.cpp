// cuSPARSE's SpMV, and ILU0-preconditioned solves on cuSPARSE and cuBLAS.
#include "contestant.hpp"

#if POLYCHROME_HAVE_CUSPARSE
// csrilu02 is deprecated, and has no successor.
#define DISABLE_CUSPARSE_DEPRECATED
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusparse.h>

#include "textbook_krylov.hpp"

namespace polychrome::compare {
namespace {

constexpr auto as_is = CUSPARSE_OPERATION_NON_TRANSPOSE;
constexpr auto int32 = CUSPARSE_INDEX_32I;
constexpr double one = 1;
constexpr double zero = 0;

void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw Error(cusparseGetErrorName(status));
}
void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw Error(cublasGetStatusName(status));
}
void check(cudaError_t status) {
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

  cusparseDnVecDescr_t vector(int rows, const double* values) {
    return make(cusparseCreateDnVec, cusparseDestroyDnVec, rows, const_cast<double*>(values),
                CUDA_R_64F);
  }

  cusparseSpMatDescr_t csr(const Problem& problem, const double* values) {
    return make(cusparseCreateCsr, cusparseDestroySpMat, problem.rows, problem.rows,
                problem.csr.entries, const_cast<int*>(problem.csr.offsets),
                const_cast<int*>(problem.csr.columns), const_cast<double*>(values), int32, int32,
                CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F);
  }

  cusparseSpMatDescr_t sliced_ell(const Problem& problem) {
    constexpr int height = 32;
    const SparseArrays slices = problem.make_slices(height);
    held_.push_back(slices.owner);
    return make(cusparseCreateSlicedEll, cusparseDestroySpMat, problem.rows, problem.rows,
                problem.csr.entries, slices.entries, height, const_cast<int*>(slices.offsets),
                const_cast<int*>(slices.columns), const_cast<double*>(slices.values), int32, int32,
                CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F);
  }

 private:
  std::vector<std::shared_ptr<void>> held_;
};

struct Handles {
  cudaStream_t stream = nullptr;
  cusparseHandle_t sparse = nullptr;
  cublasHandle_t blas = nullptr;
};

class Multiplier {
 public:
  Multiplier(cusparseHandle_t handle, const Problem& problem, cusparseSpMVAlg_t algorithm)
      : handle_(handle),
        algorithm_(algorithm),
        matrix_(algorithm == CUSPARSE_SPMV_SELL_ALG1 ? held_.sliced_ell(problem)
                                                     : held_.csr(problem, problem.csr.values)),
        x_(held_.vector(problem.rows, problem.input)),
        y_(held_.vector(problem.rows, problem.output)) {
    std::size_t bytes = 0;
    check(cusparseSpMV_bufferSize(handle, as_is, &one, matrix_, x_, &zero, y_, CUDA_R_64F,
                                  algorithm, &bytes));
    buffer_ = held_.allocate<char>(bytes);
    if (algorithm == CUSPARSE_SPMV_SELL_ALG1) return;
    check(cusparseSpMV_preprocess(handle, as_is, &one, matrix_, x_, &zero, y_, CUDA_R_64F,
                                  algorithm, buffer_));
  }

  void point_at(double* x, double* y) const {
    check(cusparseDnVecSetValues(x_, x));
    check(cusparseDnVecSetValues(y_, y));
  }

  void apply(double alpha, double beta) const {
    check(cusparseSpMV(handle_, as_is, &alpha, matrix_, x_, &beta, y_, CUDA_R_64F, algorithm_,
                       buffer_));
  }

 private:
  Holdings held_;
  cusparseHandle_t handle_;
  cusparseSpMVAlg_t algorithm_;
  cusparseSpMatDescr_t matrix_;
  cusparseDnVecDescr_t x_;
  cusparseDnVecDescr_t y_;
  void* buffer_ = nullptr;
};

class Ilu0 {
 public:
  Ilu0(const Handles& handles, const Problem& problem)
      : handle_(handles.sparse),
        r_(held_.vector(problem.rows, problem.input)),
        between_(held_.vector(problem.rows, held_.allocate<double>(problem.rows))),
        z_(held_.vector(problem.rows, problem.output)) {
    auto* const values = held_.allocate<double>(problem.csr.entries);
    check(cudaMemcpyAsync(values, problem.csr.values, sizeof(double) * problem.csr.entries,
                          cudaMemcpyDeviceToDevice, handles.stream));
    factorise(problem, values);
    lower_ = analyse(held_.csr(problem, values), CUSPARSE_FILL_MODE_LOWER, CUSPARSE_DIAG_TYPE_UNIT,
                     r_, between_);
    upper_ = analyse(held_.csr(problem, values), CUSPARSE_FILL_MODE_UPPER,
                     CUSPARSE_DIAG_TYPE_NON_UNIT, between_, z_);
  }

  void apply(double* r, double* z) const {
    check(cusparseDnVecSetValues(r_, r));
    check(cusparseDnVecSetValues(z_, z));
    for (const Triangle& part : {lower_, upper_}) {
      check(cusparseSpSV_solve(handle_, as_is, &one, part.matrix, part.from, part.to, CUDA_R_64F,
                               CUSPARSE_SPSV_ALG_DEFAULT, part.analysis));
    }
  }

 private:
  struct Triangle {
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t from;
    cusparseDnVecDescr_t to;
    cusparseSpSVDescr_t analysis;
  };

  void factorise(const Problem& problem, double* values) {
    constexpr auto policy = CUSPARSE_SOLVE_POLICY_USE_LEVEL;
    const SparseArrays& csr = problem.csr;
    // A new descriptor is that of a general matrix with base 0.
    auto* const general = held_.make(cusparseCreateMatDescr, cusparseDestroyMatDescr);
    auto* const info = held_.make(cusparseCreateCsrilu02Info, cusparseDestroyCsrilu02Info);
    int bytes = 0;
    check(cusparseDcsrilu02_bufferSize(handle_, problem.rows, csr.entries, general, values,
                                       csr.offsets, csr.columns, info, &bytes));
    if (bytes < 0) throw Error("csrilu02's buffer size overflows");
    void* const buffer = held_.allocate<char>(bytes);
    check(cusparseDcsrilu02_analysis(handle_, problem.rows, csr.entries, general, values,
                                     csr.offsets, csr.columns, info, policy, buffer));
    check(cusparseDcsrilu02(handle_, problem.rows, csr.entries, general, values, csr.offsets,
                            csr.columns, info, policy, buffer));
    int zero_pivot = 0;
    check(cusparseXcsrilu02_zeroPivot(handle_, info, &zero_pivot));
  }

  Triangle analyse(cusparseSpMatDescr_t matrix, cusparseFillMode_t fill,
                   cusparseDiagType_t diagonal, cusparseDnVecDescr_t from,
                   cusparseDnVecDescr_t to) {
    check(cusparseSpMatSetAttribute(matrix, CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof fill));
    check(cusparseSpMatSetAttribute(matrix, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof diagonal));
    auto* const analysis = held_.make(cusparseSpSV_createDescr, cusparseSpSV_destroyDescr);
    std::size_t bytes = 0;
    check(cusparseSpSV_bufferSize(handle_, as_is, &one, matrix, from, to, CUDA_R_64F,
                                  CUSPARSE_SPSV_ALG_DEFAULT, analysis, &bytes));
    check(cusparseSpSV_analysis(handle_, as_is, &one, matrix, from, to, CUDA_R_64F,
                                CUSPARSE_SPSV_ALG_DEFAULT, analysis, held_.allocate<char>(bytes)));
    return {matrix, from, to, analysis};
  }

  Holdings held_;
  cusparseHandle_t handle_;
  cusparseDnVecDescr_t r_;
  cusparseDnVecDescr_t between_;
  cusparseDnVecDescr_t z_;
  Triangle lower_{};
  Triangle upper_{};
};

/// The operations of a TextbookKrylov. Scalars come back to the host, as in NVIDIA's samples.
class Operations {
 public:
  Operations(const Handles& handles, const Problem& problem, int vectors)
      : stream_(handles.stream),
        blas_(handles.blas),
        rows_(problem.rows),
        stride_((rows_ + 31) / 32 * 32),
        multiplier_(handles.sparse, problem, CUSPARSE_SPMV_CSR_ALG1),
        ilu0_(handles, problem),
        vectors_(held_.allocate<double>(std::size_t{1} * vectors * stride_ + vectors)),
        weights_(vector(vectors)) {}

  double* vector(int k) const { return vectors_ + std::ptrdiff_t{k} * stride_; }

  void multiply(double alpha, double* x, double beta, double* y) const {
    multiplier_.point_at(x, y);
    multiplier_.apply(alpha, beta);
  }
  void precondition(double* r, double* z) const { ilu0_.apply(r, z); }
  void copy(const double* x, double* y) const { check(cublasDcopy(blas_, rows_, x, 1, y, 1)); }
  void scale(double alpha, double* x) const { check(cublasDscal(blas_, rows_, &alpha, x, 1)); }
  void add(double alpha, const double* x, double* y) const {
    check(cublasDaxpy(blas_, rows_, &alpha, x, 1, y, 1));
  }
  double dot(const double* x, const double* y) const {
    double sum = 0;
    check(cublasDdot(blas_, rows_, x, 1, y, 1, &sum));
    return sum;
  }
  /// Spares the scaling that nrm2 does.
  double norm(const double* x) const { return std::sqrt(dot(x, x)); }

  /// Removes from w its parts along the first `count` vectors, and returns their sizes.
  std::vector<double> orthogonalise(int count, double* w) const {
    times_basis(CUBLAS_OP_T, count, 1, w, 0, weights_);
    times_basis(CUBLAS_OP_N, count, -1, weights_, 1, w);
    std::vector<double> weights(count);
    check(cublasGetVectorAsync(count, sizeof(double), weights_, 1, weights.data(), 1, stream_));
    check(cudaStreamSynchronize(stream_));
    return weights;
  }

  void combine(const std::vector<double>& weights, double* sum) const {
    const auto count = static_cast<int>(weights.size());
    check(cublasSetVectorAsync(count, sizeof(double), weights.data(), 1, weights_, 1, stream_));
    check(cudaStreamSynchronize(stream_));
    times_basis(CUBLAS_OP_N, count, 1, weights_, 0, sum);
  }

 private:
  void times_basis(cublasOperation_t operation, int count, double alpha, const double* x,
                   double beta, double* y) const {
    check(
        cublasDgemv(blas_, operation, rows_, count, &alpha, vectors_, stride_, x, 1, &beta, y, 1));
  }

  Holdings held_;
  cudaStream_t stream_;
  cublasHandle_t blas_;
  int rows_;
  int stride_;
  Multiplier multiplier_;
  Ilu0 ilu0_;
  double* vectors_;
  double* weights_;
};

class CusparsePeer final : public Library {
 public:
  explicit CusparsePeer(cudaStream_t stream) {
    handles_.stream = stream;
    check(cusparseCreate(&handles_.sparse));
    check(cusparseSetStream(handles_.sparse, stream));
    check(cublasCreate(&handles_.blas));
    check(cublasSetStream(handles_.blas, stream));
  }
  ~CusparsePeer() override {
    cublasDestroy(handles_.blas);
    cusparseDestroy(handles_.sparse);
  }

  Contestants products(const Problem& problem) override {
    const auto with = [&](const char* name, cusparseSpMVAlg_t algorithm) {
      return Contestant{name, [this, &problem, algorithm](const SolveTask&) {
                          const auto made =
                              std::make_shared<Multiplier>(handles_.sparse, problem, algorithm);
                          return Prepared{single_step([made] { made->apply(1, 0); })};
                        }};
    };
    return {with("csr1", CUSPARSE_SPMV_CSR_ALG1), with("csr2", CUSPARSE_SPMV_CSR_ALG2),
            with("sell", CUSPARSE_SPMV_SELL_ALG1)};
  }

  Contestants solvers(const Problem& problem, Preconditioning kind) override {
    if (kind != Preconditioning::ilu0) return {};
    const auto set_up = [this, &problem](const SolveTask& task) {
      using Krylov = TextbookKrylov<Operations>;
      const auto made = std::make_shared<Operations>(handles_, problem, Krylov::vectors_for(task));
      return Prepared{[made, task, &problem] {
        return Krylov(*made, task, problem.input, problem.output).solve();
      }};
    };
    return {{"cusparse", set_up, /*watches_clock=*/true}};
  }

 private:
  Handles handles_;
};

}  // namespace
}  // namespace polychrome::compare
#endif

std::unique_ptr<polychrome::compare::Library> polychrome::compare::open_cusparse(
    [[maybe_unused]] void* stream) {
#if POLYCHROME_HAVE_CUSPARSE
  return std::make_unique<CusparsePeer>(static_cast<cudaStream_t>(stream));
#else
  return nullptr;
#endif
}
