// What a library must offer to be compared. Plain pointers keep Kokkos out of the peers' files.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <polychrome/solver/options.hpp>

namespace polychrome::bench {

/// Compressed rows, or the slices of a sliced-ELL matrix, in the kernels' memory.
struct SparseArrays {
  int entries = 0;
  const int* offsets = nullptr;
  const int* columns = nullptr;
  const double* values = nullptr;
  std::shared_ptr<void> owner = {};
};

/// The global number and the length of each of this rank's rows, in the kernels' memory.
struct RowList {
  const int* numbers = nullptr;
  int* lengths = nullptr;
  std::shared_ptr<void> owner = {};
};

/// This rank's rows, with global columns that ascend, and its part of two vectors.
struct Problem {
  int rows = 0;
  int global_rows = 0;
  int first_row = 0;
  int longest_row = 0;
  /// The consecutive unknowns that make up a node. A node may lie across two ranks.
  int block_size = 1;
  bool is_symmetric = false;
  bool has_symmetric_pattern = false;
  SparseArrays csr;
  /// The x of a product, or the b of a sweep or a solve.
  const double* input = nullptr;
  /// The answer. A sweep finds its guess here, and a solve finds zeros.
  double* output = nullptr;
  /// Slices of the given height, each stored by columns and padded with column -1.
  std::function<SparseArrays(int height)> make_slices;
  std::function<RowList()> list_rows;
};

struct SolveTask {
  Method method = Method::cg;
  Preconditioning preconditioner = Preconditioning::ilu0;
  double tolerance = 0;
  int restart = 30;
  int max_iterations = 0;
  /// For the iterations of a library that watches the clock.
  double max_seconds = 0;
};

struct Progress {
  int iterations = 0;
  bool was_cut_short = false;
};

/// A library that is set up. Its functions own its memory.
struct Prepared {
  /// Queues the work from Problem::input to Problem::output.
  std::function<Progress()> run;
  /// For a sweep: what is left of run() when the caller works in the library's own order.
  std::function<void()> run_bare = {};
  /// The memory held, where that is known.
  std::size_t bytes = 0;
};

struct LibraryUnderTest {
  std::string name;
  /// Only a solver reads the task.
  std::function<Prepared(const SolveTask&)> set_up;
  bool watches_clock = false;
  /// For a solver: runs once the right-hand side is in place, and is not timed.
  std::function<void()> hand_over = [] {};
};

using LibrariesUnderTest = std::vector<LibraryUnderTest>;

/// Holds a library's handles. It and the problem outlive the libraries.
class Library {
 public:
  virtual ~Library() = default;
  virtual LibrariesUnderTest products(const Problem& /*problem*/) { return {}; }
  virtual LibrariesUnderTest sweeps(const Problem& /*problem*/) { return {}; }
  virtual LibrariesUnderTest solvers(const Problem& /*problem*/, Preconditioning /*kind*/) {
    return {};
  }
};

/// Each is null in a build without that library. The first three work on one rank only.
std::unique_ptr<Library> open_amgcl();
std::unique_ptr<Library> open_cusparse(void* stream);
std::unique_ptr<Library> open_kokkos_kernels();
std::unique_ptr<Library> open_hypre();
std::unique_ptr<Library> open_petsc();

/// The problem in a library's own `Form`. An application of that library would assemble it so from
/// the start, so the conversion is not timed. All the libraries made here share one copy.
template <class Form>
class HandedOver {
 public:
  explicit HandedOver(const Problem& problem) : problem_(problem) {}

  /// `set_up` takes the form and the task.
  template <class SetUp>
  LibraryUnderTest tested(const char* name, const SetUp& set_up, bool watches_clock = false) const {
    return {name, [form = form_, set_up](const SolveTask& task) { return set_up(**form, task); },
            watches_clock,
            [form = form_, &problem = problem_] {
              if (!*form) form->emplace(problem);
            }};
  }

 private:
  const Problem& problem_;
  std::shared_ptr<std::optional<Form>> form_ = std::make_shared<std::optional<Form>>();
};

/// The `run` of work that does not iterate.
template <class Work>
std::function<Progress()> single_step(const Work& work) {
  return [work] {
    work();
    return Progress{};
  };
}

}  // namespace polychrome::bench
