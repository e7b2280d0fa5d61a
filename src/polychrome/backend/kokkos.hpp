// Kokkos, and everything that differs between its versions 3.4 and 4.6.
#pragma once

#include <Kokkos_Core.hpp>

#include <optional>

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
#define POLYCHROME_GPU 1
#else
#define POLYCHROME_GPU 0
#endif

#if POLYCHROME_GPU && KOKKOS_VERSION < 40600
#error "Polychrome needs Kokkos 4.6 or later on a GPU"
#endif

// Defined while a GPU compiler generates the device's copy of a function.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define POLYCHROME_DEVICE_PASS
#define POLYCHROME_UNROLL _Pragma("unroll")
#define POLYCHROME_NO_UNROLL _Pragma("unroll 1")
#else
#define POLYCHROME_UNROLL
#endif

// For a short loop over an array: a GPU unrolls it, and a CPU keeps it whole to vectorise it.
#if POLYCHROME_GPU
#define POLYCHROME_SIMD POLYCHROME_UNROLL
#else
#define POLYCHROME_SIMD _Pragma("GCC unroll 1")
#endif

namespace polychrome {

/// Host memory that the device can read and write directly.
#if POLYCHROME_GPU
using PinnedSpace = Kokkos::SharedHostPinnedSpace;
#else
using PinnedSpace = Kokkos::HostSpace;
#endif

/// Bounds under which `teams` teams of `threads` fit a multiprocessor. HIP counts wavefronts on
/// each of its four SIMD units instead.
#ifdef KOKKOS_ENABLE_HIP
static_assert(Kokkos::Impl::HIPTraits::WarpSize == 64, "Polychrome needs wavefronts of 64 on HIP");
template <unsigned threads, unsigned teams>
using ResidentBounds = Kokkos::LaunchBounds<threads, (threads * teams + 255) / 256>;
#else
template <unsigned threads, unsigned teams>
using ResidentBounds = Kokkos::LaunchBounds<threads, teams>;
#endif

/// Starts Kokkos without its advisory messages. Kokkos chooses what is not given.
inline void initialise_kokkos(std::optional<int> device, std::optional<int> threads) {
#if KOKKOS_VERSION >= 30700
  Kokkos::InitializationSettings settings;
  settings.set_disable_warnings(true);
  if (device) settings.set_device_id(*device);
  if (threads) settings.set_num_threads(*threads);
#else
  Kokkos::InitArguments settings;
  settings.disable_warnings = true;
  settings.device_id = device.value_or(-1);
  settings.num_threads = threads.value_or(-1);
#endif
  Kokkos::initialize(settings);
}

}  // namespace polychrome
