// What the handles stand for, with the scalar type and Kokkos out of sight, so that the entry
// points are compiled once. The arguments here have been checked.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <polychrome/capi/handles.hpp>
#include <polychrome/krylov/result.hpp>
#include <polychrome/solver/options.hpp>

namespace polychrome::capi {

/// Starts MPI unless it runs. Does nothing in a build without MPI.
void start_mpi();
/// Releases every handle, and finalises what the library started.
void finalise();
/// False only where the GPU's runtime knows better. It is not asked again about a page that passed
/// on this thread a moment ago.
bool is_in_memory(const void* data, polychrome_memory memory);

class Context : public Object {
 public:
  using Handle = polychrome_context;
  static constexpr const char* kind = "context";

  /// Collective. Starts Kokkos unless it runs. `standing` is that of the current GPU.
  Context(const Communicator& comm, void* stream, CurrentGpu standing);

  /// Throws if MPI has ended under it, or if this thread may not use MPI or Kokkos.
  const Communicator& comm() const;
  int rank() const { return comm_.rank(); }
  int ranks() const { return comm_.size(); }
  const std::string& device() const { return device_; }
  void synchronize() const;
  /// Refuses if a primitive on the stream has met bad data, after waiting for any yet to report.
  void check_queued() const;

  /// Device memory that lasts until it is freed, or this ends. Null for no bytes.
  void* allocate(std::size_t bytes);
  void free(const void* data);
  void copy(const polychrome_array& from, const polychrome_array& to) const;

  /// Holds the execution space instance, and that memory.
  struct Queue;
  /// Throws if this thread may not use Kokkos.
  const Queue& queue() const;
  /// Gives the rest of the call that is under way a CallScope on the stream, as those two do.
  void enter() const;

 private:
  Communicator comm_;
  std::shared_ptr<Queue> queue_;
  std::string device_;
};
using SharedContext = std::shared_ptr<const Context>;

struct OptionSet : Object {
  using Handle = polychrome_options;
  static constexpr const char* kind = "options";
  bool needs_kokkos() const override { return false; }

  Options options;
  /// What the caller last asked for.
  std::string text;
};

struct Callback {
  polychrome_memory memory;
  polychrome_apply_callback apply;
  void* user_data;
};

/// A matrix, or a solver of one.
struct MatrixUser : Object {
  /// Allocates what the next operation on these vectors needs. Does not communicate.
  virtual void reserve(const polychrome_array& input, const polychrome_array& output) = 0;
  /// Collective.
  virtual void update_values(const polychrome_array& values) = 0;

  SharedContext context;
  polychrome_matrix_info info{};
  bool has_entries = true;
};

/// Null or near-null vectors, one after another.
struct Modes {
  int count;
  polychrome_array values;
};

/// What a polychrome_result points into.
struct KeptResult {
  Result result;
  std::string description = {};
  std::vector<polychrome_attempt> abandoned = {};
  std::vector<polychrome_level_summary> levels = {};
};

struct AnySolver : MatrixUser {
  using Handle = polychrome_solver;
  static constexpr const char* kind = "solver";

  /// Collective.
  virtual std::vector<Result> solve(int columns, const polychrome_array& b,
                                    const polychrome_array& x) = 0;
  /// Collective.
  virtual void set_null_space(const Modes& right, const Modes& left) = 0;
  /// These five are collective too.
  virtual void update_operator_values(const polychrome_array& values) = 0;
  virtual void update_preconditioner_values(const polychrome_array& values) = 0;
  virtual void set_option(const char* name, const char* value) = 0;
  virtual void precondition(const polychrome_array& r, const polychrome_array& z) = 0;
  virtual void write_system(const polychrome_array& b, const char* matrix_path,
                            const char* rhs_path) = 0;
  virtual std::string method_tree() const = 0;
  virtual void on_progress(ProgressObserver observer) = 0;
  virtual void on_fallback(std::function<void(const Attempt&)> observer) = 0;
  virtual std::pair<std::string, std::string> method_names() const = 0;

  /// Of the preconditioner's matrix, if that is a separate one.
  std::optional<std::int64_t> separate_entries;

  /// What the caller's pointers lead to.
  std::string tree;
  std::vector<KeptResult> results;
  std::pair<std::string, std::string> names;
};

struct AnyMatrix;

/// Matrices of the solver's own type and context. The last two may be null.
struct Level {
  std::shared_ptr<const AnyMatrix> prolongation;
  std::shared_ptr<const AnyMatrix> restriction;
  std::shared_ptr<const AnyMatrix> matrix;
};

/// The nodes of an elastic body.
struct Body {
  int dimensions;
  polychrome_array coordinates;
};

/// Either may be absent.
struct Fields {
  std::optional<polychrome_array> of_rows;
  std::shared_ptr<const AnyMatrix> schur_complement;
};

struct Edges {
  std::shared_ptr<const AnyMatrix> gradient;
  Body nodes;
};

/// Has at most one of the optional parts.
struct SolverPlan {
  Options options;
  std::optional<Callback> preconditioner;
  std::optional<std::vector<Level>> levels;
  std::optional<Modes> modes;
  std::optional<Body> body;
  std::shared_ptr<const AnyMatrix> preconditioner_matrix;
  std::optional<Fields> fields;
  std::optional<Edges> edges;
};

struct AnyMatrix : MatrixUser {
  using Handle = polychrome_matrix;
  static constexpr const char* kind = "matrix";

  /// Collective.
  virtual void multiply(const void* alpha, const polychrome_array& x, const void* beta,
                        const polychrome_array& y) = 0;
  /// Collective.
  virtual std::shared_ptr<AnySolver> make_solver(const SolverPlan& plan) const = 0;
};

struct AnyAssembler : Object {
  using Handle = polychrome_assembler;
  static constexpr const char* kind = "assembler";

  /// Allocates what the next operation on these arrays needs. Does not communicate.
  virtual void reserve(const polychrome_array& values, const polychrome_array& sums) = 0;
  /// These are collective. The second is for a vector, and the third for a matrix.
  virtual void assemble(const polychrome_array& values, const polychrome_array& sums) = 0;
  virtual void gather(const polychrome_array& x, const polychrome_array& values) = 0;
  virtual std::shared_ptr<AnyMatrix> make_matrix(const polychrome_array& sums) const = 0;

  SharedContext context;
  polychrome_type type{};
  bool is_for_matrix = false;
  std::int64_t contributions = 0;
  std::int64_t size = 0;
};

struct AssemblyIndices {
  std::int64_t rows;
  int base;
  polychrome_array row_indices;
  /// For a matrix.
  std::optional<polychrome_array> column_indices;
};

enum class Format { csr, coo };

struct MatrixArrays {
  Format format;
  std::int64_t rows;
  std::int64_t columns;
  int base;
  /// Offsets for CSR, and indices for COO.
  polychrome_array row_array;
  polychrome_array column_indices;
  polychrome_array values;
};

/// These are collective.
std::shared_ptr<AnyMatrix> make_matrix(const SharedContext& context, const MatrixArrays& arrays);
std::shared_ptr<AnyMatrix> make_operator(const SharedContext& context, std::int64_t rows,
                                         polychrome_type type, const Callback& callback);
std::shared_ptr<AnyMatrix> read_matrix(const SharedContext& context, const char* path,
                                       polychrome_type type);
std::shared_ptr<AnyAssembler> make_assembler(const SharedContext& context, polychrome_type type,
                                             const AssemblyIndices& indices);

/// Collective. Checks new values for the matrix.
void check_update(const MatrixUser& user, const polychrome_array& values);
/// Collective. The whole of an entry point that updates values.
void check_and_update(MatrixUser& user, const polychrome_array& values);

}  // namespace polychrome::capi
