// Polychrome's primitives as libraries, through C++.
#include <polychrome/primitives/bsr.hpp>
#include <polychrome/primitives/coo.hpp>
#include <polychrome/primitives/dense.hpp>
#include <polychrome/primitives/scatter.hpp>
#include <polychrome/primitives/triangular.hpp>

#include "library_under_test.hpp"

namespace polychrome::bench {
namespace {

using namespace primitives;  // NOLINT(google-build-using-namespace)

/// A task's arrays as the primitives take them.
template <class Real>
struct Operands {
  explicit Operands(const Task& task)
      : order(task.is_row_major ? Order::row_major : Order::column_major),
        format(task.is_by_columns ? Format::csc : Format::csr),
        offsets(task.sparse.offsets, task.sparse.rows + 1),
        indices(task.sparse.indices, task.sparse.entries),
        values(static_cast<Real*>(task.sparse.values), task.sparse.entries),
        other_offsets(task.other.offsets, task.other.rows + 1),
        other_indices(task.other.indices, task.other.entries),
        other_values(static_cast<Real*>(task.other.values), task.block_values()),
        row_indices(task.row_indices, task.sparse.entries),
        csr{task.sparse.rows, task.sparse.columns, offsets, indices},
        bsr{csr.rows, csr.columns, other_offsets, other_indices, {task.block_size, order}},
        layout{task.dense_rows(), task.dense_columns(), order, task.leading_dimension()},
        dense(static_cast<Real*>(task.dense), task.dense != nullptr ? csr.rows * csr.columns : 0),
        x(static_cast<const Real*>(task.x), task.x != nullptr ? csr.columns : 0),
        y(static_cast<Real*>(task.y), task.y != nullptr ? csr.rows : 0) {}

  Execution exec;
  Order order;
  Format format;
  Indices offsets;
  Indices indices;
  Array<Real> values;
  Indices other_offsets;
  Indices other_indices;
  Array<Real> other_values;
  ConstIndices row_indices;
  CsrPattern csr;
  BsrPattern bsr;
  DenseLayout layout;
  Array<Real> dense;
  ConstArray<Real> x;
  Array<Real> y;
};

/// Like the peers, it is given its workspace beforehand.
template <class Real>
Prepared prepare_triangular(const Operands<Real>& on, Operation operation) {
  const bool is_upper = operation == Operation::solve_upper;
  const Triangle triangle = is_upper ? Triangle::upper : Triangle::lower;
  const std::size_t bytes =
      TriangularAnalysis::workspace_bytes(on.csr.rows, on.csr.entries(), sizeof(Real));
  const auto memory = allocate<char>("bench::workspace", static_cast<Offset>(bytes));
  const auto analysis = std::make_shared<std::optional<TriangularAnalysis>>();
  return {[=] {
            if (operation == Operation::ilu0) {
              analysis->value().factor_ilu0<Real>(on.values, {}, {memory.data(), bytes});
            } else {
              analysis->value().solve<Real>(triangle, is_upper ? Diagonal::stored : Diagonal::unit,
                                            on.values, on.x, on.y);
            }
          },
          [=] {
            if (operation == Operation::ilu0) {
              analysis->emplace(on.exec, on.csr);
            } else {
              analysis->emplace(on.exec, on.csr, triangle);
            }
          }};
}

template <class Real>
LibrariesUnderTest libraries_in(const Task& task) {
  const Operands<Real> on(task);
  const auto by = [](const std::function<void()>& run) { return always("ours", run); };
  switch (task.operation) {
    case Operation::ilu0:
    case Operation::solve_lower:
    case Operation::solve_upper:
      return {{"ours", [on, &task] { return prepare_triangular(on, task.operation); }}};
    case Operation::dense_to_sparse: {
      const DenseMatrix<const Real> dense{on.layout, on.dense};
      const auto in_two_steps = [on, dense] {
        NonzeroMap(on.exec, dense, on.format, on.offsets).fill(dense, on.indices, on.values);
      };
      const auto in_one_pass = [on, dense] {
        dense_to_sparse<Real>(on.exec, dense, {on.format, on.offsets, on.indices, on.values});
      };
      return {by(in_two_steps), always("one-pass", in_one_pass)};
    }
    case Operation::sparse_to_dense:
      return {by([on] {
        sparse_to_dense<Real>(on.exec, {on.format, on.offsets, on.indices, on.values},
                              {on.layout, on.dense});
      })};
    case Operation::csr_to_bsr:
      return {by([on] {
        count_blocks(on.exec, on.csr, on.bsr.format, on.other_offsets);
        csr_to_bsr<Real>(on.exec, on.csr, on.values, on.bsr.format, on.other_offsets,
                         on.other_indices, on.other_values);
      })};
    case Operation::bsr_to_csr:
      return {by([on] {
        bsr_to_csr<Real>(on.exec, on.bsr, on.other_values, on.offsets, on.indices, on.values);
      })};
    case Operation::bsr_multiply:
      return {by([on] { bsr_multiply<Real>(on.exec, on.bsr, on.other_values, on.x, on.y); })};
    case Operation::scatter:
      return {by([on] { scatter_vector(on.exec, on.indices, on.values, on.dense); })};
    case Operation::gather:
      return {by([on] { gather_vector(on.exec, on.indices, on.values, on.dense); })};
    case Operation::compress_rows:
      return {by([on] { compress_rows(on.exec, on.csr.rows, on.row_indices, on.offsets); })};
    case Operation::coo_to_csr:
      return {by([on] {
        coo_to_csr<Real>(on.exec, {on.csr.rows, on.csr.columns, on.row_indices, on.other_indices},
                         on.other_values, on.offsets, on.indices, on.values);
      })};
    case Operation::sort_rows:
      return {by([on] {
        sort_csr<Real>(on.exec, {on.csr.rows, on.csr.columns, on.offsets, on.indices}, on.values);
      })};
    case Operation::transpose:
      return {by([on] {
        csr_to_csc<Real>(on.exec, on.csr, on.values, on.other_offsets, on.other_indices,
                         on.other_values);
      })};
  }
  return {};
}

class Ours final : public Library {
  LibrariesUnderTest all_tested(const Task& task) override {
    return task.is_float ? libraries_in<float>(task) : libraries_in<double>(task);
  }
};

}  // namespace

std::unique_ptr<Library> open_ours() {
  return std::make_unique<Ours>();
}

}  // namespace polychrome::bench
