// What a plan needs to know of a system's entries.
#pragma once

#include <functional>

#include <polychrome/precond/amg/suitability.hpp>
#include <polychrome/solver/host_factors.hpp>
#include <polychrome/solver/null_space.hpp>
#include <polychrome/solver/system.hpp>

namespace polychrome {

/// Collective. It spares the tests whose answers `options` make needless.
template <class Scalar>
SystemTraits traits_of(const System<Scalar>& system, const Options& options,
                       const RowSurvey<Scalar>& survey, const NullSpace<Scalar>& null_space,
                       const std::function<bool()>& is_hermitian) {
  const Matrix<Scalar>& matrix = *system.matrix;
  const auto& counts = survey.counts;
  const GlobalIndex rows = system.partition.global_rows();
  double totals[] = {host_size(matrix), fits_host_factors(matrix, options) ? 0.0 : 1.0};
  matrix.comm().reduce(Reduction::sum, totals, 2);
  const auto [whole_size, ranks_too_large] = totals;

  SystemTraits traits;
  traits.has_entries = true;
  traits.has_full_diagonal = counts[zero_diagonal] == 0;
  traits.has_one_sign_on_diagonal = traits.has_full_diagonal && (counts[negative_diagonal] == 0 ||
                                                                 counts[negative_diagonal] == rows);
  traits.fits_host_factors = ranks_too_large == 0;
  traits.is_factored_whole =
      matrix.comm().size() == 1 || fits_one_rank(whole_size, options.max_factor_entries);
  traits.is_cheap_to_factor = fits_one_rank(whole_size, most_cheap_entries(options));
  traits.dominant_share =
      rows == 0 ? 1 : static_cast<double>(counts[dominant]) / static_cast<double>(rows);
  traits.is_strictly_dominant = counts[strictly_dominant] == rows;
  traits.is_nearly_floating =
      counts[strictly_dominant] == 0 && counts[dominant] == rows && null_space.right() == nullptr;
  traits.is_range_known = !null_space.may_find_left();

  const bool picks_preconditioner = options.preconditioner == Preconditioning::automatic;
  if (picks_preconditioner || options.solver == Method::automatic) {
    traits.may_be_definite =
        traits.has_one_sign_on_diagonal && !system.has_own_restriction() && is_hermitian();
  }
  const bool is_large = rows >= amg::least_suited_rows;
  traits.suits_amg =
      picks_preconditioner && traits.has_one_sign_on_diagonal && is_large &&
      amg::suits(*matrix.pattern(), ValueReader(matrix.own().values),
                 ValueReader(matrix.external().entries.values), traits.may_be_definite);
  // CG copes with a little asymmetry. A large AMG solve is so short that the test would show in its
  // time, so there it waits for a failure.
  constexpr double most_asymmetry = 0.01;
  traits.defeats_cg = options.solver == Method::cg && !traits.may_be_definite &&
                      !(is_large && options.preconditioner == Preconditioning::amg) &&
                      matrix.asymmetry() > most_asymmetry;
  return traits;
}

}  // namespace polychrome
