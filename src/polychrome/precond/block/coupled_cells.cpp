#include <optional>

#include <polychrome/linalg/matrix_product.hpp>
#include <polychrome/linalg/product.hpp>
#include <polychrome/precond/block/block_jacobi.hpp>
#include <polychrome/precond/block/coupled_cells.hpp>
#include <polychrome/precond/block/field_vectors.hpp>

namespace polychrome {
namespace {

/// Collective.
Field elliptic_field(const Pattern& pattern, const RowSample& sample, int size) {
  const int field =
      find_elliptic_fields(pattern, sample, {size, false, pattern.partition.global_rows() / size})
          .best;
  Array<Index> rows;
  pattern.partition.comm().all_or_none([&] {
    rows = allocate<Index>("polychrome::cpr::rows", pattern.partition.own_rows() / size);
  });
  for_each(
      pattern.exec, "polychrome::cpr::rows", length(rows),
      KOKKOS_LAMBDA(Index cell) { rows(cell) = cell * size + field; });
  return {pattern.partition.comm(), rows};
}

}  // namespace

/// Its equations are those of the divided matrix, which are known as quasi-IMPES. They
/// keep the scale of the balances that they combine, which leaves them nearly symmetric.
template <class Scalar>
struct CoupledCells<Scalar>::Pressure {
  Pressure(const Matrix<Scalar>& divided, const VectorSpace<Scalar>& whole, const Field& field,
           const InverseMaker<Scalar>& make)
      : vectors(whole, field),
        own_block(divided.pattern(), field, field),
        columns(divided.pattern(), Field(divided.partition()), field),
        inverse(make(own_block(divided), vectors.space)),
        effect(columns(divided), vectors.space, whole) {}

  FieldVectors<Scalar> vectors;
  Submatrix own_block;
  Submatrix columns;
  SharedOperator<Scalar> inverse;
  /// Of the pressure on every equation.
  Product<Scalar> effect;
};

template <class Scalar>
struct CoupledCells<Scalar>::Stages {
  int size;
  std::shared_ptr<const Pattern> blocks;
  std::optional<Product<Scalar>> divide_vector = {};
  std::optional<MatrixProduct> divide_matrix = {};
  SharedOperator<Scalar> whole = nullptr;
  std::unique_ptr<Pressure> pressure = nullptr;
  Array<Scalar> r = {};
};

template <class Scalar>
CoupledCells<Scalar>::CoupledCells(const Matrix<Scalar>& matrix, const VectorSpace<Scalar>& vectors,
                                   int cell_size, const InverseMaker<Scalar>& of_whole,
                                   const InverseMaker<Scalar>& of_pressure)
    : LinearOperator<Scalar>(vectors),
      stages_(std::make_unique<Stages>(
          Stages{cell_size, block_diagonal_pattern(*matrix.pattern(), cell_size)})) {
  Stages& all = *stages_;
  const Matrix<Scalar> inverse =
      invert_blocks(matrix, cell_size, of_pressure != nullptr, all.blocks);
  all.divide_vector.emplace(inverse, vectors, vectors);
  if (!of_whole) return;
  const Matrix<Scalar> divided =
      all.divide_matrix.emplace(all.blocks, matrix.pattern())(inverse, matrix);
  all.whole = of_whole(divided, vectors);
  matrix.comm().all_or_none([&] { all.r = vectors.make_vector(); });
  if (!of_pressure || matrix.partition().global_rows() == 0) return;
  all.pressure = std::make_unique<Pressure>(
      divided, vectors, elliptic_field(*matrix.pattern(), RowSample(matrix), cell_size),
      of_pressure);
}

template <class Scalar>
CoupledCells<Scalar>::~CoupledCells() = default;

template <class Scalar>
void CoupledCells<Scalar>::apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const {
  const Stages& all = *stages_;
  all.divide_vector->apply(r, all.whole ? all.r : z);
  if (!all.whole) return;
  if (!all.pressure) return all.whole->apply(all.r, z);
  const FieldVectors<Scalar>& pressure = all.pressure->vectors;
  take_field(pressure, all.r);
  all.pressure->inverse->apply(pressure.r, pressure.z);
  all.pressure->effect.apply(pressure.z, all.r, -1, 1);
  all.whole->apply(all.r, z);
  put_field(pressure, z, Put::add);
}

template <class Scalar>
void CoupledCells<Scalar>::update_values(const Matrix<Scalar>& matrix) {
  Stages& all = *stages_;
  const Matrix<Scalar> inverse =
      invert_blocks(matrix, all.size, all.pressure != nullptr, all.blocks);
  all.divide_vector->update_values(inverse);
  if (!all.whole) return;
  const Matrix<Scalar> divided = (*all.divide_matrix)(inverse, matrix);
  all.whole->update_values(divided);
  if (!all.pressure) return;
  all.pressure->inverse->update_values(all.pressure->own_block(divided));
  all.pressure->effect.update_values(all.pressure->columns(divided));
}

template <class Scalar>
bool CoupledCells<Scalar>::is_capturable() const {
  const Stages& all = *stages_;
  return this->comm().size() == 1 && (!all.whole || all.whole->is_capturable()) &&
         (!all.pressure || all.pressure->inverse->is_capturable());
}

template <class Scalar>
std::vector<LevelSummary> CoupledCells<Scalar>::levels() const {
  return stages_->pressure ? stages_->pressure->inverse->levels() : std::vector<LevelSummary>();
}

#define POLYCHROME_INSTANTIATE(Scalar) template class CoupledCells<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
