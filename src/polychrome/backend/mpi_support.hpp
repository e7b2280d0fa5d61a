// What MPI says of its support for this back end's memory.
#pragma once

#include <polychrome/backend/kokkos.hpp>
#include <polychrome/core/config.hpp>

#if POLYCHROME_ENABLE_MPI
#include <mpi.h>
#if POLYCHROME_GPU && defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

namespace polychrome {

/// False if MPI has no such query.
inline bool mpi_claims_gpu_support() {
#if defined(KOKKOS_ENABLE_CUDA) && \
    (defined(MPIX_CUDA_AWARE_SUPPORT) || MPICH_NUMVERSION >= 40002300)
  return MPIX_Query_cuda_support() != 0;
#elif defined(KOKKOS_ENABLE_HIP) && defined(MPIX_ROCM_AWARE_SUPPORT)
  return MPIX_Query_rocm_support() != 0;
#elif defined(KOKKOS_ENABLE_HIP) && MPICH_NUMVERSION >= 40002300
  return MPIX_Query_hip_support() != 0;
#else
  return false;
#endif
}

}  // namespace polychrome

#endif
