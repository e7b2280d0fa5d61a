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
#else
using GpuProperties = hipDeviceProp_t;
inline hipStream_t stream_of(const Execution& exec) {
  return exec.hip_stream();
}
#endif

inline void check_gpu_status(POLYCHROME_GPU_API(Error_t) status, const char* call) {
  if (status == POLYCHROME_GPU_API(Success)) return;
  throw DeviceError(
      message("The GPU call ", call, " failed: ", POLYCHROME_GPU_API(GetErrorString)(status)));
}

}  // namespace polychrome

#endif
