// The work of a solve that depends on the scalar type, as those that steer it see it.
#pragma once

#include <optional>
#include <vector>

#include <polychrome/krylov/result.hpp>
#include <polychrome/solver/plan.hpp>

namespace polychrome {

/// Of the caller's b and x, with D as the row equilibration. Zeros if there are no entries to read.
struct Magnitudes {
  /// About the relative residuals that rounding alone gives: epsilon |A| |x| over b, plain and in
  /// D.
  double rounding = 0;
  double scaled_rounding = 0;
  /// |D b| / |x|.
  double rhs_over_x = 0;
};

/// Every call is collective.
class StageRunner {
 public:
  virtual ~StageRunner() = default;

  virtual SystemTraits examine() = 0;
  virtual void set_up(const Stage& stage) = 0;
  /// Brings what was set up in line with the matrix's new values.
  virtual void update_operator() = 0;
  virtual void update_preconditioner(Update update) = 0;
  virtual std::vector<LevelSummary> levels() const = 0;

  struct Outcome {
    Result result;
    /// The relative residual of the guess, over that of the iterate.
    double gain = 0;
  };
  /// The most columns that run() takes, with the stage that is set up.
  virtual int columns_in_step() const = 0;
  /// For each of `columns`: iterates from the caller's x, and replaces it unless the iterate is
  /// worse.
  virtual std::vector<Outcome> run(const std::vector<int>& columns,
                                   const std::vector<Stopping>& stoppings) = 0;
  /// The column that the calls below are about.
  virtual void select(int column) = 0;

  /// Solves D A y = u for a random u, and returns |y| / |u| unless it stops short.
  virtual std::optional<double> probe(const Stopping& stopping) = 0;
  /// Iterative refinement of the caller's x, with residuals in twice the precision.
  virtual void refine() = 0;
  virtual Magnitudes magnitudes() const = 0;
  /// Whether rows have entries under `share` of their largest, which may be all that holds them.
  virtual bool has_weak_links(double share) const = 0;

  /// After a failure: finds the range of a singular matrix, where that was put off. Returns whether
  /// part of b lies outside it, which later runs then leave out.
  virtual bool finds_b_out_of_range() = 0;
  /// False only if the entries are known, and say so.
  virtual bool may_be_hermitian() const = 0;
};

}  // namespace polychrome
