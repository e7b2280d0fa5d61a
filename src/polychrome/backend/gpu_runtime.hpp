// One spelling for the CUDA and HIP runtime calls, which differ only in their prefix.
#pragma once

#include <polychrome/core/array.hpp>
#include <polychrome/core/error.hpp>

#if POLYCHROME_GPU

#ifdef KOKKOS_ENABLE_CUDA
#define POLYCHROME_GPU_API(name) cuda##name
#else
#define POLYCHROME_GPU_API(name) hip##name
#endif

/// Calls a runtime function, and throws if it fails.
#define POLYCHROME_GPU_CALL(name, ...) \
  ::polychrome::check_gpu_status(POLYCHROME_GPU_API(name)(__VA_ARGS__), #name)

namespace polychrome {

#ifdef KOKKOS_ENABLE_CUDA
using GpuProperties = cudaDeviceProp;
inline cudaStream_t stream_of(const Execution& exec) {
  return exec.cuda_stream();
}
inline int gpu_of(const Execution& exec) {
  return exec.cuda_device();
}
#else
using GpuProperties = hipDeviceProp_t;
inline hipStream_t stream_of(const Execution& exec) {
  return exec.hip_stream();
}
inline int gpu_of(const Execution& exec) {
  return exec.hip_device();
}
#endif

inline void check_gpu_status(POLYCHROME_GPU_API(Error_t) status, const char* call) {
  if (status == POLYCHROME_GPU_API(Success)) return;
  throw DeviceError(
      message("The GPU call ", call, " failed: ", POLYCHROME_GPU_API(GetErrorString)(status)));
}

/// The ordinal of the GPU on which Kokkos was started. All of the library's arrays are there.
int library_gpu();

/// Makes that GPU the thread's current one, as Kokkos does before each of its own runtime calls.
void use_library_gpu();

/// The stream of `exec`, with its GPU made current. Throws unless that is the library's GPU.
POLYCHROME_GPU_API(Stream_t) active_stream(const Execution& exec);

}  // namespace polychrome

#endif
