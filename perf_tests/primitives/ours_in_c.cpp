// Polychrome's primitives as libraries, through the C interface.
#include <polychrome/primitives.h>

#include "common/c_calls.hpp"
#include "library_under_test.hpp"

namespace polychrome::bench {
namespace {

/// A task's arrays as the C interface takes them.
struct Operands {
  Operands(polychrome_context owner, const Task& task)
      : context(owner),
        type(task.is_float ? POLYCHROME_FLOAT : POLYCHROME_DOUBLE),
        one(task.is_float ? static_cast<const void*>(&float_one) : &double_one),
        sparse{task.is_by_columns ? POLYCHROME_CSC : POLYCHROME_CSR,
               task.dense_rows(),
               task.dense_columns(),
               0,
               ints(task.sparse.rows + 1, task.sparse.offsets),
               ints(task.sparse.entries, task.sparse.indices),
               values(task.sparse.entries, task.sparse.values)},
        bsr{sparse.rows,
            sparse.columns,
            task.block_size,
            task.is_row_major ? POLYCHROME_ROW_MAJOR : POLYCHROME_COLUMN_MAJOR,
            0,
            ints(task.other.rows + 1, task.other.offsets),
            ints(task.other.entries, task.other.indices),
            values(task.block_values(), task.other.values)},
        csc{POLYCHROME_CSC, sparse.rows, sparse.columns, 0, bsr.offsets, bsr.indices, bsr.values},
        coo{sparse.rows, sparse.columns, 0, ints(task.sparse.entries, task.row_indices),
            bsr.indices, bsr.values},
        dense{sparse.rows, sparse.columns, bsr.order, task.leading_dimension(),
              values(sparse.rows * sparse.columns, task.dense)},
        x(values(sparse.columns, task.x)),
        y(values(sparse.rows, task.y)) {}

  static polychrome_array ints(std::int64_t count, const int* data) {
    return polychrome_device_array(POLYCHROME_INT32, count, data);
  }
  polychrome_array values(std::int64_t count, const void* data) const {
    return polychrome_device_array(type, count, data);
  }

  static constexpr float float_one = 1;
  static constexpr double double_one = 1;
  /// Its bits are a zero of either type.
  static constexpr double zero = 0;

  polychrome_context context;
  polychrome_type type;
  const void* one;
  polychrome_sparse sparse;
  polychrome_bsr bsr;
  polychrome_sparse csc;
  polychrome_coo coo;
  polychrome_dense dense;
  polychrome_array x;
  polychrome_array y;
};

/// It gives no workspace, so the calls borrow their own.
Prepared prepare_triangular(const Operands& on, Operation operation) {
  const bool is_upper = operation == Operation::solve_upper;
  const polychrome_triangle triangle = is_upper ? POLYCHROME_UPPER : POLYCHROME_LOWER;
  const auto diagonal = is_upper ? POLYCHROME_STORED_DIAGONAL : POLYCHROME_UNIT_DIAGONAL;
  const auto analysis = std::make_shared<Owned<polychrome_analysis>>();
  return {[=] {
            check(operation == Operation::ilu0
                      ? polychrome_ilu0_factor(analysis->get(), on.sparse.values, nullptr, nullptr)
                      : polychrome_triangular_solve(analysis->get(), triangle, diagonal, on.one,
                                                    on.sparse.values, on.x, on.y));
          },
          [=] {
            polychrome_analysis made = nullptr;
            check(operation == Operation::ilu0
                      ? polychrome_ilu0_analyse(on.context, &on.sparse, &made)
                      : polychrome_triangular_analyse(on.context, &on.sparse, triangle, &made));
            analysis->reset(made, polychrome_analysis_destroy);
          }};
}

polychrome_status call(const Operands& on, Operation operation) {
  const polychrome_sparse& sparse = on.sparse;
  std::int64_t count = 0;
  switch (operation) {
    case Operation::dense_to_sparse: {
      polychrome_nonzeros nonzeros = nullptr;
      check(polychrome_nonzeros_create(on.context, &on.dense, &sparse, &count, &nonzeros));
      const Owned<polychrome_nonzeros> owned(nonzeros, polychrome_nonzeros_destroy);
      return polychrome_nonzeros_fill(nonzeros, &on.dense, sparse.indices, sparse.values);
    }
    case Operation::sparse_to_dense:
      return polychrome_sparse_to_dense(on.context, &sparse, &on.dense);
    case Operation::csr_to_bsr:
      check(polychrome_csr_count_blocks(on.context, &sparse, &on.bsr, &count));
      return polychrome_csr_to_bsr(on.context, &sparse, &on.bsr);
    case Operation::bsr_to_csr:
      return polychrome_bsr_to_csr(on.context, &on.bsr, &sparse);
    case Operation::bsr_multiply:
      return polychrome_bsr_multiply(on.context, &on.bsr, on.one, on.x, &Operands::zero, on.y);
    case Operation::scatter:
      return polychrome_scatter(on.context, 0, sparse.indices, sparse.values, on.dense.values);
    case Operation::gather:
      return polychrome_gather(on.context, 0, sparse.indices, sparse.values, on.dense.values);
    case Operation::compress_rows:
      return polychrome_compress_rows(on.context, sparse.rows, 0, on.coo.row_indices,
                                      sparse.offsets);
    case Operation::coo_to_csr:
      return polychrome_coo_to_sparse(on.context, &on.coo, &sparse);
    case Operation::sort_rows:
      return polychrome_sparse_sort(on.context, &sparse);
    case Operation::transpose:
      return polychrome_sparse_convert(on.context, &sparse, &on.csc);
    default:
      throw Error("the operation needs an analysis");
  }
}

class OursInC final : public Library {
 public:
  LibrariesUnderTest all_tested(const Task& task) override {
    const Operands on(context_.get(), task);
    const Operation operation = task.operation;
    if (operation == Operation::ilu0 || operation == Operation::solve_lower ||
        operation == Operation::solve_upper) {
      return {{"ours-c", [=] { return prepare_triangular(on, operation); }}};
    }
    LibrariesUnderTest all{always("ours-c", [=] { check(call(on, operation)); })};
    if (operation == Operation::dense_to_sparse) {
      all.push_back(always("one-pass-c", [on] {
        std::int64_t count = 0;
        check(polychrome_dense_to_sparse(on.context, &on.dense, &on.sparse,
                                         polychrome_host_array(POLYCHROME_INT64, 1, &count)));
      }));
    }
    return all;
  }

 private:
  Owned<polychrome_context> context_ = world_context();
};

}  // namespace

std::unique_ptr<Library> open_ours_in_c() {
  return std::make_unique<OursInC>();
}

}  // namespace polychrome::bench
