// ILU0 in place and triangular solves, on the caller's CSR arrays and in the given order of rows.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include <polychrome/primitives/arrays.hpp>

namespace polychrome::primitives {

enum class Triangle { lower, upper };
/// A unit diagonal is all ones, whatever is stored.
enum class Diagonal { stored, unit };

/// Device memory that a call may overwrite until its queued work is done. It carries nothing from
/// one call to the next. A call that is given none borrows its own.
struct Workspace {
  void* data = nullptr;
  std::size_t bytes = 0;
};

/// A pivot of magnitude `threshold` or less becomes `value`.
template <class Scalar>
struct Boost {
  double threshold = 0;
  Scalar value{};
};

/// Whose zero pivot is asked for: the latest factorisation's, or the latest solve's.
enum class PivotOf { ilu0, solve };

/// Which rows of a square pattern must wait for which. It serves any number of factorisations and
/// solves, with any values of any type, and queues them all on `exec`. The pattern's arrays are
/// borrowed, and must not change.
class TriangularAnalysis {
 public:
  /// For factor_ilu0() on values of `scalar_bytes` each.
  static std::size_t workspace_bytes(Offset rows, Offset entries, std::size_t scalar_bytes);

  /// Checks the pattern, and analyses it for ILU0 or for solves with one triangle. Waits for the
  /// device.
  TriangularAnalysis(const Execution& exec, const CsrPattern& pattern);
  TriangularAnalysis(const Execution& exec, const CsrPattern& pattern, Triangle triangle);
  TriangularAnalysis(TriangularAnalysis&&) noexcept;
  TriangularAnalysis& operator=(TriangularAnalysis&&) noexcept;
  ~TriangularAnalysis();

  /// Analyses what solves with this triangle still need now, and not in the first of them.
  void add(Triangle triangle);

  /// Queues the replacement of A by L and U, with L's unit diagonal left out. The columns of each
  /// row must ascend, with no repeats. Rows after a zero pivot are not eliminated with its row.
  template <class Scalar>
  void factor_ilu0(const Array<Scalar>& values, const std::optional<Boost<Scalar>>& boost = {},
                   const Workspace& workspace = {});

  /// Queues x = alpha T^-1 b, where T is that triangle of the matrix. Entries may come in any
  /// order, and repeated ones add up. `b` may be `x`.
  template <class Scalar>
  void solve(Triangle triangle, Diagonal diagonal, const ConstArray<Scalar>& values,
             const ConstArray<Scalar>& b, const Array<Scalar>& x,
             std::remove_const_t<Scalar> alpha = 1);

  /// The first row, counted from the base, whose pivot is not stored or was zero; or -1. Before
  /// any such work, the first whose diagonal is not stored. Waits for the device.
  Offset zero_pivot(PivotOf work = PivotOf::ilu0) const;
  /// Queues the same into one element of device memory.
  void zero_pivot(PivotOf work, const Indices& row) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace polychrome::primitives
