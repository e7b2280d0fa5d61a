#include <algorithm>

#include <polychrome/comm/sum_across_ranks.hpp>
#include <polychrome/core/stopwatch.hpp>
#include <polychrome/krylov/step_queue.hpp>

namespace polychrome {

template <class Scalar>
void StepQueue<Scalar>::side_by_side(int columns, const std::function<void(int)>& step) {
  if (columns == 1) return step(0);
  std::vector<std::deque<Work>> steps(columns);
  for (int j = 0; j < columns; ++j) {
    writing_ = &steps[j];
    step(j);
  }
  writing_ = nullptr;
  for (bool has_more = true; has_more;) {
    std::vector<Application> applications;
    std::vector<Total> totals;
    for (std::deque<Work>& left : steps) {
      // A column's kernels run back to back, so each finds the vectors of the last in the cache.
      for (; !left.empty() && left.front().index() == 0; left.pop_front())
        std::get<0>(left.front())();
      if (left.empty()) continue;
      if (const auto* const total = std::get_if<Total>(&left.front())) {
        totals.push_back(*total);
      } else {
        applications.push_back(std::get<Application>(left.front()));
      }
      left.pop_front();
    }
    if (!applications.empty()) apply_all(applications);
    if (!totals.empty()) add_all(totals);
    has_more = !applications.empty() || !totals.empty();
  }
}

template <class Scalar>
void StepQueue<Scalar>::apply(const Application& application) {
  if (writing_ == nullptr) return apply_all({application});
  writing_->emplace_back(application);
}

template <class Scalar>
void StepQueue<Scalar>::add_across_ranks(const Total& total) {
  if (writing_ == nullptr) return add_all({total});
  writing_->emplace_back(total);
}

template <class Scalar>
void StepQueue<Scalar>::apply_all(const std::vector<Application>& columns) {
  ConstBlock<Scalar> x;
  Block<Scalar> y;
  ConstBlock<Scalar> with;
  Block<Sum> dots;
  for (const Application& column : columns) {
    x.append(column.x);
    y.append(column.y);
    if (length(column.dot) == 0) continue;
    with.append(column.with);
    dots.append(column.dot);
  }
  columns.front().op->apply_to_block(x, y, with, dots);
  charge(*columns.front().account);
}

template <class Scalar>
void StepQueue<Scalar>::add_all(const std::vector<Total>& columns) {
  for (const auto& [on_device, on_host] : columns) Kokkos::deep_copy(exec_, on_host, on_device);
  exec_.fence();
  const Stopwatch watch;
  std::vector<Sum> sums;
  for (const Total& total : columns)
    sums.insert(sums.end(), total.on_host.data(), total.on_host.data() + length(total.on_host));
  sum_across_ranks(comm_, sums.data(), sums.size());
  seconds_.reductions += watch.seconds();
  const Sum* next = sums.data();
  for (const auto& [on_device, on_host] : columns) {
    std::copy_n(next, length(on_host), on_host.data());
    next += length(on_host);
    Kokkos::deep_copy(exec_, on_device, on_host);
  }
  charge(seconds_.dots);
}

template <class Scalar>
void StepQueue<Scalar>::begin_solve() {
  timeline_.collect();
  writing_ = nullptr;
  is_timing_ = false;
  seconds_ = {};
}

template <class Scalar>
void StepQueue<Scalar>::set_timing(bool on) {
  if (on && !is_timing_) timeline_.start();
  is_timing_ = on;
}

template <class Scalar>
void StepQueue<Scalar>::wait() {
  exec_.fence();
  timeline_.collect();
  is_timing_ = false;
}

template <class Scalar>
void StepQueue<Scalar>::charge(double& account) {
  if (is_timing_) timeline_.charge(account);
}

#define POLYCHROME_INSTANTIATE(Scalar) template class StepQueue<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
