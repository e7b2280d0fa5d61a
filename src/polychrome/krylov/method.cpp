// The loop of a solve: passes of steps between true residuals, for one column or several in step.
#include <algorithm>
#include <utility>

#include <polychrome/backend/graph_capture.hpp>
#include <polychrome/core/stopwatch.hpp>
#include <polychrome/krylov/driver.hpp>
#include <polychrome/krylov/method.hpp>

namespace polychrome {

template <class Scalar>
class KrylovMethod<Scalar>::Lockstep {
 public:
  using Maker = std::function<std::unique_ptr<Driver<Scalar>>()>;

  explicit Lockstep(Maker make_driver)
      : make_driver_(std::move(make_driver)),
        drivers_(first_of(make_driver_)),
        queue_(matrix()),
        captures_(drivers_.front()->restart()) {}

  std::vector<Result> solve(const ConstBlock<Scalar>& b, const Block<Scalar>& x,
                            const LinearOperator<Scalar>* preconditioner,
                            const std::vector<Stopping>& stoppings,
                            const RowWeights<Scalar>& weights) {
    const Stopwatch watch;
    while (std::ssize(drivers_) < b.count) drivers_.push_back(make_driver_());
    Columns columns;
    for (int j = 0; j < b.count; ++j) {
      columns.push_back(drivers_[j].get());
      columns.back()->begin(queue_, b[j], x[j], preconditioner, stoppings[j], weights);
    }
    if (!is_checked) check_and_allocate(columns, preconditioner, stoppings);
    is_checked = checks_once;
    is_capturable_ =
        matrix().is_capturable() && (preconditioner == nullptr || preconditioner->is_capturable());
    // A captured graph holds addresses, Kokkos's own scratch among them, that may not outlast a
    // solve.
    captured_.clear();
    steps_queued_ = 0;
    // Beside the wait for other ranks, timing costs nothing. Timed steps are never captured.
    times_all_ = stoppings.front().exact_times || matrix().comm().size() > 1;
    queue_.begin_solve();

    find_true_residuals(columns);
    for (Driver<Scalar>* column : columns) {
      if (column->rescales()) find_true_residuals({column});
    }
    while (true) {
      std::erase_if(columns, std::mem_fn(&Driver<Scalar>::stops_by_true_residual));
      run_pass(columns);
      std::erase_if(columns, std::mem_fn(&Driver<Scalar>::stops_by_recurrence));
      if (columns.empty()) break;
      find_true_residuals(columns);
    }
    queue_.wait();
    const SolveTimes share = share_of_times(watch.seconds(), b.count);
    std::vector<Result> results;
    for (int j = 0; j < b.count; ++j) {
      results.push_back(drivers_[j]->take_result());
      results.back().seconds = share;
    }
    return results;
  }

  bool checks_once = false;
  bool is_checked = false;

 private:
  using Columns = std::vector<Driver<Scalar>*>;

  static std::vector<std::unique_ptr<Driver<Scalar>>> first_of(const Maker& make_driver) {
    std::vector<std::unique_ptr<Driver<Scalar>>> drivers;
    drivers.push_back(make_driver());
    return drivers;
  }

  const LinearOperator<Scalar>& matrix() const { return drivers_.front()->matrix(); }

  void check_and_allocate(const Columns& columns, const LinearOperator<Scalar>* preconditioner,
                          const std::vector<Stopping>& stoppings) const {
    const int count = static_cast<int>(columns.size());
    for (const Stopping& stopping : stoppings) check_stopping(matrix().comm(), stopping);
    matrix().comm().all_or_none([&] {
      if (preconditioner != nullptr && !preconditioner->has_layout_of(matrix())) {
        throw Error("The preconditioner and the operator order their vectors differently.");
      }
      for (Driver<Scalar>* column : columns) column->check_and_allocate();
      matrix().reserve_columns(count);
      if (preconditioner != nullptr) preconditioner->reserve_columns(count);
    });
  }

  void find_true_residuals(const Columns& columns) {
    queue_.set_timing(times_all_);
    queue_.side_by_side(static_cast<int>(columns.size()),
                        [&](int j) { columns[j]->queue_true_residual(); });
    look(columns);
  }

  void look(const Columns& columns) {
    for (Driver<Scalar>* column : columns) column->queue_look();
    queue_.wait();
  }

  /// A column whose pass ends early waits for the others.
  void run_pass(const Columns& columns) {
    queue_.set_timing(times_all_);
    for (Driver<Scalar>* column : columns) column->open_pass();
    const auto is_over = [](const Driver<Scalar>* column) { return column->steps_to_queue() == 0; };
    Columns running = columns;
    int steps = 0;
    for (std::erase_if(running, is_over); !running.empty(); std::erase_if(running, is_over)) {
      forget_other_captures(running);
      int batch = Progress::steps_kept;
      for (const Driver<Scalar>* column : running)
        batch = std::min(batch, column->steps_to_queue());
      for (; batch > 0; --batch, ++steps)
        queue_or_launch_graph(running, running.front()->restarts() ? steps : 0);
      look(running);
      for (Driver<Scalar>* column : running) column->record_steps();
    }
    queue_.set_timing(times_all_);
    for (Driver<Scalar>* column : columns) column->close_pass();
  }

  void forget_other_captures(const Columns& running) {
    std::vector<std::pair<const void*, double>> present;
    for (const Driver<Scalar>* column : running) present.emplace_back(column, column->aim());
    if (present != captured_) std::ranges::fill(captures_, StepCapture{});
    captured_ = std::move(present);
  }

  void queue_or_launch_graph(const Columns& running, int step) {
    // A prime, so that in time every step of a restarted method is sampled.
    constexpr int sampling_period = 17;
    // A capture costs about as much as this many launches of its graph save.
    constexpr int runs_before_capture = 8;
    queue_.set_timing(times_all_ || steps_queued_++ % sampling_period == 0);
    const auto queue_step = [&] {
      queue_.side_by_side(static_cast<int>(running.size()),
                          [&](int j) { running[j]->queue_step(step); });
    };
    StepCapture& slot = captures_[step];
    if (queue_.is_timing() || !is_capturable_ || ++slot.runs < runs_before_capture) {
      queue_step();
    } else {
      slot.capture.run(matrix().exec(), this, running.front(), queue_step);
    }
  }

  // If only some steps were timed, the whole time is shared out as theirs was.
  SolveTimes share_of_times(double total, int columns) {
    SolveTimes all = queue_.seconds();
    const double timed = all.preconditioner + all.matrix + all.dots + all.updates;
    const double factor = times_all_ || timed == 0 ? 1 : total / timed;
    for (double* account : {&all.preconditioner, &all.matrix, &all.dots, &all.updates})
      *account *= factor / columns;
    all.reductions /= columns;
    all.total = total / columns;
    return all;
  }

  struct StepCapture {
    int runs = 0;
    GraphCapture capture;
  };

  Maker make_driver_;
  std::vector<std::unique_ptr<Driver<Scalar>>> drivers_;
  StepQueue<Scalar> queue_;

  // The rest belongs to the present solve.
  std::vector<StepCapture> captures_;
  /// The columns that the captures are of, with their aims.
  std::vector<std::pair<const void*, double>> captured_;
  bool is_capturable_ = false;
  std::int64_t steps_queued_ = 0;
  bool times_all_ = false;
};

template <class Scalar>
KrylovMethod<Scalar>::KrylovMethod(std::function<std::unique_ptr<Driver<Scalar>>()> make_driver)
    : lockstep_(std::make_unique<Lockstep>(std::move(make_driver))) {}
template <class Scalar>
KrylovMethod<Scalar>::KrylovMethod(KrylovMethod&&) noexcept = default;
template <class Scalar>
KrylovMethod<Scalar>& KrylovMethod<Scalar>::operator=(KrylovMethod&&) noexcept = default;
template <class Scalar>
KrylovMethod<Scalar>::~KrylovMethod() = default;

template <class Scalar>
Result KrylovMethod<Scalar>::solve(const ConstArray<Scalar>& b, const Array<Scalar>& x,
                                   const LinearOperator<Scalar>* preconditioner,
                                   const Stopping& stopping, const RowWeights<Scalar>& weights) {
  return std::move(lockstep_->solve(b, x, preconditioner, {stopping}, weights).front());
}

template <class Scalar>
std::vector<Result> KrylovMethod<Scalar>::solve_block(const ConstBlock<Scalar>& b,
                                                      const Block<Scalar>& x,
                                                      const LinearOperator<Scalar>* preconditioner,
                                                      const std::vector<Stopping>& stoppings,
                                                      const RowWeights<Scalar>& weights) {
  return lockstep_->solve(b, x, preconditioner, stoppings, weights);
}

template <class Scalar>
void KrylovMethod<Scalar>::check_only_once() {
  lockstep_->checks_once = true;
}

#define POLYCHROME_INSTANTIATE(Scalar) template class KrylovMethod<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
