// Times one library on one matrix, and checks its answer. All ranks see the same times.
#pragma once

#include <iomanip>

#include <polychrome/comm/timing.hpp>

#include "common/sampling.hpp"
#include "library_under_test.hpp"
#include "reference.hpp"

namespace polychrome::bench {

class Checker {
 public:
  explicit Checker(const System& system)
      : system_(system),
        solution_(random_vector(system, 1)),
        image_(plain_product(system, solution_)),
        input_(allocate<double>("compare::input", system.csr.rows())),
        output_(allocate<double>("compare::output", system.csr.rows())) {}

  const Array<double>& input() const { return input_; }
  const Array<double>& output() const { return output_; }

  /// What the last library took to set up and make one step.
  double start_seconds() const { return start_seconds_; }

  void time_product(const LibraryUnderTest& tested, Entry& entry) {
    Kokkos::deep_copy(system_.exec, input_, solution_);
    Kokkos::deep_copy(system_.exec, output_, 0.0);
    Prepared prepared;
    const auto set_up = [&] { return time_set_up(tested, {}, prepared); };
    const double set_up_seconds = entry.is_ours ? median_of(0.05, set_up) : set_up();
    const double first = seconds(prepared.run);
    start_seconds_ = set_up_seconds + first;
    const double product = time_kernel(first, prepared.run);
    require_below("error", relative_error(system_, output_, image_), 1e-11);
    entry.figures = {{"product", product}};
    if (!entry.is_ours) return;
    // What a product on 32-bit CSR must move, whatever ours does.
    const double traffic =
        total(12.0 * static_cast<double>(system_.csr.entries()) + 20.0 * system_.csr.rows());
    entry.remark = message(std::setprecision(4), traffic / product * 1e-9, " GB/s, set-up ",
                           show_seconds(set_up_seconds), ", ", megabytes(prepared));
  }

  /// Colourings differ, and so do the answers. Each must leave the solution as it is, and make
  /// progress from a random guess. A right sweep may raise the error, but it still solves the
  /// equations that it relaxes last.
  void time_sweep(const LibraryUnderTest& tested, Entry& entry) {
    Kokkos::deep_copy(system_.exec, input_, image_);
    Prepared prepared;
    const double set_up = median_of(0.1, [&] { return time_set_up(tested, {}, prepared); });
    Kokkos::deep_copy(system_.exec, output_, random_vector(system_, 2));
    const double before = relative_error(system_, output_, solution_);
    const double first = seconds(prepared.run);
    start_seconds_ = set_up + first;
    const double reduction = relative_error(system_, output_, solution_) / before;
    if (!(reduction < 0.99)) {
      require_below("least residual", least_error(system_, plain_product(system_, output_), image_),
                    1e-10);
    }
    Kokkos::deep_copy(system_.exec, output_, solution_);
    prepared.run();
    // What raises an error raises rounding errors too.
    require_below("drift", relative_error(system_, output_, solution_) / std::max(reduction, 1.0),
                  1e-8);
    const double whole = time_kernel(first, prepared.run);
    entry.figures = {{"set-up", set_up},
                     {"sweep", time_kernel(first, prepared.run_bare)},
                     {"sweep in the caller's order", whole}};
    entry.remark = message("error x", std::setprecision(2), reduction,
                           prepared.bytes > 0 ? ", " + megabytes(prepared) : "");
  }

  void time_solve(const LibraryUnderTest& tested, SolveTask task, Entry& entry) {
    Kokkos::deep_copy(system_.exec, input_, solution_);
    system_.exec.fence();
    tested.hand_over();
    if (!tested.watches_clock) {
      SolveTask probe = task;
      probe.max_iterations = 10;
      const Trial trial = try_solve(tested, probe);
      task.max_iterations = static_cast<int>(std::clamp(
          task.max_seconds / trial.seconds_per_iteration(), 10.0, 1.0 * task.max_iterations));
    }
    std::map<double, Trial> trials;
    const double seconds_in_all = median_of(0.3, [&] {
      const Trial trial = try_solve(tested, task);
      return trials.emplace(trial.set_up + trial.solve, trial).first->first;
    });
    const Trial& median = trials.at(seconds_in_all);
    start_seconds_ = median.set_up + median.seconds_per_iteration();
    const double residual = relative_error(system_, plain_product(system_, output_), input_);
    entry.was_cut_short = median.progress.was_cut_short;
    entry.remark =
        message(median.progress.iterations, " its, set-up ", show_seconds(median.set_up));
    if (entry.was_cut_short) {
      entry.remark += message(", cut short at ", std::setprecision(2), residual);
    } else {
      // The margin is for rounding in the product that checks.
      require_below("residual", residual, 1.05 * task.tolerance);
    }
    entry.figures = {{"set-up and solve", seconds_in_all}, {"solve", median.solve}};
  }

 private:
  struct Trial {
    double set_up = 0;
    double solve = 0;
    Progress progress;

    double seconds_per_iteration() const { return solve / std::max(progress.iterations, 1); }
  };

  static void require_below(const char* what, double value, double limit) {
    if (!(value <= limit)) throw CollectiveError(message("WRONG ANSWER, ", what, ' ', value));
  }

  double total(double share) const { return system_.comm().reduce(Reduction::sum, share); }

  std::string megabytes(const Prepared& prepared) const {
    return message(std::setprecision(5),
                   std::round(total(static_cast<double>(prepared.bytes)) * 1e-5) / 10, " MB");
  }

  double seconds(const std::function<void()>& work) const {
    system_.comm().barrier();
    return system_.comm().reduce(Reduction::max, seconds_for(system_.exec, work));
  }

  double time_set_up(const LibraryUnderTest& tested, const SolveTask& task,
                     Prepared& prepared) const {
    prepared = {};
    return seconds([&] { prepared = tested.set_up(task); });
  }

  double time_kernel(double first_seconds, const std::function<void()>& kernel) const {
    if (first_seconds > 0.1) return seconds(kernel);
    const KernelTimer timer(system_.exec, system_.comm(), kernel);
    return median_of(0.1, [&] { return timer.seconds_per_call(); });
  }

  Trial try_solve(const LibraryUnderTest& tested, const SolveTask& task) const {
    Kokkos::deep_copy(system_.exec, output_, 0.0);
    Prepared prepared;
    Trial trial;
    // A peer may work on a stream of its own, so these wait for the whole device.
    trial.set_up = seconds([&] {
      prepared = tested.set_up(task);
      Kokkos::fence();
    });
    trial.solve = seconds([&] {
      trial.progress = prepared.run();
      Kokkos::fence();
    });
    return trial;
  }

  const System& system_;
  /// A random vector, and the matrix times it.
  ConstArray<double> solution_;
  ConstArray<double> image_;
  Array<double> input_;
  Array<double> output_;
  double start_seconds_ = 0;
};

}  // namespace polychrome::bench
