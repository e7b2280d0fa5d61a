// What a library must offer to have its primitives timed. Plain pointers, to the kernels' memory,
// keep Kokkos out of the peers' files. Indices have 32 bits, and count from 0.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace polychrome::bench {

/// Each names the members of a Task that it reads, and those that it writes.
enum class Operation {
  /// `sparse`, in place.
  ilu0,
  /// `x` to `y`, with the L or the U whose entries `sparse` holds.
  solve_lower,
  solve_upper,
  /// `dense` to `sparse`, and back.
  dense_to_sparse,
  sparse_to_dense,
  /// `sparse` to `other`, and back.
  csr_to_bsr,
  bsr_to_csr,
  /// `other` times `x` to `y`.
  bsr_multiply,
  /// The indices and values of `sparse`, a single row, to `dense`; and back to its values.
  scatter,
  gather,
  /// `row_indices`, which ascend, to the offsets of `sparse`.
  compress_rows,
  /// `row_indices`, with the indices and values of `other`, to `sparse`.
  coo_to_csr,
  /// `sparse`, in place.
  sort_rows,
  /// `sparse` to `other`.
  transpose
};

/// CSR. For BSR all three counts are of blocks, and CSC is given as the CSR of the transpose.
struct Compressed {
  int rows = 0;
  int columns = 0;
  int entries = 0;
  int* offsets = nullptr;
  int* indices = nullptr;
  void* values = nullptr;
};

/// The outputs have room for the right answer, but a library must count as if it had none.
struct Task {
  Operation operation = Operation::ilu0;
  bool is_float = false;
  Compressed sparse = {};
  Compressed other = {};
  const int* row_indices = nullptr;
  void* dense = nullptr;
  const void* x = nullptr;
  void* y = nullptr;
  /// Of the dense matrix, or of each block.
  bool is_row_major = true;
  /// Whether `sparse` is CSC.
  bool is_by_columns = false;
  bool has_sorted_rows = true;
  int block_size = 1;

  int value_bytes() const { return is_float ? 4 : 8; }
  std::int64_t block_values() const {
    return std::int64_t{other.entries} * block_size * block_size;
  }
  int dense_rows() const { return is_by_columns ? sparse.columns : sparse.rows; }
  int dense_columns() const { return is_by_columns ? sparse.rows : sparse.columns; }
  int leading_dimension() const { return is_row_major ? dense_columns() : dense_rows(); }
};

/// A library that has its buffers. Its functions own them.
struct Prepared {
  /// Queues the work.
  std::function<void()> run;
  /// For ILU0 and the solves. It is called once, before any run().
  std::function<void()> analyse = {};
  /// Untimed: copies an answer that the library keeps in its own arrays to the task's.
  std::function<void()> deliver = {};
  /// Untimed, before each run(): renews the library's copies of inputs that it changes in place.
  std::function<void()> restore = {};
};

struct LibraryUnderTest {
  std::string name;
  /// Untimed.
  std::function<Prepared()> prepare;
};

/// One that needs nothing prepared.
inline LibraryUnderTest always(const char* name, const std::function<void()>& run) {
  return {name, [run] { return Prepared{run}; }};
}

using LibrariesUnderTest = std::vector<LibraryUnderTest>;

/// Holds a library's handles. It and the task outlive the libraries.
class Library {
 public:
  virtual ~Library() = default;
  /// None if the library lacks the operation.
  virtual LibrariesUnderTest all_tested(const Task& task) = 0;
};

std::unique_ptr<Library> open_ours();
std::unique_ptr<Library> open_ours_in_c();
/// Null in a build without it.
std::unique_ptr<Library> open_cusparse(void* stream);
std::unique_ptr<Library> open_kokkos_kernels();

}  // namespace polychrome::bench
