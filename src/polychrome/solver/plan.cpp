#include <algorithm>

#include <polychrome/solver/plan.hpp>

namespace polychrome {
namespace {

using Plan = std::vector<Stage>;

Stage after_breakdown(Method method, Preconditioning preconditioner) {
  return {method, preconditioner, false};
}

Plan methods_for(Preconditioning preconditioner, const SystemTraits& traits,
                 const Options& options = {}) {
  if (wants_gmres(preconditioner, options)) return {{Method::gmres, preconditioner}};
  if (traits.may_be_definite && !info_of(preconditioner).has(Trait::is_unsymmetric) &&
      !info_of(preconditioner).has(Trait::needs_saddle_point)) {
    return {{Method::cg, preconditioner}, after_breakdown(Method::gmres, preconditioner)};
  }
  // Its cycle is dear, and few enough for GMRES to need no restart.
  if (preconditioner == Preconditioning::classical) return {{Method::gmres, preconditioner}};
  return {{Method::bicgstab, preconditioner}, {Method::gmres, preconditioner}};
}

/// CG and MINRES need a definite preconditioner. The method is a placeholder.
Plan definite_preconditioners(const SystemTraits& traits) {
  if (!traits.has_one_sign_on_diagonal) return {{Method::cg, Preconditioning::none}};
  if (!traits.may_be_definite) return {{Method::cg, Preconditioning::jacobi}};
  Plan plan{{Method::cg, Preconditioning::ic0}};
  if (traits.fits_host_factors) plan.push_back({Method::cg, Preconditioning::direct});
  return plan;
}

Plan fastest_to_sturdiest(const SystemTraits& traits) {
  Plan plan;
  if (traits.may_be_definite) {
    plan = {{Method::cg, Preconditioning::ic0},
            after_breakdown(Method::gmres, Preconditioning::ilu0)};
  } else if (traits.has_full_diagonal) {
    plan = {{Method::bicgstab, Preconditioning::ilu0},
            after_breakdown(Method::gmres, Preconditioning::ilu0)};
  }
  Stage stronger{Method::gmres, Preconditioning::ilut};
  stronger.is_stronger = true;
  Stage stopgap = after_breakdown(Method::gmres, Preconditioning::none);
  stopgap.is_stopgap = true;
  const Plan rest =
      traits.fits_host_factors
          ? Plan{{Method::gmres, Preconditioning::ilut},
                 {Method::gmres, Preconditioning::direct},
                 stronger,
                 stopgap}
          : methods_for(traits.has_full_diagonal ? Preconditioning::jacobi : Preconditioning::none,
                        {});
  plan.insert(plan.end(), rest.begin(), rest.end());
  // Jacobi stands in where an incomplete factorisation breaks down, but is slower than one.
  for (Stage& stage : plan) {
    if (stage.preconditioner == Preconditioning::jacobi) stage.cures_slowness = false;
  }
  return plan;
}

Plan unnamed_parts_of(const Options& options, const SystemTraits& traits) {
  if (options.preconditioner != Preconditioning::automatic) {
    return methods_for(options.preconditioner, traits, options);
  }
  if (!traits.has_entries && !traits.has_separate_matrix) {
    return methods_for(Preconditioning::none, traits);
  }
  const bool needs_definite = options.solver == Method::cg || options.solver == Method::minres;
  Plan plan = needs_definite ? definite_preconditioners(traits) : fastest_to_sturdiest(traits);
  if (!traits.multilevel) return plan;
  const Preconditioning multilevel = *traits.multilevel;
  const bool is_for_minres =
      options.solver == Method::minres && multilevel == Preconditioning::schur;
  if (needs_definite && !traits.may_be_definite && !is_for_minres) return plan;
  // Where convection defeats aggregation after all, coarse points may yet do.
  if (multilevel == Preconditioning::amg && !traits.may_be_definite) {
    plan.insert(plan.begin(), methods_for(Preconditioning::classical, traits, options).front());
  }
  Plan methods = methods_for(multilevel, traits, options);
  if (multilevel == Preconditioning::schur && !is_named(Part::field0, options)) {
    methods.push_back({.method = Method::gmres, .preconditioner = multilevel, .is_stronger = true});
    methods[methods.size() - 2].cures_slowness = false;
  }
  plan.insert(plan.begin(), methods.begin(),
              multilevel == Preconditioning::amg ? methods.begin() + 1 : methods.end());
  return plan;
}

}  // namespace

std::vector<Stage> plan_for(const Options& options, const SystemTraits& traits) {
  Plan plan = unnamed_parts_of(options, traits);
  if (options.solver == Method::automatic) return plan;
  for (Stage& stage : plan) stage.method = options.solver;
  plan.erase(std::unique(plan.begin(), plan.end()), plan.end());
  return plan;
}

}  // namespace polychrome
