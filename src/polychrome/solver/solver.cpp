#include <utility>

#include <polychrome/solver/fallback.hpp>
#include <polychrome/solver/observers.hpp>
#include <polychrome/solver/solver_call.hpp>
#include <polychrome/solver/system_runner.hpp>

namespace polychrome {

template <class Scalar>
class Solver<Scalar>::State {
 public:
  State(System<Scalar> system, const Options& options)
      : observers(system.partition.comm()),
        runner(std::move(system), options),
        fallback(runner, runner.options(), runner.global_rows(), is_single<Scalar>) {
    fallback.on_progress([this](int step, double residual) { observers.tell(step, residual); });
    fallback.on_fallback([this](const Attempt& attempt) { observers.tell(attempt); });
  }

  static std::unique_ptr<State> create(System<Scalar> system, const Options& options) {
    const SolverCall call(system.partition.comm(), system.exec);
    return std::make_unique<State>(std::move(system), options);
  }

  SolverCall begin_call() const { return {runner.comm(), runner.exec()}; }

  Observers observers;
  SystemRunner<Scalar> runner;
  Fallback fallback;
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
  Result result;
  state_->observers.watch([&] { result = state_->runner.solve(b, x, state_->fallback); });
  return result;
}

template <class Scalar>
void Solver<Scalar>::update_values(const ConstArray<Scalar>& values) {
  const SolverCall call = state_->begin_call();
  state_->runner.take_values(values);
  state_->observers.watch([&] { state_->fallback.take_new_values(); });
}

template <class Scalar>
void Solver<Scalar>::set_null_space(const std::vector<ConstArray<Scalar>>& vectors,
                                    const std::vector<ConstArray<Scalar>>& left_vectors) {
  const SolverCall call = state_->begin_call();
  state_->runner.declare_null_space(vectors, left_vectors);
  state_->fallback.forget_traits();
}

template <class Scalar>
void Solver<Scalar>::on_progress(ProgressObserver observer) {
  state_->observers.on_progress = std::move(observer);
}

template <class Scalar>
void Solver<Scalar>::on_fallback(std::function<void(const Attempt&)> observer) {
  const auto& kept = state_->observers.on_fallback = std::move(observer);
  if (!kept) return;
  for (const Attempt& attempt : state_->fallback.abandoned()) kept(attempt);
}

template <class Scalar>
std::string Solver<Scalar>::method_name() const {
  return name_of(state_->fallback.stage().method);
}

template <class Scalar>
std::string Solver<Scalar>::preconditioner_name() const {
  return name_of(state_->fallback.stage().preconditioner);
}

#define POLYCHROME_INSTANTIATE(Scalar) template class Solver<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
