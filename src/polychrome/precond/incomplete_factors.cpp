#include <polychrome/precond/incomplete_factors.hpp>
#include <polychrome/sparse/ilu0.hpp>
#include <polychrome/sparse/symmetric_sweep.hpp>

namespace polychrome {

template <class Scalar>
struct IncompleteFactors<Scalar>::Parts {
  Parts(const OrderedMatrix<Scalar>& ordered, Factorisation factorisation)
      : matrix(ordered),
        kind(factorisation),
        ilu(ordered.exec(), ordered.own()),
        sweep(ordered.exec(), ilu.factors()) {}

  void factor() {
    const bool is_cholesky = kind == Factorisation::cholesky;
    const char* const name = is_cholesky ? "IC0" : "ILU0";
    matrix.check_diagonal(name);
    // Manteuffel's shift. It succeeds at the latest when the diagonal dominates.
    constexpr double first_shift = 1e-3;
    constexpr double last_shift = 1e6;
    for (shift = 0;; shift = std::max(4 * shift, first_shift)) {
      const Index bad = ilu.factor(is_cholesky ? PivotRule::definite : PivotRule::nonzero, shift);
      if (bad == no_index) break;
      if (is_cholesky && shift < last_shift) continue;
      const Index row = read_element(matrix.exec(), matrix.own().ordering.rows, bad);
      throw Error(message(name, " met a pivot that is ",
                          is_cholesky ? "of the wrong sign" : "zero or not finite",
                          " in global row ", matrix.row_name(row), "."));
    }
    sweep.take_values();
  }

  OrderedMatrix<Scalar> matrix;
  Factorisation kind;
  Ilu0<Scalar> ilu;
  SymmetricSweep<Scalar> sweep;
  double shift = 0;
};

template <class Scalar>
IncompleteFactors<Scalar>::IncompleteFactors(const OrderedMatrix<Scalar>& ordered,
                                             Factorisation kind) {
  ordered.comm().all_or_none([&] {
    parts_ = std::make_shared<Parts>(ordered, kind);
    parts_->factor();
  });
}

template <class Scalar>
void IncompleteFactors<Scalar>::apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const {
  parts_->matrix.check_apart(r, z);
  parts_->sweep.from_zero(r, z);
}

template <class Scalar>
void IncompleteFactors<Scalar>::update_values(const Matrix<Scalar>& matrix) {
  matrix.comm().all_or_none([&] { parts_->factor(); });
}

template <class Scalar>
double IncompleteFactors<Scalar>::shift() const {
  return parts_->shift;
}

#define POLYCHROME_INSTANTIATE(Scalar) template class IncompleteFactors<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
