#include <polychrome/backend/call_scope.hpp>
#include <polychrome/linalg/matrix.hpp>
#include <polychrome/linalg/pattern.hpp>
#include <polychrome/linalg/symmetry.hpp>

namespace polychrome {

template <class Scalar>
Matrix<Scalar>::Matrix(const Communicator& comm, const IndexArray& row_offsets,
                       const IndexArray& global_columns, const ConstArray<Scalar>& values,
                       const Execution& exec, const MatrixForm& form)
    : Matrix(std::make_shared<Pattern>(exec, comm, row_offsets, global_columns, ValueReader(values),
                                       form),
             values) {}

template <class Scalar>
Matrix<Scalar>::Matrix(const Communicator& comm, const Csr<Scalar>& own,
                       const ExternalBlock<Scalar, GlobalIndex>& external, const Execution& exec)
    : pattern_(std::make_shared<Pattern>(
          exec, comm, own.graph(),
          ExternalPattern{external.rows, external.entries.offsets, external.entries.columns},
          own.rows())),
      own_(own),
      external_{external.rows,
                {external.entries.offsets, pattern_->external.columns, external.entries.values}} {
  comm.all_or_none([&] {
    const Csr<Scalar> blocks[] = {own_, external_.entries};
    for (const Csr<Scalar>& block : blocks) {
      check_value_count(block.entries(), ValueReader(block.values));
    }
  });
}

template <class Scalar>
Matrix<Scalar>::Matrix(std::shared_ptr<const Pattern> pattern, const ConstArray<Scalar>& values)
    : pattern_(std::move(pattern)),
      own_{pattern_->own.offsets, pattern_->own.columns, values},
      external_{pattern_->external_rows,
                {pattern_->external.offsets, pattern_->external.columns, {}}} {
  comm().all_or_none([&] {
    const CallScope scope(exec());
    if (pattern_->value_order.extent(0) > 0) {
      own_.values =
          gather<Offset>(exec(), "polychrome::matrix::values", values, pattern_->value_order);
    }
    copy_external_values();
    if (pattern_->is_split()) {
      own_.values = part(values, 0, own_.entries());
      external_.entries.values = part(values, own_.entries(), external_.entries.entries());
    }
  });
}

template <class Scalar>
const Execution& Matrix<Scalar>::exec() const {
  return pattern_->exec;
}

template <class Scalar>
const RowPartition& Matrix<Scalar>::partition() const {
  return pattern_->partition;
}

template <class Scalar>
const RowPartition& Matrix<Scalar>::column_partition() const {
  return pattern_->column_partition;
}

template <class Scalar>
Offset Matrix<Scalar>::entries() const {
  return pattern_->entries();
}

template <class Scalar>
int Matrix<Scalar>::base() const {
  return pattern_->base;
}

template <class Scalar>
const HaloPlan& Matrix<Scalar>::halo() const {
  return pattern_->halo;
}

template <class Scalar>
Matrix<Scalar> Matrix<Scalar>::with_values(const ConstArray<Scalar>& values) const {
  comm().all_or_none([&] { pattern_->check_values(ValueReader(values)); });
  return {pattern_, values};
}

template <class Scalar>
void Matrix<Scalar>::copy_external_values() {
  if (length(pattern_->external_sources) == 0) return;
  external_.entries.values = gather<Offset>(exec(), "polychrome::matrix::external_values",
                                            own_.values, pattern_->external_sources);
}

template <class Scalar>
Matrix<Scalar> Matrix<Scalar>::refreshed() const {
  Matrix fresh = *this;
  comm().all_or_none([&] { fresh.copy_external_values(); });
  return fresh;
}

template <class Scalar>
Matrix<Scalar> Matrix<Scalar>::on(const Execution& other) const {
  share_arrays(exec(), other);
  exec().fence();
  const auto pattern = std::make_shared<Pattern>(*pattern_);
  pattern->exec = other;
  Matrix moved = *this;
  moved.pattern_ = pattern;
  return moved;
}

template <class Scalar>
Array<Scalar> Matrix<Scalar>::diagonal() const {
  if (!is_square()) throw CollectiveError("Only a square matrix has a diagonal.");
  const auto own = own_;
  const auto sums = allocate<Scalar>("polychrome::matrix::diagonal", rows());
  sum_rows<Scalar>(
      exec(), "polychrome::matrix::diagonal", own.graph(),
      KOKKOS_LAMBDA(Index row, Offset k) {
        return own.columns(k) == row ? own.values(k) : Scalar{0};
      },
      KOKKOS_LAMBDA(Index row, const Scalar& sum) { sums(row) = sum; });
  return sums;
}

template <class Scalar>
bool Matrix<Scalar>::is_hermitian() const {
  const CallScope scope(exec());
  return is_square() && symmetry::is_hermitian(*pattern_, ValueReader(own_.values),
                                               ValueReader(external_.entries.values));
}

template <class Scalar>
double Matrix<Scalar>::asymmetry() const {
  if (!is_square()) throw CollectiveError("Only a square matrix can be symmetric.");
  return symmetry::asymmetry(*pattern_, ValueReader(own_.values),
                             ValueReader(external_.entries.values),
                             symmetry::FixedColumns::left_out);
}

template <class Scalar>
void Matrix<Scalar>::check_global_columns(GlobalIndex stated) const {
  comm().all_or_none([&] {
    if (rows() > 0 && stated != column_partition().global_rows()) {
      throw Error(message("The CrsMatrix has ", stated, " columns, but the ranks own ",
                          column_partition().global_rows(), ". Its columns must be global."));
    }
  });
}

#define POLYCHROME_INSTANTIATE(Scalar) template class Matrix<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
