// What a plan needs to know of a system's entries.
#pragma once

#include <functional>

#include <polychrome/precond/amg/suitability.hpp>
#include <polychrome/precond/block/multipliers.hpp>
#include <polychrome/precond/block/nodes.hpp>
#include <polychrome/solver/host_factors.hpp>
#include <polychrome/solver/null_space.hpp>
#include <polychrome/solver/system.hpp>

namespace polychrome {

inline constexpr GlobalIndex most_rows_a_multiplier = 100;

/// Collective. With more multipliers than other unknowns, the Schur complement would be singular.
template <class Scalar>
bool is_saddle_point(const Matrix<Scalar>& matrix, const RowSurvey<Scalar>& survey) {
  const auto fields = find_multipliers(matrix, survey);
  if (!fields) return false;
  const GlobalIndex multipliers = count_multipliers(matrix.exec(), matrix.comm(), *fields);
  const GlobalIndex rows = matrix.partition().global_rows();
  return most_rows_a_multiplier * multipliers >= rows && 2 * multipliers <= rows &&
         takes_gradient(matrix, *fields);
}

/// Collective. `traits` has what the diagonal shows.
template <class Scalar>
std::optional<Preconditioning> multilevel_for(const Matrix<Scalar>& matrix,
                                              const RowSurvey<Scalar>& survey,
                                              const Options& options, const SystemTraits& traits) {
  const Pattern& pattern = *matrix.pattern();
  const RowSample sample(matrix);
  if (!amg::is_like_mesh(pattern, sample)) return std::nullopt;
  const auto suited = traits.has_one_sign_on_diagonal
                          ? amg::suited_multigrid(pattern, sample, traits.may_be_definite)
                          : amg::Suited::neither;
  if (suited == amg::Suited::aggregation) return Preconditioning::amg;
  if (traits.may_be_definite) return std::nullopt;
  const auto has_coupled_cells = [&] {
    const Nodes cells = find_nodes(pattern, options.block_size);
    const int elliptic = cells.size > 1 ? find_elliptic_fields(pattern, sample, cells).count : 0;
    return elliptic > 0 && elliptic < cells.size;
  };
  // A cell's equations have diagonals of either sign, but seldom none.
  const bool is_constrained =
      most_rows_a_multiplier * survey.counts[zero_diagonal] >= matrix.partition().global_rows();
  if (!is_constrained && has_coupled_cells()) return Preconditioning::cpr;
  if (is_saddle_point(matrix, survey)) return Preconditioning::schur;
  if (is_constrained && has_coupled_cells()) return Preconditioning::cpr;
  if (suited == amg::Suited::classical) return Preconditioning::classical;
  return std::nullopt;
}

/// Collective. Fills in what the choice of a preconditioner for `matrix` depends on. It spares the
/// tests whose answers `options` make needless.
template <class Scalar>
void weigh_preconditioners(const Matrix<Scalar>& matrix, const RowSurvey<Scalar>& survey,
                           const Options& options, const std::function<bool()>& stays_hermitian,
                           SystemTraits& traits) {
  const auto& counts = survey.counts;
  const GlobalIndex rows = matrix.partition().global_rows();
  double totals[] = {host_size(matrix), fits_host_factors(matrix, options) ? 0.0 : 1.0};
  matrix.comm().reduce(Reduction::sum, totals, 2);
  const auto [whole_size, ranks_too_large] = totals;
  traits.has_full_diagonal = counts[zero_diagonal] == 0;
  traits.has_one_sign_on_diagonal = traits.has_full_diagonal && (counts[negative_diagonal] == 0 ||
                                                                 counts[negative_diagonal] == rows);
  traits.fits_host_factors = ranks_too_large == 0;
  if (!traits.has_separate_matrix) {
    traits.is_factored_whole =
        matrix.comm().size() == 1 || fits_one_rank(whole_size, options.max_factor_entries);
    traits.is_cheap_to_factor = fits_one_rank(whole_size, most_cheap_entries(options));
  }
  const bool picks_preconditioner = options.preconditioner == Preconditioning::automatic;
  if (picks_preconditioner || options.solver == Method::automatic) {
    traits.may_be_definite = traits.has_one_sign_on_diagonal && stays_hermitian();
  }
  if (picks_preconditioner && rows >= amg::least_suited_rows)
    traits.multilevel = multilevel_for(matrix, survey, options, traits);
}

/// Collective. `survey` and `is_hermitian` are of the system's own matrix, if it has one.
template <class Scalar>
SystemTraits traits_of(const System<Scalar>& system, const Options& options,
                       const std::optional<RowSurvey<Scalar>>& survey,
                       const NullSpace<Scalar>& null_space,
                       const std::function<bool()>& is_hermitian) {
  SystemTraits traits;
  if (const auto& separate = system.hints.matrix) {
    traits.has_separate_matrix = true;
    // Only the caller can say that a matrix-free operator suits CG.
    const auto are_hermitian = [&] {
      return (system.matrix ? is_hermitian()
                            : options.solver == Method::cg || options.solver == Method::minres) &&
             separate->is_hermitian();
    };
    weigh_preconditioners<Scalar>(*separate, survey_rows(*separate), options, are_hermitian,
                                  traits);
  } else if (system.matrix) {
    weigh_preconditioners<Scalar>(
        *system.matrix, *survey, options,
        [&] { return !system.hints.has_own_restriction() && is_hermitian(); }, traits);
  }
  if (!system.matrix) return traits;

  const auto& counts = survey->counts;
  const GlobalIndex rows = system.partition.global_rows();
  traits.has_entries = true;
  traits.dominant_share =
      rows == 0 ? 1 : static_cast<double>(counts[dominant]) / static_cast<double>(rows);
  traits.is_strictly_dominant = counts[strictly_dominant] == rows;
  traits.is_nearly_floating =
      counts[strictly_dominant] == 0 && counts[dominant] == rows && null_space.right() == nullptr;
  traits.is_range_known = !null_space.may_find_left();
  // CG copes with a little asymmetry. A large AMG solve is so short that the test would show in its
  // time, so there it waits for a failure.
  constexpr double most_asymmetry = 0.01;
  const bool is_large = rows >= amg::least_suited_rows;
  traits.defeats_cg = (options.solver == Method::cg || options.solver == Method::minres) &&
                      !traits.may_be_definite &&
                      !(is_large && options.preconditioner == Preconditioning::amg) &&
                      system.matrix->asymmetry() > most_asymmetry;
  return traits;
}

}  // namespace polychrome
