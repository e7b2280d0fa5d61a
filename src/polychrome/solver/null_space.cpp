#include <cmath>
#include <utility>

#include <polychrome/parallel/loops.hpp>
#include <polychrome/precond/block/multipliers.hpp>
#include <polychrome/solver/null_space.hpp>

namespace polychrome {
namespace {

const char* const label = "polychrome::null_space";

template <class Scalar>
Array<Scalar> ones_on(const Execution& exec, const Array<Index>& components) {
  return tabulate<Scalar>(
      exec, label, length(components),
      KOKKOS_LAMBDA(Index row) { return components(row) != no_index ? Scalar{1} : Scalar{0}; });
}

/// D v. If A is a Hermitian matrix with its rows scaled, that is near the left null vector of v.
template <class Scalar>
Array<Scalar> weighed(const Execution& exec, const ConstArray<Real<Scalar>>& weights,
                      const Array<Scalar>& vector) {
  return tabulate<Scalar>(
      exec, label, length(vector), KOKKOS_LAMBDA(Index row) { return weights(row) * vector(row); });
}

}  // namespace

template <class Scalar>
NullSpace<Scalar>::NullSpace(const Execution& exec, const RowPartition& partition)
    : ops_{exec, partition.comm()}, rows_(partition.own_rows()) {}

template <class Scalar>
Array<Scalar> NullSpace<Scalar>::copy_of(const ConstArray<Scalar>& vector) const {
  Array<Scalar> copy;
  ops_.comm.all_or_none([&] {
    if (length(vector) != rows_) {
      throw Error(message("A null vector has ", vector.extent(0), " elements, but this rank has ",
                          rows_, " rows."));
    }
    copy = concatenate<Scalar>(ops_.exec, label, vector, {});
  });
  const double largest = ops_.max_norm(copy);
  if (!std::isfinite(largest)) throw CollectiveError("A null vector has a NaN or an infinity.");
  if (largest == 0) throw CollectiveError("A null vector is all zeros.");
  return copy;
}

template <class Scalar>
void NullSpace<Scalar>::declare(const Vectors& right, const Vectors& left) {
  const auto count = static_cast<GlobalIndex>(right.size());
  const auto left_count = static_cast<GlobalIndex>(left.size());
  GlobalIndex most[] = {count, -count, left_count, -left_count};
  ops_.comm.reduce(Reduction::max, most, 4);
  if (most[0] != -most[1] || most[2] != -most[3]) {
    throw CollectiveError("The ranks disagree on the number of null vectors.");
  }
  if (left_count != 0 && left_count != count) {
    throw CollectiveError(message("There are ", count, " null vectors, but ", left_count,
                                  " left ones. A square matrix has as many of each."));
  }
  Vectors copies[2];
  for (const ConstArray<Scalar>& vector : right) copies[0].push_back(copy_of(vector));
  for (const ConstArray<Scalar>& vector : left) copies[1].push_back(copy_of(vector));
  declared_right_ = std::move(copies[0]);
  declared_left_ = std::move(copies[1]);
}

template <class Scalar>
void NullSpace<Scalar>::span(FloatingComponents components, bool is_hermitian,
                             const Vectors& found) {
  Subspace<Scalar> right(ops_, std::move(components));
  for (const ConstArray<Scalar>& vector : declared_right_) right.add(vector);
  for (const ConstArray<Scalar>& vector : found) right.add(vector);
  is_left_same_ = is_hermitian && declared_left_.empty();
  has_sought_left_ = false;
  right_ = std::move(right);
  if (declared_left_.empty()) return;
  Subspace<Scalar> left(ops_, {});
  for (const ConstArray<Scalar>& vector : declared_left_) left.add(vector);
  left_ = std::move(left);
}

template <class Scalar>
void NullSpace<Scalar>::find(const Matrix<Scalar>& matrix, const RowSurvey<Scalar>& survey,
                             const std::function<bool()>& is_hermitian) {
  right_ = left_ = std::nullopt;
  FloatingComponents components = find_floating_components(matrix, survey);
  Vectors found;
  const GlobalIndex negative = survey.counts[negative_diagonal];
  const bool has_mixed_diagonal = survey.counts[zero_diagonal] > 0 ||
                                  (negative > 0 && negative < matrix.partition().global_rows());
  if (const auto fields = has_mixed_diagonal && declared_right_.empty()
                              ? find_multipliers(matrix, survey)
                              : std::nullopt) {
    if (const auto ones = floating_multipliers(matrix, *fields)) found.push_back(*ones);
  }
  if (components.exist || !declared_right_.empty() || !found.empty())
    span(std::move(components), is_hermitian(), found);
}

template <class Scalar>
void NullSpace<Scalar>::find() {
  right_ = left_ = std::nullopt;
  if (!declared_right_.empty()) span({}, /*is_hermitian=*/true);
}

template <class Scalar>
void NullSpace<Scalar>::find_left(const ConstArray<Real<Scalar>>& row_weights,
                                  const AdjointSolve& solve) {
  has_sought_left_ = true;
  Array<Scalar> vector;
  const auto finds_from = [&](const Array<Scalar>& right) {
    ops_.comm.all_or_none([&] { vector = weighed<Scalar>(ops_.exec, row_weights, right); });
    return solve(vector, ops_.norms(right).plain);
  };
  // The components are not coupled, so one solve serves them all.
  const FloatingComponents& components = right_->components();
  if (components.exist) {
    Array<Scalar> ones;
    ops_.comm.all_or_none([&] { ones = ones_on<Scalar>(ops_.exec, components.of_row); });
    if (!finds_from(ones)) return;
  }
  Subspace<Scalar> left(ops_, components, vector);
  for (const Array<Scalar>& other : right_->others()) {
    if (!finds_from(other)) return;
    left.add(vector);
  }
  left_ = std::move(left);
}

#define POLYCHROME_INSTANTIATE(Scalar) template class NullSpace<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
