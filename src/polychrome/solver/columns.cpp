// The part of Fallback that takes the columns of a solve through the stages. They make their first
// run together, and whatever one of them still needs after that, it does alone.
#include <algorithm>
#include <deque>
#include <utility>

#include <polychrome/solver/course.hpp>

namespace polychrome {

/// The observer hears of each iteration once, from the first column that takes it.
void Fallback::run_together(const std::vector<Course*>& courses) {
  std::vector<int> columns;
  std::vector<Stopping> stoppings;
  int told = 0;
  for (const Course* course : courses) {
    columns.push_back(course->column);
    stoppings.push_back(stopping_for(*course));
    if (!on_progress_) continue;
    stoppings.back().on_progress = [&](int iteration, double residual) {
      if (iteration > told) on_progress_(told = iteration, residual);
    };
  }
  auto outcomes = runner_.run(columns, stoppings);
  for (std::size_t j = 0; j < courses.size(); ++j) {
    Course& course = *courses[j];
    take_outcome(course, std::move(outcomes[j]));
    if (info_of(stage().preconditioner).has(Trait::keeps_transfers) && !is_stale_) {
      age_.note_run(course.result.iterations, course.gain);
    }
  }
}

/// After a run with that set-up. False if the run failed, and another column has since moved on.
bool Fallback::finishes(Course& course, int set_up) {
  Result& result = course.result;
  set_up_first_possible();
  if (set_up != set_ups_ && !result.converged() && course.iterations_left > 0) {
    course.abandoned.push_back({result.solver, result.preconditioner, describe(result.reason),
                                result.iterations, result.seconds.total});
    return false;
  }
  runner_.select(course.column);
  while (!settles(course) && move_on(course)) run_together({&course});
  name_cause(course);
  result.abandoned = std::move(course.abandoned);
  result.abandoned.insert(result.abandoned.end(), abandoned_.begin(), abandoned_.end());
  abandoned_.clear();
  result.levels = runner_.levels();
  proven_.reset();
  // The fault may lie with this b, so the next one starts with the fastest stage again.
  const bool has_served = result.succeeded() || course.is_at_rounding_limit;
  if (!has_served || !is_set_up_) move_to(0);
  return true;
}

std::vector<Result> Fallback::solve(const std::vector<double>& least_tolerances) {
  get_ready();
  const double relative = options_.tolerance.value_or(default_tolerance(is_single_precision_));
  std::deque<Course> courses;
  std::deque<Course*> waiting;
  for (const double least : least_tolerances) {
    courses.push_back({static_cast<int>(courses.size()), std::max(relative, least),
                       options_.tolerance || least >= relative,
                       traits_.defeats_cg ? 0 : options_.max_iterations});
    waiting.push_back(&courses.back());
  }
  while (!waiting.empty()) {
    get_ready();
    // Blocks of equal widths, since a narrow one takes longer for each column.
    const int width = runner_.columns_in_step();
    const auto blocks = (std::ssize(waiting) + width - 1) / width;
    const auto end = waiting.begin() + (std::ssize(waiting) + blocks - 1) / blocks;
    std::vector<Course*> block(waiting.begin(), end);
    waiting.erase(waiting.begin(), end);
    run_together(block);
    // Those that have converged go first, while their stage is still set up.
    std::ranges::stable_partition(block,
                                  [](const Course* course) { return course->result.converged(); });
    const int set_up = set_ups_;
    for (Course* course : block) {
      if (!finishes(*course, set_up)) waiting.push_back(course);
    }
  }
  std::vector<Result> results;
  results.reserve(courses.size());
  for (Course& course : courses) results.push_back(std::move(course.result));
  return results;
}

}  // namespace polychrome
