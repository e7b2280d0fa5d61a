#include <utility>

#include <polychrome/io/option_text.hpp>
#include <polychrome/solver/fallback.hpp>
#include <polychrome/solver/observers.hpp>
#include <polychrome/solver/shared_options.hpp>
#include <polychrome/solver/solver_call.hpp>
#include <polychrome/solver/strided_columns.hpp>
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
    const Options tuned = with_environment(system.partition.comm(), options);
    return std::make_unique<State>(std::move(system), tuned);
  }

  SolverCall begin_call() const { return {runner.comm(), runner.exec()}; }

  std::vector<Result> solve(const std::vector<ConstArray<Scalar>>& b,
                            const std::vector<Array<Scalar>>& x) {
    std::vector<Result> results;
    observers.watch([&] { results = runner.solve(b, x, fallback); });
    return results;
  }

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
    : state_(State::create(system_of<Scalar>(matrix, {std::move(preconditioner)}), options)) {}

template <class Scalar>
Solver<Scalar>::Solver(const Matrix<Scalar>& matrix, const Options& options,
                       const std::vector<CoarseLevel<Scalar>>& levels)
    : state_(State::create(system_of<Scalar>(matrix, {.levels = levels}), options)) {}

template <class Scalar>
Solver<Scalar>::Solver(const Matrix<Scalar>& matrix, const Options& options,
                       const NearNullspace<Scalar>& nullspace)
    : state_(State::create(system_of<Scalar>(matrix, {.nullspace = nullspace}), options)) {}

template <class Scalar>
Solver<Scalar>::Solver(const Matrix<Scalar>& matrix, const Options& options,
                       const SaddlePoint<Scalar>& saddle_point)
    : state_(State::create(system_of<Scalar>(matrix, {.saddle_point = saddle_point}), options)) {}

template <class Scalar>
Solver<Scalar>::Solver(const Matrix<Scalar>& matrix, const Options& options,
                       const EdgeElements<Scalar>& mesh)
    : state_(State::create(system_of<Scalar>(matrix, {.edges = mesh}), options)) {}

template <class Scalar>
Solver<Scalar>::Solver(const MatrixFree<Scalar>& matrix, const Options& options,
                       LinearMap<Scalar> preconditioner)
    : state_(State::create(system_of<Scalar>(matrix, {std::move(preconditioner)}), options)) {}

template <class Scalar>
Solver<Scalar>::Solver(const Matrix<Scalar>& matrix, const Matrix<Scalar>& preconditioner_matrix,
                       const Options& options)
    : state_(State::create(system_of<Scalar>(matrix, {.matrix = preconditioner_matrix}), options)) {
}

template <class Scalar>
Solver<Scalar>::Solver(const MatrixFree<Scalar>& matrix,
                       const Matrix<Scalar>& preconditioner_matrix, const Options& options)
    : state_(State::create(system_of<Scalar>(matrix, {.matrix = preconditioner_matrix}), options)) {
}

template <class Scalar>
Solver<Scalar>::Solver(Solver&&) noexcept = default;
template <class Scalar>
Solver<Scalar>& Solver<Scalar>::operator=(Solver&&) noexcept = default;
template <class Scalar>
Solver<Scalar>::~Solver() = default;

template <class Scalar>
Result Solver<Scalar>::solve(const ConstArray<Scalar>& b, const Array<Scalar>& x) {
  const SolverCall call = state_->begin_call();
  return std::move(state_->solve({b}, {x}).front());
}

template <class Scalar>
std::vector<Result> Solver<Scalar>::solve_columns(const Columns<const Scalar>& b,
                                                  const Columns<Scalar>& x) {
  const SolverCall call = state_->begin_call();
  const Communicator& comm = state_->runner.comm();
  const Execution& exec = state_->runner.exec();
  const GlobalIndex most = comm.reduce(Reduction::max, GlobalIndex{b.count});
  std::vector<ConstArray<Scalar>> rhs;
  std::vector<Array<Scalar>> answers;
  comm.all_or_none([&] {
    if (b.count != x.count)
      throw Error(message("b has ", b.count, " columns, but x has ", x.count, "."));
    if (b.count != most) throw Error("The ranks disagree on the number of columns.");
    rhs = as_vectors(exec, b);
    answers = as_vectors(exec, x);
  });
  std::vector<Result> results = state_->solve(rhs, answers);
  write_back(exec, answers, x);
  return results;
}

template <class Scalar>
void Solver<Scalar>::update_values(const ConstArray<Scalar>& values, Update update) {
  const SolverCall call = state_->begin_call();
  state_->runner.take_values(values);
  if (state_->runner.has_separate_matrix()) update = Update::keep_preconditioner;
  state_->observers.watch([&] { state_->fallback.take_new_values(update); });
}

template <class Scalar>
void Solver<Scalar>::update_preconditioner_values(const ConstArray<Scalar>& values) {
  const SolverCall call = state_->begin_call();
  state_->runner.take_preconditioner_values(values);
  state_->observers.watch([&] { state_->fallback.take_new_values(); });
}

template <class Scalar>
void Solver<Scalar>::set_option(std::string_view name, std::string_view value) {
  const Communicator& comm = state_->runner.comm();
  Options options = state_->runner.options();
  comm.all_or_none([&] {
    polychrome::set_option(options, name, value);
    if (name == "tolerance" || name == "absolute_tolerance" || name == "max_iterations") return;
    throw Error(message("The option ", name, " needs a new solver. Only tolerance, ",
                        "absolute_tolerance and max_iterations can change between solves."));
  });
  check_options(comm, options);
  state_->runner.take_options(options);
  state_->fallback.take_options(options);
}

template <class Scalar>
void Solver<Scalar>::set_option(std::string_view name, double value) {
  set_option(name, io::text_of(value));
}

template <class Scalar>
void Solver<Scalar>::precondition(const ConstArray<Scalar>& r, const Array<Scalar>& z) {
  const SolverCall call = state_->begin_call();
  // This runs in the caller's inner loop, so it spares the observers' reduction where it can.
  if (!state_->fallback.is_ready()) state_->observers.watch([&] { state_->fallback.get_ready(); });
  state_->runner.precondition(r, z);
}

template <class Scalar>
void Solver<Scalar>::write_system(const ConstArray<Scalar>& b,
                                  const std::filesystem::path& matrix_path,
                                  const std::filesystem::path& rhs_path) const {
  const SolverCall call = state_->begin_call();
  state_->runner.write_system(b, matrix_path, rhs_path);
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

template <class Scalar>
std::string Solver<Scalar>::method_tree() const {
  const Stage& stage = state_->fallback.stage();
  return polychrome::method_tree(stage.method, stage.preconditioner,
                                 stage.applied_to(state_->runner.options()));
}

#define POLYCHROME_INSTANTIATE(Scalar) template class Solver<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
