// cuSPARSE's form of each primitive, with every buffer given beforehand.
#include "library_under_test.hpp"

#if POLYCHROME_HAVE_CUSPARSE
#include "common/cusparse_calls.hpp"

namespace polychrome::bench {
namespace {

/// One library's memory and descriptors. What it prepares must not outlive it.
template <class Real>
class Calls {
 public:
  Calls(cusparseHandle_t handle, const Task& task)
      : handle_(handle),
        task_(task),
        sparse_(task.sparse),
        other_(task.other),
        general_(held_.general()),
        direction_(task.is_row_major ? CUSPARSE_DIRECTION_ROW : CUSPARSE_DIRECTION_COLUMN) {
    check(cusparseGetStream(handle, &stream_));
  }

  template <cusparseSolvePolicy_t policy>
  Prepared ilu0() {
    const Csrilu02<Real> ilu(handle_, held_, sparse_.rows, sparse_.entries, sparse_.offsets,
                             sparse_.indices, values(sparse_), policy);
    return {[ilu] { ilu.factor(); }, [ilu] { ilu.analyse(); }};
  }

  Prepared solve() {
    const FactorSolve<Real> triangle(
        handle_, held_, compressed(), task_.operation == Operation::solve_lower,
        held_.vector(sparse_.rows, x()), held_.vector(sparse_.rows, y()));
    return {[triangle] { triangle.solve(); }, [triangle] { triangle.analyse(); }};
  }

  /// It leaves the indices of a line in any order, and is not charged for sorting them.
  Prepared dense_to_sparse() {
    constexpr auto algorithm = CUSPARSE_DENSETOSPARSE_ALG_DEFAULT;
    auto* const from = dense();
    auto* const to = compressed();
    void* const buffer = buffer_for(cusparseDenseToSparse_bufferSize, from, to, algorithm);
    const auto convert = [this, from, to, buffer] {
      check(cusparseDenseToSparse_analysis(handle_, from, to, algorithm, buffer));
      check(cusparseDenseToSparse_convert(handle_, from, to, algorithm, buffer));
    };
    return {convert, {}, [this] {
              const Prepared sort = sort_rows();
              sort.run();
              sort.deliver();
            }};
  }

  Prepared sparse_to_dense() {
    constexpr auto algorithm = CUSPARSE_SPARSETODENSE_ALG_DEFAULT;
    auto* const from = compressed();
    auto* const to = dense();
    void* const buffer = buffer_for(cusparseSparseToDense_bufferSize, from, to, algorithm);
    return {[this, from, to, buffer] {
      check(cusparseSparseToDense(handle_, from, to, algorithm, buffer));
    }};
  }

  Prepared csr_to_bsr() {
    return with_sorted_rows([this](const Compressed& csr) {
      int blocks = 0;
      check(cusparseXcsr2bsrNnz(handle_, direction_, csr.rows, csr.columns, general_, csr.offsets,
                                csr.indices, task_.block_size, general_, other_.offsets, &blocks));
      check(POLYCHROME_CUSPARSE_FOR(Real, csr2bsr)(
          handle_, direction_, csr.rows, csr.columns, general_, values(csr), csr.offsets,
          csr.indices, task_.block_size, general_, values(other_), other_.offsets, other_.indices));
    });
  }

  /// By the calls for blocks of any shape, which may be other code.
  Prepared csr_to_general_bsr() {
    const int size = task_.block_size;
    int bytes = 0;
    check(POLYCHROME_CUSPARSE_FOR(Real, csr2gebsr_bufferSize)(
        handle_, direction_, sparse_.rows, sparse_.columns, general_, values(sparse_),
        sparse_.offsets, sparse_.indices, size, size, &bytes));
    if (bytes < 0) throw Error("csr2gebsr's buffer size overflows");
    return with_sorted_rows(
        [this, size, buffer = held_.allocate<char>(bytes)](const Compressed& csr) {
          int blocks = 0;
          check(cusparseXcsr2gebsrNnz(handle_, direction_, csr.rows, csr.columns, general_,
                                      csr.offsets, csr.indices, general_, other_.offsets, size,
                                      size, &blocks, buffer));
          check(POLYCHROME_CUSPARSE_FOR(Real, csr2gebsr)(
              handle_, direction_, csr.rows, csr.columns, general_, values(csr), csr.offsets,
              csr.indices, general_, values(other_), other_.offsets, other_.indices, size, size,
              buffer));
        });
  }

  Prepared bsr_to_csr() {
    return {[this] {
      check(POLYCHROME_CUSPARSE_FOR(Real, bsr2csr)(
          handle_, direction_, other_.rows, other_.columns, general_, values(other_),
          other_.offsets, other_.indices, task_.block_size, general_, values(sparse_),
          sparse_.offsets, sparse_.indices));
    }};
  }

  Prepared bsrmv() {
    return {[this] {
      check(POLYCHROME_CUSPARSE_FOR(Real, bsrmv)(
          handle_, direction_, as_is, other_.rows, other_.columns, other_.entries, &one, general_,
          values(other_), other_.offsets, other_.indices, task_.block_size, x(), &zero, y()));
    }};
  }

  Prepared generic_product() {
    constexpr auto algorithm = CUSPARSE_SPMV_ALG_DEFAULT;
    auto* const matrix =
        held_.make(cusparseCreateBsr, cusparseDestroySpMat, other_.rows, other_.columns,
                   other_.entries, task_.block_size, task_.block_size, other_.offsets,
                   other_.indices, other_.values, int32, int32, from_zero, type, order());
    auto* const from = held_.vector(sparse_.columns, x());
    auto* const to = held_.vector(sparse_.rows, y());
    void* const buffer =
        buffer_for(cusparseSpMV_bufferSize, as_is, &one, matrix, from, &zero, to, type, algorithm);
    return {[this, matrix, from, to, buffer] {
      check(cusparseSpMV(handle_, as_is, &one, matrix, from, &zero, to, type, algorithm, buffer));
    }};
  }

  Prepared scatter_or_gather() {
    auto* const few = sparse_vector(sparse_.columns, sparse_.indices, sparse_.values);
    auto* const all = held_.vector(sparse_.columns, static_cast<Real*>(task_.dense));
    return {[this, few, all] {
      check(task_.operation == Operation::scatter ? cusparseScatter(handle_, few, all)
                                                  : cusparseGather(handle_, all, few));
    }};
  }

  Prepared compress_rows() {
    return {[this] { compress(task_.row_indices); }};
  }

  Prepared coo_to_csr() {
    const int entries = sparse_.entries;
    int* const rows = held_.allocate<int>(entries);
    void* const buffer = buffer_for(cusparseXcoosort_bufferSizeExt, sparse_.rows, sparse_.columns,
                                    entries, task_.row_indices, other_.indices);
    const auto sort = permuting(values(other_), values(sparse_), [this, rows, buffer](int* order) {
      check(cusparseXcoosortByRow(handle_, sparse_.rows, sparse_.columns, sparse_.entries, rows,
                                  sparse_.indices, order, buffer));
      compress(rows);
    });
    return {sort, {}, {}, [this, rows] {
              copy(task_.row_indices, rows);
              copy(other_.indices, sparse_.indices);
            }};
  }

  /// It leaves the values in a second array, and is not charged for moving them back.
  Prepared sort_rows() {
    Compressed sorted = sparse_;
    sorted.values = held_.allocate<Real>(sparse_.entries);
    return {sorting_into(sorted), {}, [this, sorted] { copy(values(sorted), values(sparse_)); }};
  }

  Prepared transpose() {
    const auto arguments = std::make_tuple(
        handle_, sparse_.rows, sparse_.columns, sparse_.entries, sparse_.values, sparse_.offsets,
        sparse_.indices, other_.values, other_.offsets, other_.indices, type,
        CUSPARSE_ACTION_NUMERIC, from_zero, CUSPARSE_CSR2CSC_ALG_DEFAULT);
    std::size_t bytes = 0;
    check(std::apply(cusparseCsr2cscEx2_bufferSize, std::tuple_cat(arguments, std::tuple(&bytes))));
    return {[all = std::tuple_cat(arguments, std::tuple(held_.allocate<char>(bytes)))] {
      check(std::apply(cusparseCsr2cscEx2, all));
    }};
  }

 private:
  static constexpr auto type = cuda_type<Real>;
  static constexpr Real one = 1;
  static constexpr Real zero = 0;

  static Real* values(const Compressed& matrix) { return static_cast<Real*>(matrix.values); }
  const Real* x() const { return static_cast<const Real*>(task_.x); }
  Real* y() const { return static_cast<Real*>(task_.y); }
  cusparseOrder_t order() const {
    return task_.is_row_major ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL;
  }

  cusparseSpMatDescr_t compressed() {
    return held_.make(task_.is_by_columns ? cusparseCreateCsc : cusparseCreateCsr,
                      cusparseDestroySpMat, task_.dense_rows(), task_.dense_columns(),
                      sparse_.entries, sparse_.offsets, sparse_.indices, sparse_.values, int32,
                      int32, from_zero, type);
  }

  cusparseDnMatDescr_t dense() {
    return held_.make(cusparseCreateDnMat, cusparseDestroyDnMat, task_.dense_rows(),
                      task_.dense_columns(), task_.leading_dimension(), task_.dense, type, order());
  }

  cusparseSpVecDescr_t sparse_vector(int size, int* indices, void* elements) {
    return held_.make(cusparseCreateSpVec, cusparseDestroySpVec, size, sparse_.entries, indices,
                      elements, int32, from_zero, type);
  }

  template <class Query, class... Arguments>
  void* buffer_for(Query query, Arguments... arguments) {
    std::size_t bytes = 0;
    check(query(handle_, arguments..., &bytes));
    return held_.allocate<char>(bytes);
  }

  /// One element for each entry.
  template <class T>
  void copy(const T* from, T* to) const {
    check(cudaMemcpyAsync(to, from, sizeof(T) * sparse_.entries, cudaMemcpyDefault, stream_));
  }

  void compress(const int* rows) const {
    check(
        cusparseXcoo2csr(handle_, rows, sparse_.entries, sparse_.rows, sparse_.offsets, from_zero));
  }

  /// cuSPARSE's sorts give a permutation, by which the values are then gathered.
  std::function<void()> permuting(const Real* from, Real* to,
                                  const std::function<void(int*)>& sort) {
    int* const places = held_.allocate<int>(sparse_.entries);
    return [this, sort, places, unsorted = held_.vector(sparse_.entries, from),
            sorted = sparse_vector(sparse_.entries, places, to)] {
      check(cusparseCreateIdentityPermutation(handle_, sparse_.entries, places));
      sort(places);
      check(cusparseGather(handle_, unsorted, sorted));
    };
  }

  /// Sorts the indices of `csr` in place, and gives it the task's values in that order.
  std::function<void()> sorting_into(const Compressed& csr) {
    void* const buffer = buffer_for(cusparseXcsrsort_bufferSizeExt, csr.rows, csr.columns,
                                    csr.entries, csr.offsets, csr.indices);
    return permuting(values(sparse_), values(csr), [this, csr, buffer](int* places) {
      check(cusparseXcsrsort(handle_, csr.rows, csr.columns, csr.entries, general_, csr.offsets,
                             csr.indices, places, buffer));
    });
  }

  /// The conversions to BSR take only sorted rows.
  Prepared with_sorted_rows(const std::function<void(const Compressed&)>& convert) {
    if (task_.has_sorted_rows) return {[this, convert] { convert(sparse_); }};
    Compressed sorted = sparse_;
    sorted.indices = held_.allocate<int>(sparse_.entries);
    sorted.values = held_.allocate<Real>(sparse_.entries);
    const auto run = [convert, sorted, sort = sorting_into(sorted)] {
      sort();
      convert(sorted);
    };
    return {run, {}, {}, [this, sorted] { copy(sparse_.indices, sorted.indices); }};
  }

  Holdings held_;
  cusparseHandle_t handle_;
  cudaStream_t stream_ = nullptr;
  const Task& task_;
  const Compressed& sparse_;
  const Compressed& other_;
  cusparseMatDescr_t general_;
  cusparseDirection_t direction_;
};

template <class Real>
LibrariesUnderTest libraries_in(cusparseHandle_t handle, const Task& task) {
  using In = Calls<Real>;
  const auto by = [&](Prepared (In::*prepare)(), const char* name = "cusparse") {
    return LibraryUnderTest{name, [handle, &task, prepare] {
                              const auto calls = std::make_shared<In>(handle, task);
                              Prepared prepared = std::invoke(prepare, *calls);
                              prepared.run = [calls, run = prepared.run] { run(); };
                              return prepared;
                            }};
  };
  switch (task.operation) {
    case Operation::ilu0:
      return {by(&In::template ilu0<CUSPARSE_SOLVE_POLICY_USE_LEVEL>),
              by(&In::template ilu0<CUSPARSE_SOLVE_POLICY_NO_LEVEL>, "no-level")};
    case Operation::solve_lower:
    case Operation::solve_upper:
      return {by(&In::solve)};
    case Operation::dense_to_sparse:
      return {by(&In::dense_to_sparse)};
    case Operation::sparse_to_dense:
      return {by(&In::sparse_to_dense)};
    case Operation::csr_to_bsr:
      return {by(&In::csr_to_bsr), by(&In::csr_to_general_bsr, "gebsr")};
    case Operation::bsr_to_csr:
      return {by(&In::bsr_to_csr)};
    case Operation::bsr_multiply:
      return {by(&In::bsrmv), by(&In::generic_product, "generic")};
    case Operation::scatter:
    case Operation::gather:
      return {by(&In::scatter_or_gather)};
    case Operation::compress_rows:
      return {by(&In::compress_rows)};
    case Operation::coo_to_csr:
      return {by(&In::coo_to_csr)};
    case Operation::sort_rows:
      return {by(&In::sort_rows)};
    case Operation::transpose:
      return {by(&In::transpose)};
  }
  return {};
}

class CusparsePeer final : public Library {
 public:
  explicit CusparsePeer(cudaStream_t stream)
      : handle_(held_.make(cusparseCreate, cusparseDestroy)) {
    check(cusparseSetStream(handle_, stream));
  }

  LibrariesUnderTest all_tested(const Task& task) override {
    return task.is_float ? libraries_in<float>(handle_, task) : libraries_in<double>(handle_, task);
  }

 private:
  Holdings held_;
  cusparseHandle_t handle_;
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
