// Which methods a Solver tries, and in what order.
#pragma once

#include <optional>
#include <vector>

#include <polychrome/solver/methods.hpp>

namespace polychrome {

struct Stage {
  Method method;
  Preconditioning preconditioner;
  /// A stage that converges no faster than the one before it is no cure for slowness.
  bool cures_slowness = true;
  /// For ilut: with much less dropping and more fill than the options ask for. For schur: with a
  /// coarsening that keeps the velocity's components apart even where they are not known.
  bool is_stronger = false;
  /// Can always be set up, but is worth a run only if no other stage could be.
  bool is_stopgap = false;
  /// For direct: within a small share of max_factor_entries, since x is nearly good enough.
  bool must_be_cheap = false;
  /// For a preconditioner with no method of its own: that outside needs it to be definite.
  bool is_definite = false;

  bool needs_definite() const { return is_definite || method == Method::minres; }
  /// The options that its preconditioner is made with.
  Options applied_to(Options options) const {
    if (options.schur_form == SchurForm::automatic)
      options.schur_form = needs_definite() ? SchurForm::diagonal : SchurForm::triangular;
    if (!is_stronger) return options;
    if (preconditioner == Preconditioning::schur) {
      options.nested.insert(
          {{"field0.preconditioner", "classical"}, {"field0.strength_threshold", "0.35"}});
      return options;
    }
    options.drop_tolerance /= 1e4;
    options.fill *= 5;
    return options;
  }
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
  /// The method with coarse levels that suits its structure, if one does.
  std::optional<Preconditioning> multilevel = std::nullopt;
  /// direct factors the matrix itself, and not each rank's diagonal block.
  bool is_factored_whole = false;
  /// Small enough to factor for accuracy alone.
  bool is_cheap_to_factor = false;
  /// CG or MINRES is named, and the matrix is far from Hermitian.
  bool defeats_cg = false;
  /// The share of the rows that are diagonally dominant.
  double dominant_share = 0;
  bool is_strictly_dominant = false;
  /// No row is strictly dominant, and yet no null vector is known.
  bool is_nearly_floating = false;
  /// False if the matrix has null vectors whose left ones are not known.
  bool is_range_known = true;
  /// The preconditioner is made from another matrix, which the diagonal and the sizes are then of.
  bool has_separate_matrix = false;
};

/// Never empty. What `options` names is in every stage.
std::vector<Stage> plan_for(const Options& options, const SystemTraits& traits);

}  // namespace polychrome
