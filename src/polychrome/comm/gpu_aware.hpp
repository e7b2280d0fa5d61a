// Whether MPI can send from a GPU's memory. Plain rules on plain values.
#pragma once

#include <string_view>

namespace polychrome {

struct MpiTraits {
  /// What MPI_Get_library_version gives.
  std::string_view version;
  /// The answer of the library's own query, or false if it has none.
  bool claims_gpu_support = false;
  /// POLYCHROME_GPU_AWARE_MPI and MPICH_GPU_SUPPORT_ENABLED, or null where unset.
  const char* user_choice = nullptr;
  const char* cray_switch = nullptr;
};

/// The user's choice, or else the library's word. Only Cray's MPICH obeys the second variable, and
/// some sites set it for every MPI.
inline bool is_gpu_aware(const MpiTraits& mpi) {
  const auto is_on = [](const char* value) {
    return value != nullptr && std::string_view(value) == "1";
  };
  if (mpi.user_choice != nullptr) return is_on(mpi.user_choice);
  if (mpi.version.find("CRAY MPICH") != std::string_view::npos) return is_on(mpi.cray_switch);
  return mpi.claims_gpu_support;
}

}  // namespace polychrome
