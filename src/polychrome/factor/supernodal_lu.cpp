// GCC 12's AVX-512 header makes an undefined register with `y = y`, and warns of that wherever
// Eigen's kernels inline it. This silences that header alone.
#if defined(__AVX512F__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#include <immintrin.h>
#pragma GCC diagnostic pop
#endif

#include <Eigen/SparseLU>

#include <string>

#include <polychrome/factor/complete_lu.hpp>

namespace polychrome::factor {
namespace {

/// With Eigen's NaturalOrdering, SparseLU postorders its elimination tree but not the columns.
struct IdentityOrdering {
  template <class Matrix, class Permutation>
  void operator()(const Matrix& matrix, Permutation& permutation) const {
    permutation.setIdentity(matrix.cols());
  }
};

template <class Value>
class SupernodalLu final : public Factors<Value> {
 public:
  SupernodalLu(const io::HostCsr<Value>& matrix, const Arrangement& lines) {
    this->arrangement = lines;
    if (matrix.rows == 0) return;
    lu_.compute(by_columns(arrange(matrix, lines)));
    const std::string failure = lu_.lastErrorMessage();
    if (failure.find("MEMORY") != std::string::npos) {
      throw TooLarge("There is not enough memory for a direct solve.");
    }
    if (!failure.empty()) throw_singular();
  }

  void substitute(std::vector<Value>& vector) override {
    if (vector.empty()) return;
    Eigen::Map<Vector> mapped(vector.data(), lu_.rows());
    solution_ = lu_.solve(mapped);
    mapped = solution_;
  }

 private:
  using ByColumns = Eigen::SparseMatrix<Value, Eigen::ColMajor, Index>;
  using Vector = Eigen::Matrix<Value, Eigen::Dynamic, 1>;

  static ByColumns by_columns(const io::HostCsr<Value>& matrix) {
    const std::vector<Index> starts(matrix.offsets.begin(), matrix.offsets.end());
    return Eigen::Map<const Eigen::SparseMatrix<Value, Eigen::RowMajor, Index>>(
        matrix.rows, matrix.rows, starts.back(), starts.data(), matrix.columns.data(),
        matrix.values.data());
  }

  Eigen::SparseLU<ByColumns, IdentityOrdering> lu_;
  Vector solution_;
};

}  // namespace

template <class Value>
std::unique_ptr<Factors<Value>> factor_by_supernodes(const io::HostCsr<Value>& matrix,
                                                     const Arrangement& lines) {
  return std::make_unique<SupernodalLu<Value>>(matrix, lines);
}

template std::unique_ptr<Factors<double>> factor_by_supernodes(const io::HostCsr<double>&,
                                                               const Arrangement&);
template std::unique_ptr<Factors<io::Complex>> factor_by_supernodes(const io::HostCsr<io::Complex>&,
                                                                    const Arrangement&);

}  // namespace polychrome::factor
