#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <utility>

#include <polychrome/krylov/bicgstab.hpp>
#include <polychrome/krylov/cg.hpp>
#include <polychrome/krylov/gmres.hpp>
#include <polychrome/linalg/product.hpp>
#include <polychrome/precond/amg.hpp>
#include <polychrome/precond/amg/suitability.hpp>
#include <polychrome/precond/chebyshev.hpp>
#include <polychrome/precond/incomplete_factors.hpp>
#include <polychrome/precond/multigrid.hpp>
#include <polychrome/precond/order_choice.hpp>
#include <polychrome/solver/fallback.hpp>
#include <polychrome/solver/host_factors.hpp>
#include <polychrome/solver/solver.hpp>
#include <polychrome/solver/solver_call.hpp>
#include <polychrome/solver/solver_kernels.hpp>

namespace polychrome {
namespace {

/// Makes the options name what the caller has `given`: its own preconditioner, levels, a
/// near-nullspace, or none of them.
void name_given_preconditioner(Options& options, Preconditioning given, bool has_entries) {
  Preconditioning& named = options.preconditioner;
  if (named == Preconditioning::automatic) named = given;
  if (named == given) return;
  if (given != Preconditioning::automatic) {
    const char* const for_levels =
        given == Preconditioning::amg ? "a near-nullspace for amg." : "multigrid levels.";
    throw Error(message("The option preconditioner is ", name_of(named),
                        ", but the solver was given ",
                        given == Preconditioning::user ? "the caller's own." : for_levels));
  }
  if (named == Preconditioning::user || named == Preconditioning::multigrid) {
    throw Error(message("The preconditioner ", name_of(named), " needs the caller's ",
                        named == Preconditioning::user ? "function." : "transfer operators."));
  }
  if (!has_entries && named != Preconditioning::none) {
    throw Error(
        message("The preconditioner ", name_of(named), " needs the entries of the matrix."));
  }
}

void check_same_as_rank_0(const Options& options, const Options& on_rank_0, int rank) {
  if (rank == 0) return;
  for (const OptionInfo& option : option_table()) {
    const std::string here = get_option(options, option.name);
    const std::string there = get_option(on_rank_0, option.name);
    if (here == there) continue;
    throw Error(message("The option ", option.name, " is ", there, " on rank 0, but ", here,
                        " on rank ", rank, "."));
  }
}

/// Collective. The options, checked, with nothing left unset.
Options settle(const Communicator& comm, Options options, Preconditioning given, bool has_entries,
               double usual_tolerance) {
  options.tolerance = options.tolerance.value_or(usual_tolerance);
  comm.all_or_none([&] {
    check_options(options);
    name_given_preconditioner(options, given, has_entries);
  });
  const Options on_rank_0 = comm.broadcast(options);
  comm.all_or_none([&] { check_same_as_rank_0(options, on_rank_0, comm.rank()); });
  return options;
}

void check_length(const char* name, std::size_t elements, Index rows) {
  if (elements == static_cast<std::size_t>(rows)) return;
  throw Error(message(name, " has ", elements, " elements, but this rank has ", rows, " rows."));
}

/// What a Solver is made from. It has a matrix or a product.
template <class Scalar>
struct System {
  Execution exec;
  RowPartition partition;
  std::optional<Matrix<Scalar>> matrix;
  LinearMap<Scalar> product;
  LinearMap<Scalar> preconditioner;
  std::optional<std::vector<CoarseLevel<Scalar>>> levels;
  std::optional<NearNullspace<Scalar>> nullspace = std::nullopt;

  Preconditioning given() const {
    if (preconditioner) return Preconditioning::user;
    if (nullspace) return Preconditioning::amg;
    return levels ? Preconditioning::multigrid : Preconditioning::automatic;
  }
};

template <class Scalar>
System<Scalar> system_of(const Matrix<Scalar>& matrix, LinearMap<Scalar> preconditioner,
                         std::optional<std::vector<CoarseLevel<Scalar>>> levels = std::nullopt) {
  if (!matrix.is_square()) {
    throw CollectiveError(
        message("A solver needs a square matrix, with as many columns as rows on ",
                "each rank. This one is ", matrix.partition().global_rows(), " x ",
                matrix.column_partition().global_rows(), "."));
  }
  return {matrix.exec(),    matrix.partition(), matrix, {}, std::move(preconditioner),
          std::move(levels)};
}

template <class Scalar>
System<Scalar> system_of(const Matrix<Scalar>& matrix, const NearNullspace<Scalar>& nullspace) {
  System<Scalar> system = system_of(matrix, LinearMap<Scalar>());
  system.nullspace = nullspace;
  return system;
}

template <class Scalar>
System<Scalar> system_of(const MatrixFree<Scalar>& matrix, LinearMap<Scalar> preconditioner) {
  matrix.comm.all_or_none([&] {
    if (matrix.rows < 0) throw Error(message("The operator has ", matrix.rows, " rows."));
    if (!matrix.apply) throw Error("The operator has no function to apply.");
  });
  return {matrix.exec,
          RowPartition(matrix.comm, matrix.rows),
          {},
          matrix.apply,
          std::move(preconditioner),
          {}};
}

}  // namespace

template <class Scalar>
class Solver<Scalar>::State final : public StageRunner {
 public:
  State(System<Scalar> system, const Options& options)
      : system_(std::move(system)),
        options_(settle(comm(), options, system_.given(), system_.matrix.has_value(),
                        default_tolerance(std::is_same_v<Real<Scalar>, float>))),
        fallback_(*this, options_, system_.partition.global_rows(), epsilon) {}

  static std::unique_ptr<State> create(System<Scalar> system, const Options& options) {
    const SolverCall call(system.partition.comm(), system.exec);
    return std::make_unique<State>(std::move(system), options);
  }

  SolverCall begin_call() const { return {comm(), system_.exec}; }

  Fallback& fallback() { return fallback_; }

  Result solve(const ConstArray<Scalar>& b, const Array<Scalar>& x) {
    // These own nothing, so the solver does not keep the caller's vectors alive.
    b_ = ConstArray<Scalar>(b.data(), b.extent(0));
    x_ = Array<Scalar>(x.data(), x.extent(0));
    Result result = fallback_.solve();
    if (const auto* amg = dynamic_cast<const Amg<Scalar>*>(preconditioner_.get()))
      result.levels = amg->summary();
    return result;
  }

  void update_values(const ConstArray<Scalar>& values) {
    if (!system_.matrix) throw CollectiveError("A matrix-free solver has no values to update.");
    system_.matrix = system_.matrix->with_values(values);
    fallback_.take_new_values();
  }

  SystemTraits examine() const override {
    const bool picks_preconditioner = options_.preconditioner == Preconditioning::automatic;
    if (!system_.matrix || (!picks_preconditioner && options_.solver != Method::automatic))
      return {};
    const Matrix<Scalar>& matrix = *system_.matrix;
    SignCounts signs{};
    comm().all_or_none([&] { signs = count_signs(system_.exec, matrix.diagonal()); });
    GlobalIndex totals[] = {signs.zeros, signs.negatives,
                            fits_host_factors(matrix, options_) ? 0 : 1};
    comm().reduce(Reduction::sum, totals, 3);
    const auto [zeros, negatives, ranks_too_large] = totals;

    SystemTraits traits;
    traits.has_entries = true;
    traits.has_full_diagonal = zeros == 0;
    traits.has_one_sign_on_diagonal =
        zeros == 0 && (negatives == 0 || negatives == system_.partition.global_rows());
    traits.may_be_definite =
        traits.has_one_sign_on_diagonal && !has_own_restriction() && matrix.is_hermitian();
    traits.fits_host_factors = ranks_too_large == 0;
    traits.suits_amg =
        picks_preconditioner && traits.has_one_sign_on_diagonal &&
        system_.partition.global_rows() >= amg::least_suited_rows &&
        amg::suits(*matrix.pattern(), ValueReader(matrix.own().values),
                   ValueReader(matrix.external().entries.values), traits.may_be_definite);
    return traits;
  }

  void set_up(const Stage& stage) override {
    method_.reset();
    preconditioner_.reset();
    if (!operator_ || (sweeps_rows(stage.preconditioner) && ordered() == nullptr)) {
      set_up_operator(stage);
    }
    preconditioner_ = make_preconditioner(stage);
    method_ = make_method(stage.method);
    system_.exec.fence();
  }

  void update_operator() override {
    if (!operator_) return;
    // One that throws half way is dropped.
    auto updated = std::exchange(operator_, nullptr);
    updated->update_values(*system_.matrix);
    operator_ = std::move(updated);
  }

  void update_preconditioner() override {
    if (preconditioner_) preconditioner_->update_values(*system_.matrix);
    system_.exec.fence();
  }

  Outcome run(const Stopping& stopping) override {
    comm().all_or_none([&] { load(); });
    is_padding_suspect_ = true;
    Outcome outcome{method_->solve(ordered_b_, ordered_x_, preconditioner_.get(), stopping)};
    double& reached = outcome.result.relative_residual;
    is_padding_suspect_ = !std::isfinite(reached);
    if (outcome.result.converged()) {
      operator_->to_natural(ordered_x_, x_);
    } else {
      if (is_padding_suspect_) load();
      swap_vectors(*operator_, x_, ordered_x_);
      const double before =
          method_->solve(ordered_b_, ordered_x_, preconditioner_.get(), {0, 0}).relative_residual;
      outcome.gain = before / reached;
      if (!(reached <= before)) {
        operator_->to_natural(ordered_x_, x_);
        reached = before;
      }
    }
    system_.exec.fence();
    return outcome;
  }

  double rounding_error() const override {
    if (!system_.matrix) return 0;
    double share = 0;
    comm().all_or_none([&] { share = squared_norm_of_terms(*system_.matrix, x_); });
    return epsilon * std::sqrt(comm().reduce(Reduction::sum, share));
  }

 private:
  static constexpr double epsilon = std::numeric_limits<Real<Scalar>>::epsilon();

  const Communicator& comm() const { return system_.partition.comm(); }

  const OrderedMatrix<Scalar>* ordered() const {
    return dynamic_cast<const OrderedMatrix<Scalar>*>(operator_.get());
  }

  /// The cycle may then be unsymmetric.
  bool has_own_restriction() const {
    return system_.levels && std::any_of(system_.levels->begin(), system_.levels->end(),
                                         [](const CoarseLevel<Scalar>& level) {
                                           return level.restriction.has_value();
                                         });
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
    comm().all_or_none([&] {
      ordered_b_ = made->make_vector();
      ordered_x_ = made->make_vector();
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
        return std::make_unique<HostFactors<Scalar>>(*matrix, *operator_, options_, stage);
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

  /// Checks the caller's vectors, and copies them to the ordered ones. Does not communicate.
  void load() {
    const Index rows = operator_->rows();
    check_length("b", b_.extent(0), rows);
    check_length("x", x_.extent(0), rows);
    const std::less<const Scalar*> precedes;
    if (precedes(b_.data(), x_.data() + rows) && precedes(x_.data(), b_.data() + rows)) {
      throw Error("b and x overlap in memory.");
    }
    if (std::exchange(is_padding_suspect_, false)) {
      Kokkos::deep_copy(system_.exec, ordered_x_, Scalar{0});
    }
    const Index bad_row = load_vectors<Scalar>(*operator_, b_, x_, ordered_b_, ordered_x_);
    if (bad_row == no_index) return;
    const int base = system_.matrix ? system_.matrix->base() : 0;
    throw Error(message(is_finite(read_element(system_.exec, b_, bad_row)) ? "The guess x" : "b",
                        " has a NaN or an infinity in row ",
                        operator_->first_row() + bad_row + base, "."));
  }

  System<Scalar> system_;
  Options options_;
  std::shared_ptr<Operator<Scalar>> operator_;
  std::unique_ptr<Preconditioner<Scalar>> preconditioner_;
  std::unique_ptr<KrylovMethod<Scalar>> method_;
  Array<Scalar> ordered_b_;
  Array<Scalar> ordered_x_;
  /// A NaN may have reached the zeros between the rows of ordered_x_.
  bool is_padding_suspect_ = false;
  /// The caller's, during a solve. x_ is the best iterate so far.
  ConstArray<Scalar> b_;
  Array<Scalar> x_;
  /// Last, since making it sets up the members above.
  Fallback fallback_;
};

template <class Scalar>
Solver<Scalar>::Solver(const Matrix<Scalar>& matrix, const Options& options)
    : Solver(matrix, options, LinearMap<Scalar>()) {}

template <class Scalar>
Solver<Scalar>::Solver(const Matrix<Scalar>& matrix, const Options& options,
                       LinearMap<Scalar> preconditioner)
    : state_(State::create(system_of(matrix, std::move(preconditioner)), options)) {}

template <class Scalar>
Solver<Scalar>::Solver(const Matrix<Scalar>& matrix, const Options& options,
                       const std::vector<CoarseLevel<Scalar>>& levels)
    : state_(State::create(system_of<Scalar>(matrix, {}, levels), options)) {}

template <class Scalar>
Solver<Scalar>::Solver(const Matrix<Scalar>& matrix, const Options& options,
                       const NearNullspace<Scalar>& nullspace)
    : state_(State::create(system_of(matrix, nullspace), options)) {}

template <class Scalar>
Solver<Scalar>::Solver(const MatrixFree<Scalar>& matrix, const Options& options,
                       LinearMap<Scalar> preconditioner)
    : state_(State::create(system_of(matrix, std::move(preconditioner)), options)) {}

template <class Scalar>
Solver<Scalar>::Solver(Solver&&) noexcept = default;
template <class Scalar>
Solver<Scalar>& Solver<Scalar>::operator=(Solver&&) noexcept = default;
template <class Scalar>
Solver<Scalar>::~Solver() = default;

template <class Scalar>
Result Solver<Scalar>::solve(const ConstArray<Scalar>& b, const Array<Scalar>& x) {
  const SolverCall call = state_->begin_call();
  return state_->solve(b, x);
}

template <class Scalar>
void Solver<Scalar>::update_values(const ConstArray<Scalar>& values) {
  const SolverCall call = state_->begin_call();
  state_->update_values(values);
}

template <class Scalar>
void Solver<Scalar>::on_progress(ProgressObserver observer) {
  state_->fallback().on_progress(std::move(observer));
}

template <class Scalar>
void Solver<Scalar>::on_fallback(std::function<void(const Attempt&)> observer) {
  state_->fallback().on_fallback(std::move(observer));
}

template <class Scalar>
std::string Solver<Scalar>::method_name() const {
  return name_of(state_->fallback().stage().method);
}

template <class Scalar>
std::string Solver<Scalar>::preconditioner_name() const {
  return name_of(state_->fallback().stage().preconditioner);
}

#define POLYCHROME_INSTANTIATE(Scalar) template class Solver<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
