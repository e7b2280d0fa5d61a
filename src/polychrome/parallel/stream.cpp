#include <algorithm>

#include <polychrome/backend/device.hpp>
#include <polychrome/backend/intrinsics.hpp>
#include <polychrome/core/hash.hpp>
#include <polychrome/parallel/loops.hpp>
#include <polychrome/parallel/stream.hpp>

namespace polychrome {
namespace {

/// Elements that one work item moves, as the sparse kernels' items do.
constexpr Index run = tuning::rows_per_item;

// Memory moves zeros faster than real data on some devices.
Array<double> random_array(const Execution& exec, std::size_t bytes) {
  return tabulate<double>(
      exec, "polychrome::stream::array", static_cast<Index>(bytes / sizeof(double)) / run * run,
      KOKKOS_LAMBDA(Index i) { return uniform_random(0, i); });
}

}  // namespace

double StreamKernels::ample_bytes(double sharing_ranks) {
  constexpr double most = 6e9;
  if (tuning::on_gpu) return most / sharing_ranks;
  return std::min(std::max(400e6 / sharing_ranks, 100e6 * host_thread_count()), most);
}

StreamKernels::StreamKernels(const Execution& exec, std::size_t bytes)
    : exec_(exec),
      a_(random_array(exec, bytes / 3)),
      b_(random_array(exec, bytes / 3)),
      c_(random_array(exec, bytes / 3)) {}

void StreamKernels::triad() const {
  double* const a = a_.data();
  const double* const b = b_.data();
  const double* const c = c_.data();
  for_each(
      exec_, "polychrome::stream::triad", length(a_),
      KOKKOS_LAMBDA(Index i) { a[i] = b[i] + 3 * c[i]; });
}

void StreamKernels::read() const {
  double* const a = a_.data();
  const double* const b = b_.data();
  const double* const c = c_.data();
  for_each(
      exec_, "polychrome::stream::read", length(a_) / run, KOKKOS_LAMBDA(Index item) {
        const Index first = item * run;
        prefetch_ahead(a + first);
        prefetch_ahead(b + first);
        prefetch_ahead(c + first);
        double sum = 0;
        for (Index i = first; i < first + run; ++i) sum += a[i] + b[i] + c[i];
        // Never true, but the compiler cannot know, so it keeps the loads.
        if (sum < 0) a[first] = sum;
      });
}

}  // namespace polychrome
