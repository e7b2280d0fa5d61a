// cuSPARSE's SpMV, and ILU0-preconditioned solves on cuSPARSE and cuBLAS.
#include "library_under_test.hpp"

#if POLYCHROME_HAVE_CUSPARSE
#include <cublas_v2.h>

#include "common/cusparse_calls.hpp"
#include "textbook_krylov.hpp"

namespace polychrome::bench {

static void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw Error(cublasGetStatusName(status));
}

namespace {

constexpr double one = 1;
constexpr double zero = 0;

cusparseSpMatDescr_t csr_of(Holdings& held, const Problem& problem, const double* values) {
  return held.csr(problem.rows, problem.rows, problem.csr.entries, problem.csr.offsets,
                  problem.csr.columns, values);
}

cusparseSpMatDescr_t sliced_ell_of(Holdings& held, const Problem& problem) {
  constexpr int height = 32;
  const SparseArrays slices = problem.make_slices(height);
  held.keep(slices.owner);
  return held.make(cusparseCreateSlicedEll, cusparseDestroySpMat, problem.rows, problem.rows,
                   problem.csr.entries, slices.entries, height, const_cast<int*>(slices.offsets),
                   const_cast<int*>(slices.columns), const_cast<double*>(slices.values), int32,
                   int32, from_zero, CUDA_R_64F);
}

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
        matrix_(algorithm == CUSPARSE_SPMV_SELL_ALG1 ? sliced_ell_of(held_, problem)
                                                     : csr_of(held_, problem, problem.csr.values)),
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
    const Csrilu02<double> factorisation(handle_, held_, problem.rows, problem.csr.entries,
                                         problem.csr.offsets, problem.csr.columns, values,
                                         CUSPARSE_SOLVE_POLICY_USE_LEVEL);
    factorisation.analyse();
    factorisation.factor();
    factorisation.require_pivots();
    triangles_.emplace_back(handle_, held_, csr_of(held_, problem, values), /*is_lower=*/true, r_,
                            between_);
    triangles_.emplace_back(handle_, held_, csr_of(held_, problem, values), /*is_lower=*/false,
                            between_, z_);
    for (const auto& triangle : triangles_) triangle.analyse();
  }

  void apply(double* r, double* z) const {
    check(cusparseDnVecSetValues(r_, r));
    check(cusparseDnVecSetValues(z_, z));
    for (const auto& triangle : triangles_) triangle.solve();
  }

 private:
  Holdings held_;
  cusparseHandle_t handle_;
  cusparseDnVecDescr_t r_;
  cusparseDnVecDescr_t between_;
  cusparseDnVecDescr_t z_;
  std::vector<FactorSolve<double>> triangles_;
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

  LibrariesUnderTest products(const Problem& problem) override {
    const auto with = [&](const char* name, cusparseSpMVAlg_t algorithm) {
      return LibraryUnderTest{name, [this, &problem, algorithm](const SolveTask&) {
                                const auto made = std::make_shared<Multiplier>(handles_.sparse,
                                                                               problem, algorithm);
                                return Prepared{single_step([made] { made->apply(1, 0); })};
                              }};
    };
    return {with("csr1", CUSPARSE_SPMV_CSR_ALG1), with("csr2", CUSPARSE_SPMV_CSR_ALG2),
            with("sell", CUSPARSE_SPMV_SELL_ALG1)};
  }

  LibrariesUnderTest solvers(const Problem& problem, Preconditioning kind) override {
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
}  // namespace polychrome::bench
#endif

std::unique_ptr<polychrome::bench::Library> polychrome::bench::open_cusparse(
    [[maybe_unused]] void* stream) {
#if POLYCHROME_HAVE_CUSPARSE
  return std::make_unique<CusparsePeer>(static_cast<cudaStream_t>(stream));
#else
  return nullptr;
#endif
}
