// The operator, the preconditioner and the Krylov method of one stage, and their vectors.
#pragma once

#include <functional>
#include <memory>
#include <utility>

#include <polychrome/krylov/bicgstab.hpp>
#include <polychrome/krylov/cg.hpp>
#include <polychrome/krylov/gmres.hpp>
#include <polychrome/linalg/product.hpp>
#include <polychrome/linalg/row_survey.hpp>
#include <polychrome/precond/amg/amg.hpp>
#include <polychrome/precond/factor/incomplete_factors.hpp>
#include <polychrome/precond/multigrid/multigrid.hpp>
#include <polychrome/precond/order_choice.hpp>
#include <polychrome/precond/relaxation/chebyshev.hpp>
#include <polychrome/solver/host_factors.hpp>
#include <polychrome/solver/solver_kernels.hpp>
#include <polychrome/solver/system.hpp>

namespace polychrome {

/// Every call is collective, but for the getters. Vectors are in the caller's order.
template <class Scalar>
class StageParts {
 public:
  /// Both must outlive this.
  StageParts(const System<Scalar>& system, const Options& options)
      : system_(system), options_(options) {}

  /// `held_rows` are those that a factorisation must hold, for the matrix not to be singular.
  void set_up(const Stage& stage, const std::vector<Index>& held_rows) {
    method_.reset();
    preconditioner_.reset();
    if (!has_operator_for(stage.preconditioner)) set_up_operator(stage);
    held_rows_ = held_rows;
    preconditioner_ = make_preconditioner(stage);
    method_ = make_method(stage.method);
    is_cg_ = stage.method == Method::cg;
    system_.exec.fence();
  }

  void update_operator() {
    if (!operator_) return;
    // One that throws half way is dropped.
    auto updated = std::exchange(operator_, nullptr);
    updated->update_values(*system_.matrix);
    operator_ = std::move(updated);
  }

  void update_preconditioner(const std::vector<Index>& held_rows) {
    held_rows_ = held_rows;
    if (preconditioner_) preconditioner_->update_values(*system_.matrix);
    system_.exec.fence();
  }

  /// Again after each new survey, and after set_up().
  void weigh_rows(const RowSurvey<Scalar>& survey) {
    // CG loses nothing by following both norms. With a preconditioner, the others often converge
    // faster in the plain one, so they keep to it while double precision has the digits to spare.
    constexpr double widest_plain_spread = 1e5;
    const bool keeps_plain =
        !is_cg_ && preconditioner_ && !is_single<Scalar> && survey.spread <= widest_plain_spread;
    weights_ = {survey.weights, survey.is_badly_scaled() && !keeps_plain};
    if (length(ordered_weights_) == 0) return;
    order_weights<Scalar>(*operator_, survey.weights, ordered_weights_);
    weights_.values = ordered_weights_;
  }

  /// Takes b and the guess, whose lengths are right. Throws if an element is not finite.
  void load(const ConstArray<Scalar>& b, const ConstArray<Scalar>& x) {
    operator_->comm().all_or_none([&] {
      if (std::exchange(is_padding_suspect_, false)) {
        Kokkos::deep_copy(system_.exec, ordered_x_, Scalar{0});
      }
      const Index bad_row = load_vectors<Scalar>(*operator_, b, x, ordered_b_, ordered_x_);
      if (bad_row == no_index) return;
      const int base = system_.matrix ? system_.matrix->base() : 0;
      throw Error(message(is_finite(read_element(system_.exec, b, bad_row)) ? "The guess x" : "b",
                          " has a NaN or an infinity in row ",
                          operator_->first_row() + bad_row + base, "."));
    });
  }

  /// Improves the guess that was loaded.
  Result iterate(const Stopping& stopping) {
    is_padding_suspect_ = true;
    Result result =
        method_->solve(ordered_b_, ordered_x_, preconditioner_.get(), stopping, weights_);
    is_padding_suspect_ = !std::isfinite(result.relative_residual);
    return result;
  }

  /// Queues a copy of the iterate.
  void unload(const Array<Scalar>& x) const { operator_->to_natural(ordered_x_, x); }

  const Operator<Scalar>& product() const { return *operator_; }
  std::vector<LevelSummary> levels() const {
    const auto* const amg = dynamic_cast<const Amg<Scalar>*>(preconditioner_.get());
    return amg != nullptr ? amg->summary() : std::vector<LevelSummary>();
  }

 private:
  const OrderedMatrix<Scalar>* ordered() const {
    return dynamic_cast<const OrderedMatrix<Scalar>*>(operator_.get());
  }

  /// Sweeps need the triangles, AMG needs the product's layout, and the rest take either.
  bool has_operator_for(Preconditioning preconditioner) const {
    if (!operator_) return false;
    if (sweeps_rows(preconditioner)) return ordered() != nullptr;
    return preconditioner != Preconditioning::amg || ordered() == nullptr;
  }

  RowOrder ordering_for(Preconditioning swept) const {
    if (swept == Preconditioning::multigrid) return options_.ordering;
    const bool is_factored = swept == Preconditioning::ilu0 || swept == Preconditioning::ic0;
    return choose_order(*system_.matrix, options_.ordering, is_factored);
  }

  void set_up_operator(const Stage& stage) {
    operator_.reset();
    std::shared_ptr<Operator<Scalar>> made;
    if (!system_.matrix) {
      made = std::make_shared<CallbackOperator<Scalar>>(system_.exec, system_.partition,
                                                        std::cref(system_.product));
    } else if (sweeps_rows(stage.preconditioner)) {
      made = std::make_shared<OrderedMatrix<Scalar>>(
          *system_.matrix, ordering_for(stage.preconditioner),
          SweepSettings{options_.column_storage, options_.preconditioner_precision,
                        options_.carry_sums, options_.compressible_memory});
    } else {
      made = make_product_operator(*system_.matrix);
    }
    made->comm().all_or_none([&] {
      ordered_b_ = made->make_vector();
      ordered_x_ = made->make_vector();
      ordered_weights_ = {};
      if (length(made->positions()) == 0 && made->size() == whole_slices(made->rows())) return;
      ordered_weights_ = allocate_filled(system_.exec, "polychrome::solver::weights",
                                         made->size() + 1, Real<Scalar>{1});
    });
    operator_ = std::move(made);
  }

  std::unique_ptr<Preconditioner<Scalar>> make_preconditioner(const Stage& stage) const {
    const auto& matrix = system_.matrix;
    switch (stage.preconditioner) {
      case Preconditioning::jacobi:
        return std::make_unique<Jacobi<Scalar>>(*matrix, *operator_);
      case Preconditioning::chebyshev:
        return std::make_unique<Chebyshev<Scalar>>(*matrix, operator_, options_.chebyshev_degree);
      case Preconditioning::symgs:
        return std::make_unique<SymmetricGaussSeidel<Scalar>>(*ordered());
      case Preconditioning::ssor:
        return std::make_unique<SymmetricGaussSeidel<Scalar>>(*ordered(), options_.relaxation);
      case Preconditioning::ilu0:
        return std::make_unique<IncompleteFactors<Scalar>>(*matrix, *ordered(), Factorisation::lu);
      case Preconditioning::ic0:
        return std::make_unique<IncompleteFactors<Scalar>>(*matrix, *ordered(),
                                                           Factorisation::cholesky);
      case Preconditioning::ilut:
      case Preconditioning::direct:
        return std::make_unique<HostFactors<Scalar>>(*matrix, *operator_, options_, stage,
                                                     held_rows_);
      case Preconditioning::amg:
        return std::make_unique<Amg<Scalar>>(
            *matrix, operator_,
            AmgSettings{options_.strength_threshold, options_.block_size, options_.smoother_degree,
                        options_.preconditioner_precision},
            system_.nullspace.value_or(NearNullspace<Scalar>()));
      case Preconditioning::multigrid:
        return std::make_unique<Multigrid<Scalar>>(*matrix, *ordered(), *system_.levels,
                                                   options_.ordering);
      case Preconditioning::user:
        return std::make_unique<CallbackPreconditioner<Scalar>>(*operator_,
                                                                std::cref(system_.preconditioner));
      default:
        return nullptr;
    }
  }

  std::unique_ptr<KrylovMethod<Scalar>> make_method(Method method) const {
    if (method == Method::cg) return std::make_unique<ConjugateGradient<Scalar>>(operator_);
    if (method == Method::bicgstab) return std::make_unique<BiCgStab<Scalar>>(operator_);
    return std::make_unique<Gmres<Scalar>>(operator_, options_.restart);
  }

  const System<Scalar>& system_;
  const Options& options_;
  std::vector<Index> held_rows_;
  std::shared_ptr<Operator<Scalar>> operator_;
  std::unique_ptr<Preconditioner<Scalar>> preconditioner_;
  std::unique_ptr<KrylovMethod<Scalar>> method_;
  Array<Scalar> ordered_b_;
  Array<Scalar> ordered_x_;
  /// Empty in natural order.
  Array<Real<Scalar>> ordered_weights_;
  RowWeights<Scalar> weights_;
  bool is_cg_ = false;
  /// A NaN may have reached the zeros between the rows of ordered_x_.
  bool is_padding_suspect_ = false;
};

}  // namespace polychrome
