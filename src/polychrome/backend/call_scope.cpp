#include <polychrome/backend/call_scope.hpp>
#include <polychrome/backend/gpu_runtime.hpp>

namespace polychrome {
namespace {

ArrayCache::Stream checked_stream([[maybe_unused]] const Execution& exec) {
#if POLYCHROME_GPU
  auto* const stream = active_stream(exec);
  // That handle names another stream on each thread.
  return stream == POLYCHROME_GPU_API(StreamPerThread) ? nullptr : stream;
#else
#if defined(KOKKOS_ENABLE_OPENMP) && KOKKOS_VERSION < 40000
  // These versions keep their thread pool in a variable of the thread that started it.
  if (Kokkos::OpenMP::in_parallel()) {
    throw Error(
        "Kokkos 3 runs OpenMP kernels only from the thread that started it, and outside parallel "
        "regions. Make this call there, or use Kokkos 4.6 or later.");
  }
#endif
  return nullptr;
#endif
}

}  // namespace

CallScope::CallScope(const Execution& exec) : stream_(checked_stream(exec)) {}

void share_arrays([[maybe_unused]] const Execution& from, [[maybe_unused]] const Execution& to) {
#if POLYCHROME_GPU
  if (active_stream(to) != stream_of(from)) device_array_cache().share_arrays_of(stream_of(from));
#endif
}

}  // namespace polychrome
