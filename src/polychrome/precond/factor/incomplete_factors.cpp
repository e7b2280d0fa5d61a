#include <optional>

#include <polychrome/precond/factor/incomplete_factors.hpp>
#include <polychrome/sparse/ilu/ilu0.hpp>
#include <polychrome/sparse/sweep/symmetric_sweep.hpp>

namespace polychrome {

template <class Scalar>
struct IncompleteFactors<Scalar>::Parts {
  Parts(const OrderedMatrix<Scalar>& ordered, const Graph& graph, Factorisation factorisation)
      : matrix(ordered),
        kind(factorisation),
        has_lone_entries(!is_symmetric(ordered.exec(), graph)) {}

  /// In a Hermitian matrix, an entry with no mirror image is zero or noise. Fill there would make
  /// the factors unsymmetric, so they are made from a copy without such entries.
  void take_entries(const Csr<Scalar>& own, bool is_hermitian) {
    const Execution& exec = matrix.exec();
    const bool prunes = has_lone_entries && is_hermitian;
    if (sweep && prunes == pruned.has_value()) {
      if (prunes) refill(exec, Csr<Scalar>{own.offsets, kept_columns, own.values}, *pruned);
      return;
    }
    sweep.reset();
    ilu.reset();
    pruned.reset();
    const SplitMatrix<Scalar>& whole = matrix.own();
    if (prunes) {
      kept_columns = mirrored_columns(exec, own.graph(), whole);
      pruned = split_matrix(exec, Csr<Scalar>{own.offsets, kept_columns, own.values},
                            whole.ordering, whole.settings);
    }
    ilu.emplace(exec, prunes ? *pruned : whole);
    sweep.emplace(exec, ilu->factors());
  }

  void factor() {
    const bool is_cholesky = kind == Factorisation::cholesky;
    const char* const name = is_cholesky ? "IC0" : "ILU0";
    matrix.check_diagonal(name);
    // Manteuffel's shift. It succeeds at the latest when the diagonal dominates.
    constexpr double first_shift = 1e-3;
    constexpr double last_shift = 1e6;
    for (shift = 0;; shift = std::max(4 * shift, first_shift)) {
      const Index bad = ilu->factor(is_cholesky ? PivotRule::definite : PivotRule::nonzero, shift);
      if (bad == no_index) break;
      if (is_cholesky && shift < last_shift) continue;
      const Index row = read_element(matrix.exec(), matrix.own().ordering.rows, bad);
      throw Error(message(name, " met a pivot that is ",
                          is_cholesky ? "of the wrong sign" : "zero or not finite",
                          " in global row ", matrix.row_name(row), "."));
    }
    sweep->take_values();
  }

  OrderedMatrix<Scalar> matrix;
  Factorisation kind;
  /// Whether this rank's pattern is unsymmetric.
  bool has_lone_entries;
  Array<Index> kept_columns;
  std::optional<SplitMatrix<Scalar>> pruned;
  std::optional<Ilu0<Scalar>> ilu;
  std::optional<SymmetricSweep<Scalar>> sweep;
  double shift = 0;
};

template <class Scalar>
IncompleteFactors<Scalar>::IncompleteFactors(const Matrix<Scalar>& matrix,
                                             const OrderedMatrix<Scalar>& ordered,
                                             Factorisation kind)
    : LinearOperator<Scalar>(ordered.space()) {
  ordered.comm().all_or_none(
      [&] { parts_ = std::make_shared<Parts>(ordered, matrix.own().graph(), kind); });
  update_values(matrix);
}

template <class Scalar>
void IncompleteFactors<Scalar>::apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const {
  parts_->matrix.check_apart(r, z);
  parts_->sweep->from_zero(r, z);
}

template <class Scalar>
void IncompleteFactors<Scalar>::update_values(const Matrix<Scalar>& matrix) {
  const Communicator& comm = matrix.comm();
  const bool symmetry_matters =
      comm.reduce(Reduction::max, GlobalIndex{parts_->has_lone_entries}) > 0;
  const bool is_hermitian = symmetry_matters && matrix.is_hermitian();
  comm.all_or_none([&] {
    parts_->take_entries(matrix.own(), is_hermitian);
    parts_->factor();
  });
}

template <class Scalar>
double IncompleteFactors<Scalar>::shift() const {
  return parts_->shift;
}

#define POLYCHROME_INSTANTIATE(Scalar) template class IncompleteFactors<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
