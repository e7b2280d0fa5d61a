#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <polychrome/core/stopwatch.hpp>
#include <polychrome/linalg/checksum.hpp>
#include <polychrome/linalg/exact_residual.hpp>
#include <polychrome/linalg/transposition.hpp>
#include <polychrome/solver/fallback.hpp>
#include <polychrome/solver/stage_parts.hpp>
#include <polychrome/solver/system_files.hpp>
#include <polychrome/solver/system_runner.hpp>
#include <polychrome/solver/traits_of.hpp>

namespace polychrome {
namespace {

template <class Scalar>
constexpr double epsilon = std::numeric_limits<Real<Scalar>>::epsilon();

void check_length(const char* name, std::size_t elements, Index rows) {
  if (elements == static_cast<std::size_t>(rows)) return;
  throw Error(message(name, " has ", elements, " elements, but this rank has ", rows, " rows."));
}

}  // namespace

template <class Scalar>
SystemRunner<Scalar>::SystemRunner(System<Scalar> system, const Options& options)
    : system_(std::move(system)),
      options_(settle(comm(), options, system_.hints.given(),
                      system_.preconditioner_matrix() != nullptr)),
      parts_(std::make_unique<StageParts<Scalar>>(system_, options_)),
      null_space_(system_.exec, system_.partition) {
  if (!system_.matrix) return;
  system_.matrix = system_.matrix->refreshed();
  checksum_ = checksum_of_values();
}

template <class Scalar>
SystemRunner<Scalar>::~SystemRunner() = default;

template <class Scalar>
double SystemRunner<Scalar>::tolerance() const {
  return std::max(options_.tolerance.value_or(default_tolerance(is_single<Scalar>)),
                  column_->least_tolerance);
}

template <class Scalar>
Scratch<Scalar> SystemRunner<Scalar>::borrow_vector() const {
  Scratch<Scalar> vector;
  comm().all_or_none([&] { vector = {system_.exec, system_.partition.own_rows()}; });
  return vector;
}

template <class Scalar>
std::uint64_t SystemRunner<Scalar>::checksum_of_values() const {
  const auto sum = [&](const ConstArray<Scalar>& values) {
    return values.extent(0) > 0 ? checksum_of(system_.exec, values.data(), bytes_of(values)) : 0;
  };
  const Matrix<Scalar>& matrix = *system_.matrix;
  return sum(matrix.own().values) +
         (matrix.pattern()->is_split() ? sum(matrix.external().entries.values) : 0);
}

template <class Scalar>
void SystemRunner<Scalar>::take_values(const ConstArray<Scalar>& values) {
  if (!system_.matrix) throw CollectiveError("A matrix-free solver has no values to update.");
  system_.matrix = system_.matrix->with_values(values);
  checksum_ = checksum_of_values();
  is_hermitian_.reset();
}

template <class Scalar>
void SystemRunner<Scalar>::take_preconditioner_values(const ConstArray<Scalar>& values) {
  auto& matrix = system_.hints.matrix;
  if (!matrix) throw CollectiveError("The solver has no separate matrix for its preconditioner.");
  matrix = matrix->with_values(values);
  // The caller's operator has most likely changed too.
  if (!system_.matrix) survey_.reset();
}

template <class Scalar>
void SystemRunner<Scalar>::precondition(const ConstArray<Scalar>& r, const Array<Scalar>& z) {
  comm().all_or_none([&] {
    check_length("r", r.extent(0), system_.partition.own_rows());
    check_length("z", z.extent(0), system_.partition.own_rows());
  });
  parts_->precondition(r, z);
  system_.exec.fence();
}

template <class Scalar>
void SystemRunner<Scalar>::write_system(const ConstArray<Scalar>& b,
                                        const std::filesystem::path& matrix_path,
                                        const std::filesystem::path& rhs_path) const {
  if (!system_.matrix) throw CollectiveError("A matrix-free solver has no entries to write.");
  comm().all_or_none([&] { check_length("b", b.extent(0), system_.partition.own_rows()); });
  write_system_files<Scalar>(*system_.matrix, b, matrix_path, rhs_path);
}

template <class Scalar>
void SystemRunner<Scalar>::declare_null_space(const Vectors& right, const Vectors& left) {
  null_space_.declare(right, left);
}

template <class Scalar>
bool SystemRunner<Scalar>::may_be_hermitian() const {
  if (!is_hermitian_) is_hermitian_ = !system_.matrix || system_.matrix->is_hermitian();
  return *is_hermitian_;
}

template <class Scalar>
SystemTraits SystemRunner<Scalar>::examine() {
  are_null_vectors_checked_ = false;
  are_rows_weighed_ = are_rows_weighed_ && !system_.matrix && survey_;
  const auto is_hermitian = [&] { return may_be_hermitian(); };
  if (system_.matrix) {
    survey_ = survey_rows(*system_.matrix);
    null_space_.find(*system_.matrix, *survey_, is_hermitian);
  } else {
    null_space_.find();
  }
  return traits_of(system_, options_, survey_, null_space_, is_hermitian);
}

template <class Scalar>
void SystemRunner<Scalar>::set_up(const Stage& stage) {
  are_rows_weighed_ = false;
  parts_->set_up(stage, null_space_.held_rows());
}

template <class Scalar>
void SystemRunner<Scalar>::update_operator() {
  parts_->update_operator();
}

template <class Scalar>
void SystemRunner<Scalar>::update_preconditioner(Update update) {
  parts_->update_preconditioner(null_space_.held_rows(), update);
}

template <class Scalar>
void SystemRunner<Scalar>::check_arguments() const {
  comm().all_or_none([&] {
    const Index rows = system_.partition.own_rows();
    // Each vector's address, and whether it is written.
    std::vector<std::pair<std::uintptr_t, bool>> starts;
    for (const Column& column : columns_) {
      check_length("b", column.b.extent(0), rows);
      check_length("x", column.x.extent(0), rows);
      starts.emplace_back(reinterpret_cast<std::uintptr_t>(column.b.data()), false);
      starts.emplace_back(reinterpret_cast<std::uintptr_t>(column.x.data()), true);
    }
    std::ranges::sort(starts);
    const auto clash = [rows](const auto& lower, const auto& upper) {
      return (lower.second || upper.second) && upper.first - lower.first < rows * sizeof(Scalar);
    };
    if (std::ranges::adjacent_find(starts, clash) != starts.end()) {
      throw Error("b and x overlap in memory.");
    }
    if (system_.matrix && checksum_of_values() != checksum_) {
      throw Error(
          "The matrix's values have changed since the solver took them. Call update_values first.");
    }
  });
}

template <class Scalar>
void SystemRunner<Scalar>::check_declared_null_vectors() {
  if (are_null_vectors_checked_ || !system_.matrix || null_space_.declared().empty()) return;
  const Product<Scalar> product(*system_.matrix);
  const Scratch<Scalar> image = borrow_vector();
  int number = system_.matrix->base();
  for (const ConstArray<Scalar>& vector : null_space_.declared()) {
    product.apply(vector, image.view());
    const double left =
        ops().norms(image.view(), survey_->weights).scaled / ops().norms(vector).plain;
    if (!(left <= std::sqrt(epsilon<Scalar>))) {
      throw CollectiveError(message("Declared vector ", number,
                                    " is no null vector: with the rows ",
                                    "equilibrated, the matrix leaves ", left, " of its norm."));
    }
    ++number;
  }
  are_null_vectors_checked_ = true;
}

/// The caller's operator may not be ready before the first solve, so it is surveyed here.
template <class Scalar>
void SystemRunner<Scalar>::weigh_rows() {
  if (are_rows_weighed_) return;
  if (!survey_) {
    survey_ = survey_rows(parts_->product());
    // So rough an estimate would only add noise to the test of a well-scaled system.
    if (!survey_->is_badly_scaled()) survey_->weights = {};
  }
  parts_->weigh_rows(*survey_);
  are_rows_weighed_ = true;
}

template <class Scalar>
void SystemRunner<Scalar>::project_b() {
  const Subspace<Scalar>* const left = null_space_.left();
  if (column_->is_b_projected || left == nullptr) return;
  column_->is_b_projected = true;
  column_->split = SplitRhs<Scalar>::of(column_->b, *left, survey_->weights, ops());
}

template <class Scalar>
ConstArray<Scalar> SystemRunner<Scalar>::b_in_range() const {
  return column_->split ? column_->split->in_range() : column_->b;
}

/// Whether the iterate should replace the guess. If not, `result` becomes that of the guess.
template <class Scalar>
bool SystemRunner<Scalar>::keeps_iterate(Result& result) const {
  const bool is_scaled = survey_->is_badly_scaled();
  const double before = is_scaled ? result.guess_scaled_residual : result.guess_residual;
  const double after = is_scaled ? result.scaled_residual : result.relative_residual;
  const bool met_before =
      std::max(result.guess_residual, result.guess_scaled_residual) <= tolerance();
  const bool meets = std::max(result.relative_residual, result.scaled_residual) <= tolerance();
  // At the rounding limit a step of refinement may lower the error and raise the residual.
  constexpr double rounding_noise = 8;
  if (result.converged()) return true;
  if (met_before ? meets && after <= rounding_noise * before : after <= before) return true;
  result.relative_residual = result.guess_residual;
  result.scaled_residual = result.guess_scaled_residual;
  result.error_estimate = met_before ? before : std::numeric_limits<double>::infinity();
  return false;
}

/// The projection rounds x, so its residual is found again, and mended if need be.
template <class Scalar>
void SystemRunner<Scalar>::project_x(Result& result, Stopping stopping) {
  null_space_.right()->remove_from(column_->x);
  parts_->load(b_in_range(), column_->x);
  const Result earlier = std::move(result);
  stopping.max_iterations = earlier.converged() ? stopping.max_iterations - earlier.iterations : 0;
  if (stopping.on_progress) {
    stopping.on_progress = [&, tell = stopping.on_progress](int iteration, double residual) {
      tell(earlier.iterations + iteration, residual);
    };
  }
  result = parts_->iterate(stopping);
  if (keeps_iterate(result) && result.iterations > 0) parts_->unload(column_->x);
  if (!earlier.converged() && !result.converged()) result.reason = earlier.reason;
  join_runs(earlier, result);
}

template <class Scalar>
int SystemRunner<Scalar>::columns_in_step() const {
  return parts_->columns_in_step();
}

template <class Scalar>
std::vector<StageRunner::Outcome> SystemRunner<Scalar>::run(const std::vector<int>& columns,
                                                            const std::vector<Stopping>& given) {
  const Stopwatch watch;
  weigh_rows();
  check_declared_null_vectors();
  const int count = static_cast<int>(columns.size());
  const int base = system_.matrix ? system_.matrix->base() : 0;
  std::vector<Stopping> stoppings = given;
  for (int j = 0; j < count; ++j) {
    select(columns[j]);
    project_b();
    if (column_->split)
      stoppings[j].tolerance =
          std::min(given[j].tolerance, column_->split->tolerance_in_range(tolerance()));
    if (columns_.size() == 1) {
      parts_->load(b_in_range(), column_->x);
    } else {
      const std::string column = message("Column ", columns[j] + base, " of ");
      parts_->load(b_in_range(), column_->x, j, column + "b", column + "the guess x");
    }
  }
  std::vector<Result> results = parts_->iterate(stoppings);
  std::vector<Outcome> outcomes;
  for (int j = 0; j < count; ++j) {
    select(columns[j]);
    Result& result = results[j];
    if (keeps_iterate(result)) {
      parts_->unload(column_->x, j);
      if (null_space_.right() != nullptr) project_x(result, stoppings[j]);
    }
    const double gain = survey_->is_badly_scaled()
                            ? result.guess_scaled_residual / result.scaled_residual
                            : result.guess_residual / result.relative_residual;
    outcomes.push_back({std::move(result), gain});
  }
  system_.exec.fence();
  const double share = watch.seconds() / count;
  for (Outcome& outcome : outcomes) outcome.result.seconds.total = share;
  return outcomes;
}

template <class Scalar>
std::optional<double> SystemRunner<Scalar>::probe(const Stopping& stopping) {
  weigh_rows();
  const Scratch<Scalar> b = borrow_vector();
  const Scratch<Scalar> y = borrow_vector();
  make_probe<Scalar>(system_.exec, system_.partition, survey_->weights, b.view(), y.view());
  if (null_space_.left() != nullptr) null_space_.left()->remove_from(b.view());
  parts_->load(b.view(), y.view());
  const Result result = parts_->iterate(stopping);
  if (!result.converged() && result.reason != StopReason::recurrence_met_tolerance) return {};
  if (result.rhs_norm == 0) return 0;
  parts_->unload(y.view());
  if (null_space_.right() != nullptr) null_space_.right()->remove_from(y.view());
  return ops().norms(y.view()).plain / ops().norms(b.view(), survey_->weights).scaled;
}

template <class Scalar>
void SystemRunner<Scalar>::refine() {
  constexpr int most_steps = 6;
  const Stopping rough{1e-3, 3};
  const Scratch<Scalar> r = borrow_vector();
  const Scratch<Scalar> step = borrow_vector();
  double last_size = ops().norms(column_->x).plain;
  for (int count = 0; count < most_steps; ++count) {
    exact_residual<Scalar>(*system_.matrix, b_in_range(), column_->x, r.view());
    if (!std::isfinite(ops().max_norm(r.view()))) return;
    if (null_space_.left() != nullptr) null_space_.left()->remove_from(r.view());
    Kokkos::deep_copy(system_.exec, step.view(), Scalar{0});
    parts_->load(r.view(), step.view());
    parts_->iterate(rough);
    parts_->unload(step.view());
    // Steps that do not shrink are noise.
    const double size = ops().norms(step.view()).plain;
    if (!(size < last_size / 2)) return;
    ops().waxpby(1, column_->x, 1, step.view(), column_->x);
    last_size = size;
  }
}

template <class Scalar>
Magnitudes SystemRunner<Scalar>::magnitudes() const {
  if (!system_.matrix) return {};
  const Scratch<Scalar> terms = borrow_vector();
  add_up_terms<Scalar>(*system_.matrix, column_->x, terms.view());
  const Norms of_terms = ops().norms(terms.view(), survey_->weights);
  const Norms of_b = ops().norms(b_in_range(), survey_->weights);
  return {epsilon<Scalar> * of_terms.plain / of_b.plain,
          epsilon<Scalar> * of_terms.scaled / of_b.scaled,
          of_b.scaled / ops().norms(column_->x).plain};
}

template <class Scalar>
bool SystemRunner<Scalar>::has_weak_links(double share) const {
  return polychrome::has_weak_links(*system_.matrix, *survey_, share);
}

template <class Scalar>
bool SystemRunner<Scalar>::finds_b_out_of_range() {
  if (is_auxiliary_ || !null_space_.may_find_left()) return false;
  const Matrix<Scalar> adjoint = conjugate_transpose(*system_.matrix);
  const Product<Scalar> product(adjoint);
  const Scratch<Scalar> rhs = borrow_vector();
  const Scratch<Scalar> y = borrow_vector();
  null_space_.find_left(survey_->weights, [&](const Array<Scalar>& w, double size) {
    product.apply(w, rhs.view(), -1);
    const double share_left = ops().norms(rhs.view()).plain / size;
    const double goal = std::pow(epsilon<Scalar>, 0.85);
    if (share_left <= goal) return true;
    Options options;
    options.tolerance = goal / share_left;
    options.max_factor_entries = options_.max_factor_entries;
    SystemRunner runner(system_of(adjoint), options);
    runner.is_auxiliary_ = true;
    Fallback fallback(runner, runner.options(), global_rows(), is_single<Scalar>);
    Kokkos::deep_copy(system_.exec, y.view(), Scalar{0});
    const Result result = runner.solve({rhs.view()}, {y.view()}, fallback).front();
    ops().waxpby(1, w, 1, y.view(), w);
    return result.relative_residual * share_left <= std::pow(epsilon<Scalar>, 0.7);
  });
  project_b();
  return column_->split && column_->split->least_residual() > tolerance() / 100;
}

template <class Scalar>
std::vector<Result> SystemRunner<Scalar>::solve(const std::vector<ConstArray<Scalar>>& b,
                                                const std::vector<Array<Scalar>>& x,
                                                Fallback& fallback) {
  columns_.clear();
  for (std::size_t j = 0; j < b.size(); ++j) {
    columns_.push_back({ConstArray<Scalar>(b[j].data(), b[j].extent(0)),
                        Array<Scalar>(x[j].data(), x[j].extent(0))});
  }
  check_arguments();
  std::vector<double> least_tolerances;
  for (Column& column : columns_) {
    column.least_tolerance = relative_to<Scalar>(options_.absolute_tolerance, ops(), column.b);
    least_tolerances.push_back(column.least_tolerance);
  }
  std::vector<Result> results = fallback.solve(least_tolerances);
  for (int j = 0; j < std::ssize(results); ++j) {
    select(j);
    if (column_->split) column_->split->judge_whole(results[j], tolerance());
  }
  columns_.clear();
  return results;
}

template <class Scalar>
std::vector<LevelSummary> SystemRunner<Scalar>::levels() const {
  return parts_->levels();
}

#define POLYCHROME_INSTANTIATE(Scalar) template class SystemRunner<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
