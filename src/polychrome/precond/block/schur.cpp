#include <optional>
#include <utility>

#include <polychrome/precond/block/field_vectors.hpp>
#include <polychrome/precond/block/multipliers.hpp>
#include <polychrome/precond/block/schur.hpp>
#include <polychrome/precond/block/schur_complement.hpp>

namespace polychrome {
namespace {

Array<Index> rows_of(const Execution& exec, const ConstArray<int>& fields, int field) {
  return indices_where(
      exec, "polychrome::schur::fields", length(fields),
      KOKKOS_LAMBDA(Index row) { return fields(row) == field; });
}

Index first_bad_field(const Execution& exec, const ConstArray<int>& fields) {
  return find_first(
      exec, "polychrome::schur::fields", length(fields),
      KOKKOS_LAMBDA(Index row) { return fields(row) != 0 && fields(row) != 1; });
}

/// Collective. The caller's, once they are checked, or those that the diagonal shows.
template <class Scalar>
ConstArray<int> settle_fields(const Matrix<Scalar>& matrix, const ConstArray<int>& given) {
  const Communicator& comm = matrix.comm();
  if (comm.reduce(Reduction::max, GlobalIndex{length(given)}) == 0) {
    if (const auto found = find_multipliers(matrix, survey_rows(matrix))) return *found;
    throw CollectiveError(
        "The diagonal shows no saddle point, so schur needs to be told the fields.");
  }
  comm.all_or_none([&] {
    if (length(given) != matrix.rows()) {
      throw Error(message("There are ", length(given), " fields, but this rank has ", matrix.rows(),
                          " rows."));
    }
    const Index bad = first_bad_field(matrix.exec(), given);
    if (bad == no_index) return;
    throw Error(message("The field of row ", matrix.partition().first_row() + bad + matrix.base(),
                        " is ", read_element(matrix.exec(), given, bad), ", not 0 or 1."));
  });
  const GlobalIndex count = count_multipliers(matrix.exec(), comm, given);
  if (count == 0 || count == matrix.partition().global_rows()) {
    throw CollectiveError("A saddle point needs rows in both fields.");
  }
  return given;
}

/// Collective.
Field field_of(const Pattern& pattern, const ConstArray<int>& fields, int field) {
  Array<Index> rows;
  pattern.partition.comm().all_or_none([&] { rows = rows_of(pattern.exec, fields, field); });
  return {pattern.partition.comm(), rows};
}

}  // namespace

template <class Scalar>
struct Schur<Scalar>::Blocks {
  Blocks(const std::shared_ptr<const Pattern>& pattern, const VectorSpace<Scalar>& vectors,
         const Field& u, const Field& p)
      : primal(vectors, u),
        dual(vectors, p),
        f(pattern, u, u),
        g(pattern, u, p),
        b(pattern, p, u),
        c(pattern, p, p) {}

  SaddleBlocks<Scalar> of(const Matrix<Scalar>& matrix) const {
    return {f(matrix), g(matrix), b(matrix), c(matrix)};
  }

  FieldVectors<Scalar> primal;
  FieldVectors<Scalar> dual;
  Submatrix f;
  Submatrix g;
  Submatrix b;
  Submatrix c;
  bool is_triangular = true;
  SharedOperator<Scalar> primal_inverse;
  std::optional<Product<Scalar>> gradient;
  std::optional<SchurComplement<Scalar>> complement;
};

template <class Scalar>
Schur<Scalar>::Schur(const Matrix<Scalar>& matrix, const VectorSpace<Scalar>& vectors,
                     const SaddlePoint<Scalar>& given, bool is_triangular,
                     const InverseMaker<Scalar>& of_primal, const InverseMaker<Scalar>& of_dual)
    : LinearOperator<Scalar>(vectors) {
  const ConstArray<int> fields = settle_fields(matrix, given.fields);
  const Field u = field_of(*matrix.pattern(), fields, 0);
  const Field p = field_of(*matrix.pattern(), fields, 1);
  blocks_ = std::make_unique<Blocks>(matrix.pattern(), vectors, u, p);
  Blocks& all = *blocks_;
  const SaddleBlocks<Scalar> values = all.of(matrix);
  all.is_triangular = is_triangular;
  all.primal_inverse = of_primal(values.f, all.primal.space);
  all.gradient.emplace(values.g, all.dual.space, all.primal.space);
  all.complement.emplace(values, given.schur_complement, of_dual, !is_triangular);
  all.complement->take_values(values, *all.primal_inverse, *all.gradient);
}

template <class Scalar>
Schur<Scalar>::~Schur() = default;

template <class Scalar>
void Schur<Scalar>::apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const {
  const Blocks& all = *blocks_;
  take_field(all.dual, r);
  take_field(all.primal, r);
  all.complement->invert(all.dual.r, all.dual.z);
  if (all.is_triangular) all.gradient->apply(all.dual.z, all.primal.r, -1, 1);
  all.primal_inverse->apply(all.primal.r, all.primal.z);
  put_field(all.primal, z);
  put_field(all.dual, z);
}

template <class Scalar>
void Schur<Scalar>::update_values(const Matrix<Scalar>& matrix) {
  Blocks& all = *blocks_;
  const SaddleBlocks<Scalar> values = all.of(matrix);
  all.primal_inverse->update_values(values.f);
  all.gradient->update_values(values.g);
  all.complement->take_values(values, *all.primal_inverse, *all.gradient);
}

template <class Scalar>
bool Schur<Scalar>::is_capturable() const {
  return this->comm().size() == 1 && blocks_->primal_inverse->is_capturable() &&
         blocks_->complement->is_capturable();
}

template <class Scalar>
std::vector<LevelSummary> Schur<Scalar>::levels() const {
  return blocks_->primal_inverse->levels();
}

#define POLYCHROME_INSTANTIATE(Scalar) template class Schur<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
