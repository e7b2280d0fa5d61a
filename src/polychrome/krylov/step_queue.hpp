// Queues and times the work of a solve's steps, and makes one step of those of several columns.
//
// A step decides nothing on the host. So each column's step can be written down first, and then
// all can be run side by side: their products become one with a Block, and their sums one message.
#pragma once

#include <deque>
#include <functional>
#include <variant>
#include <vector>

#include <polychrome/backend/timeline.hpp>
#include <polychrome/krylov/result.hpp>
#include <polychrome/linalg/linear_operator.hpp>

namespace polychrome {

template <class Scalar>
class StepQueue {
 public:
  using Sum = Wide<Scalar>;

  /// y = A x, and this rank's share of with . y if `dot` is not empty.
  struct Application {
    const LinearOperator<Scalar>* op;
    double* account;
    ConstArray<Scalar> x;
    Array<Scalar> y;
    ConstArray<Scalar> with = {};
    Array<Sum> dot = {};
  };
  /// Adds up across ranks, through a copy on the host.
  struct Total {
    Array<Sum> on_device;
    PinnedArray<Sum> on_host;
  };

  explicit StepQueue(const VectorSpace<Scalar>& space)
      : exec_(space.exec()), comm_(space.comm()), timeline_(exec_) {}

  /// Collective. Calls step(j) for each j below `columns`, and merges what they queue. That must be
  /// the same sequence of applications and totals, with any kernels between.
  void side_by_side(int columns, const std::function<void(int)>& step);

  /// Outside side_by_side(), these three queue their work at once.
  template <class Launch>
  void queue_kernel(double& account, const Launch& launch) {
    const auto timed = [this, &account, launch] {
      launch();
      charge(account);
    };
    if (writing_ == nullptr) return timed();
    writing_->emplace_back(timed);
  }
  void apply(const Application& application);
  void add_across_ranks(const Total& total);

  /// Forgets the times so far.
  void begin_solve();
  void set_timing(bool on);
  bool is_timing() const { return is_timing_; }
  /// Waits for all that was queued.
  void wait();
  SolveTimes& seconds() { return seconds_; }

 private:
  using Work = std::variant<std::function<void()>, Application, Total>;

  void apply_all(const std::vector<Application>& columns);
  void add_all(const std::vector<Total>& columns);
  void charge(double& account);

  Execution exec_;
  Communicator comm_;
  Timeline timeline_;
  bool is_timing_ = false;
  SolveTimes seconds_;
  /// The step that is being written down, or null if work is queued at once.
  std::deque<Work>* writing_ = nullptr;
};

}  // namespace polychrome
