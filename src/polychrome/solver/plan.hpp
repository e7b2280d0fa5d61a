// Which methods a Solver tries, and in what order.
#pragma once

#include <vector>

#include <polychrome/solver/options.hpp>

namespace polychrome {

struct Stage {
  Method method;
  Preconditioning preconditioner;
  /// A stage that converges no faster than the one before it is no cure for slowness.
  bool cures_slowness = true;
  /// For ilut: with much less dropping and more fill than the options ask for.
  bool is_stronger = false;

  bool has_preconditioner_of(const Stage& other) const {
    return preconditioner == other.preconditioner && is_stronger == other.is_stronger;
  }
  bool operator==(const Stage& other) const {
    return method == other.method && has_preconditioner_of(other);
  }
};

/// What the choice depends on. The same on every rank.
struct SystemTraits {
  bool has_entries = false;
  bool has_full_diagonal = false;
  bool has_one_sign_on_diagonal = false;
  /// Hermitian, with one sign on the diagonal. Any levels of multigrid keep that.
  bool may_be_definite = false;
  /// Small enough for ilut on every rank.
  bool fits_host_factors = false;
  bool suits_amg = false;
};

/// Never empty. What `options` names is in every stage.
std::vector<Stage> plan_for(const Options& options, const SystemTraits& traits);

/// Whether the preconditioner needs the matrix split into triangles.
bool sweeps_rows(Preconditioning preconditioner);
bool runs_on_host(Preconditioning preconditioner);

}  // namespace polychrome
