// The operator, the preconditioner and the Krylov method of one stage, and their vectors.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <utility>

#include <polychrome/linalg/row_survey.hpp>
#include <polychrome/solver/callbacks.hpp>
#include <polychrome/solver/nested_solver.hpp>
#include <polychrome/solver/solver_kernels.hpp>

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
    const auto& separate = system_.hints.matrix;
    const bool is_separate = separate && stage.preconditioner != Preconditioning::none;
    set_up_operator(separate ? Preconditioning::none : stage.preconditioner);
    held_rows_ = held_rows;
    if (is_separate) {
      preconditioner_ =
          std::make_shared<NestedSolver<Scalar>>(*separate, product(), options_, stage);
    } else {
      preconditioner_ =
          make_preconditioner<Scalar>({system_.preconditioner_matrix(), stored_, product(),
                                       options_, stage, system_.hints, held_rows_});
    }
    method_ = make_krylov_method<Scalar>(stage.method, stored_.product, options_);
    is_cg_ = stage.method == Method::cg;
    system_.exec.fence();
  }

  void update_operator() {
    if (!stored_.product || !system_.matrix) return;
    // One that throws half way is dropped.
    auto updated = std::exchange(stored_, {});
    updated.product->update_values(*system_.matrix);
    stored_ = std::move(updated);
  }

  void update_preconditioner(const std::vector<Index>& held_rows, Update update) {
    if (update == Update::all) held_rows_ = held_rows;
    if (preconditioner_ && update == Update::all) {
      preconditioner_->update_values(*system_.preconditioner_matrix());
    } else if (preconditioner_) {
      preconditioner_->update_shared_values(*system_.matrix);
    }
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
    order_weights<Scalar>(product(), survey.weights, ordered_weights_);
    weights_.values = ordered_weights_;
  }

  /// The most columns that gain from being solved for together.
  int columns_in_step() const {
    const bool takes_blocks =
        product().takes_blocks() && (!preconditioner_ || preconditioner_->takes_blocks());
    return takes_blocks ? block_width : 1;
  }

  /// Takes b and the guess as column j. Their lengths are right. Throws if an element is not
  /// finite.
  void load(const ConstArray<Scalar>& b, const ConstArray<Scalar>& x, int j = 0,
            const std::string& b_name = "b", const std::string& x_name = "The guess x") {
    product().comm().all_or_none([&] {
      ordered_b_.reserve(system_.exec, j + 1);
      ordered_x_.reserve(system_.exec, j + 1);
      if (std::exchange(is_padding_suspect_[j], false)) {
        Kokkos::deep_copy(system_.exec, ordered_x_[j], Scalar{0});
      }
      const Index bad_row = load_vectors<Scalar>(product(), b, x, ordered_b_[j], ordered_x_[j]);
      if (bad_row == no_index) return;
      const int base = system_.matrix ? system_.matrix->base() : 0;
      throw Error(message(is_finite(read_element(system_.exec, b, bad_row)) ? x_name : b_name,
                          " has a NaN or an infinity in row ",
                          product().first_row() + bad_row + base, "."));
    });
  }

  /// Improves the guesses that were loaded: the first columns, one for each Stopping.
  std::vector<Result> iterate(const std::vector<Stopping>& stoppings) {
    const int count = static_cast<int>(stoppings.size());
    std::fill_n(is_padding_suspect_.begin(), count, true);
    std::vector<Result> results =
        method_->solve_block(ordered_b_.first(count).as_const(), ordered_x_.first(count),
                             preconditioner_.get(), stoppings, weights_);
    for (int j = 0; j < count; ++j)
      is_padding_suspect_[j] = !std::isfinite(results[j].relative_residual);
    return results;
  }
  Result iterate(const Stopping& stopping) { return iterate(std::vector{stopping}).front(); }

  /// Queues a copy of the iterate.
  void unload(const Array<Scalar>& x, int j = 0) const { product().to_natural(ordered_x_[j], x); }

  /// Queues z = M r. Throws if an element of r is not finite.
  void precondition(const ConstArray<Scalar>& r, const Array<Scalar>& z) {
    load(r, r, 0, "r");
    is_padding_suspect_[0] = true;
    if (preconditioner_) preconditioner_->apply(ordered_b_[0], ordered_x_[0]);
    unload(z);
  }

  const LinearOperator<Scalar>& product() const { return *stored_.product; }
  std::vector<LevelSummary> levels() const {
    return preconditioner_ ? preconditioner_->levels() : std::vector<LevelSummary>();
  }

 private:
  /// Keeps one that serves.
  void set_up_operator(Preconditioning preconditioner) {
    if (stored_.serves(info_of(preconditioner).storage)) return;
    stored_ = {};
    StoredMatrix<Scalar> made;
    if (system_.matrix) {
      made = store_for(preconditioner, *system_.matrix, options_);
    } else {
      made.product = std::make_shared<CallbackOperator<Scalar>>(
          VectorSpace<Scalar>(system_.exec, system_.partition), std::cref(system_.product));
    }
    const VectorSpace<Scalar>& space = *made.product;
    space.comm().all_or_none([&] {
      ordered_b_ = space.make_vector();
      ordered_x_ = space.make_vector();
      ordered_weights_ = {};
      if (length(space.positions()) == 0 && space.size() == whole_slices(space.rows())) return;
      ordered_weights_ = allocate_filled(system_.exec, "polychrome::solver::weights",
                                         space.size() + 1, Real<Scalar>{1});
    });
    stored_ = std::move(made);
  }

  const System<Scalar>& system_;
  const Options& options_;
  std::vector<Index> held_rows_;
  StoredMatrix<Scalar> stored_;
  SharedOperator<Scalar> preconditioner_;
  std::unique_ptr<KrylovMethod<Scalar>> method_;
  BlockStorage<Scalar> ordered_b_;
  BlockStorage<Scalar> ordered_x_;
  /// Empty in natural order.
  Array<Real<Scalar>> ordered_weights_;
  RowWeights<Scalar> weights_;
  bool is_cg_ = false;
  /// A NaN may have reached the zeros between the rows of ordered_x_.
  std::array<bool, block_width> is_padding_suspect_ = {};
};

}  // namespace polychrome
