// Picks a Krylov method and a preconditioner, sets them up once, and solves in the caller's order.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

#include <polychrome/krylov/result.hpp>
#include <polychrome/linalg/matrix.hpp>
#include <polychrome/precond/coarse_level.hpp>
#include <polychrome/precond/near_nullspace.hpp>
#include <polychrome/precond/structure.hpp>
#include <polychrome/solver/failures.hpp>
#include <polychrome/solver/options.hpp>

namespace polychrome {

/// The caller's own y = A x or y = M x, on this rank's rows in the caller's order. Every rank calls
/// it together. It queues its work on the solver's execution space instance, or waits for it.
template <class Scalar>
struct LinearMapOf {
  using Type = std::function<void(const ConstArray<Scalar>& x, const Array<Scalar>& y)>;
};
template <class Scalar>
using LinearMap = typename LinearMapOf<Scalar>::Type;

/// A square operator that stores no entries.
template <class Scalar>
struct MatrixFree {
  Communicator comm;
  /// This rank's.
  Index rows = 0;
  LinearMap<Scalar> apply;
  Execution exec = {};
};

/// Element (i, j) of a rank-2 View is data[i * row_stride + j * column_stride].
template <class T>
struct Columns {
  template <class View>
  explicit Columns(const View& view)
      : data(view.data()),
        rows(static_cast<Offset>(view.extent(0))),
        count(static_cast<Offset>(view.extent(1))),
        row_stride(static_cast<Offset>(view.stride(0))),
        column_stride(static_cast<Offset>(view.stride(1))) {
    static_assert(Kokkos::SpaceAccessibility<Execution, typename View::memory_space>::accessible,
                  "The View must be in the device's memory");
  }

  T* data;
  Offset rows;
  Offset count;
  Offset row_stride;
  Offset column_stride;
};

/// Every call but the observers' and the names' is collective, and throws a CollectiveError for bad
/// input. What POLYCHROME_OPTIONS names overrides a constructor's options.
template <class Scalar>
class Solver {
 public:
  explicit Solver(const Matrix<Scalar>& matrix, const Options& options = {});
  Solver(const Matrix<Scalar>& matrix, const Options& options, LinearMap<Scalar> preconditioner);
  /// Multigrid over `levels`, from the finest but one to the coarsest.
  Solver(const Matrix<Scalar>& matrix, const Options& options,
         const std::vector<CoarseLevel<Scalar>>& levels);
  /// Algebraic multigrid that keeps the vectors of `nullspace` on every level.
  Solver(const Matrix<Scalar>& matrix, const Options& options,
         const NearNullspace<Scalar>& nullspace);
  /// `schur`, with what is known of the fields and the Schur complement.
  Solver(const Matrix<Scalar>& matrix, const Options& options,
         const SaddlePoint<Scalar>& saddle_point);
  /// `ams`.
  Solver(const Matrix<Scalar>& matrix, const Options& options, const EdgeElements<Scalar>& mesh);
  explicit Solver(const MatrixFree<Scalar>& matrix, const Options& options = {},
                  LinearMap<Scalar> preconditioner = {});
  /// With the preconditioner made from another matrix of the same rows: a simpler or an older one.
  Solver(const Matrix<Scalar>& matrix, const Matrix<Scalar>& preconditioner_matrix,
         const Options& options = {});
  Solver(const MatrixFree<Scalar>& matrix, const Matrix<Scalar>& preconditioner_matrix,
         const Options& options = {});
  Solver(Solver&&) noexcept;
  Solver& operator=(Solver&&) noexcept;
  ~Solver();

  /// Improves the guess x until the true residual meets the tolerance, with the rows as given and
  /// equilibrated, or says why it stopped. Under the default tolerance it goes on while the
  /// estimated error is large. Throws if shared values have changed since the last update.
  Result solve(const ConstArray<Scalar>& b, const Array<Scalar>& x);
  /// The same for each column of two rank-2 Views. With LayoutLeft they need no copy.
  template <class B, class X>
    requires(B::rank == 2 && X::rank == 2)
  std::vector<Result> solve(const B& b, const X& x) {
    return solve_columns(Columns<const Scalar>(b), Columns<Scalar>(x));
  }

  /// New values on the same pattern, in the order that the matrix was given in. The solver may
  /// read them until the next update. If they are refused, it keeps the old ones. If a named
  /// preconditioner cannot be made from them, solve() throws the same error until the next update.
  /// A preconditioner that has a separate matrix is always kept.
  void update_values(const ConstArray<Scalar>& values, Update update = Update::all);
  /// The same for that separate matrix.
  void update_preconditioner_values(const ConstArray<Scalar>& values);

  /// Changes `tolerance`, `absolute_tolerance` or `max_iterations`, with no new set-up.
  void set_option(std::string_view name, std::string_view value);
  void set_option(std::string_view name, double value);

  /// Writes z = M r with the preconditioner that the next solve starts with. z may be r.
  void precondition(const ConstArray<Scalar>& r, const Array<Scalar>& z);

  /// Rank 0 writes the present matrix and b to files for `polychrome solve`.
  void write_system(const ConstArray<Scalar>& b, const std::filesystem::path& matrix_path,
                    const std::filesystem::path& rhs_path) const;

  /// Declares vectors with A v = 0, beside the constant ones that the solver finds. They are
  /// copied, and replace any earlier ones. `left_vectors` have A^H w = 0. If there are none, they
  /// are the same for a Hermitian or matrix-free A, and are otherwise solved for when they are
  /// needed.
  void set_null_space(const std::vector<ConstArray<Scalar>>& vectors,
                      const std::vector<ConstArray<Scalar>>& left_vectors = {});

  /// Calls `observer` for each iteration, some time after it.
  void on_progress(ProgressObserver observer);
  /// Calls `observer` with each method that is given up, and why, before the next is set up.
  /// Those that the constructor gave up are passed at once.
  void on_fallback(std::function<void(const Attempt&)> observer);

  /// The names of the method and the preconditioner that the next solve starts with.
  std::string method_name() const;
  std::string preconditioner_name() const;
  /// A line for each of those, and for each method inside, with the options that it reads.
  std::string method_tree() const;

 private:
  std::vector<Result> solve_columns(const Columns<const Scalar>& b, const Columns<Scalar>& x);

  class State;
  std::unique_ptr<State> state_;
};

}  // namespace polychrome
