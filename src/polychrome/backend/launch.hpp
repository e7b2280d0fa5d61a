// Launches a Kokkos functor on a GPU in teams of a chosen size.
//
// A range policy picks the size itself, and searches for it at each launch, which takes a sixth of
// the time of a small product.
#pragma once

#include <polychrome/backend/gpu_runtime.hpp>
#include <polychrome/backend/tuning.hpp>
#include <polychrome/parallel/loops.hpp>

#if POLYCHROME_GPU

namespace polychrome {

template <unsigned threads, unsigned resident, class Body>
__global__ void __launch_bounds__(threads, resident)
    run_range(Index begin, Index count, Body body) {
  const unsigned i = blockIdx.x * blockDim.y + threadIdx.y;
  if (i < static_cast<unsigned>(count)) body(begin + static_cast<Index>(i));
}

/// Queues body(i) for i in [begin, end). Bounds is a Kokkos::LaunchBounds that allows
/// `largest_team`.
template <class Bounds, class Body>
void launch(const Execution& exec, const char* label, Index begin, Index end, const Body& body,
            int largest_team) {
  const Index count = end - begin;
  // Small teams, until there are enough for every multiprocessor.
  constexpr Index ample_teams = 512;
  Index team = largest_team;
  while (team > tuning::team_size && count / team < ample_teams) team /= 2;

  const bool is_profiled = Kokkos::Tools::profileLibraryLoaded();
  std::uint64_t kernel = 0;
  if (is_profiled) {
    Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(exec), &kernel);
  }
  using Native = ResidentBounds<Bounds::maxTperB, Bounds::minBperSM>;
  void* arguments[] = {&begin, const_cast<Index*>(&count), const_cast<Body*>(&body)};
  POLYCHROME_GPU_CALL(
      LaunchKernel,
      reinterpret_cast<const void*>(run_range<Native::maxTperB, Native::minBperSM, Body>),
      dim3(divide_up(count, team)), dim3(1, team), arguments, 0, active_stream(exec));
  if (is_profiled) Kokkos::Tools::endParallelFor(kernel);
}

}  // namespace polychrome

#endif
