// Which GPU a process takes. Plain rules on plain values, with no call of the GPU's runtime.
#pragma once

#include <optional>

namespace polychrome {

/// How far the thread's current GPU speaks for the program. Until one is set, it is GPU 0.
enum class CurrentGpu {
  /// Nothing shows that the program chose it.
  unchosen,
  /// It serves unless Kokkos's variables say otherwise.
  preferred,
  /// The program set it, or made a stream on it.
  chosen
};

struct GpuSituation {
  int count = 1;
  int current = 0;
  CurrentGpu standing = CurrentGpu::unchosen;
  /// The process's number among those of the job on its node.
  int node_rank = 0;
  /// KOKKOS_VISIBLE_DEVICES, KOKKOS_DEVICE_ID and KOKKOS_MAP_DEVICE_ID_BY, or null where unset.
  const char* visible_devices = nullptr;
  const char* device_id = nullptr;
  const char* map_device_id_by = nullptr;
};

struct GpuChoice {
  /// Kokkos's number for it, which indexes KOKKOS_VISIBLE_DEVICES. Nothing if Kokkos is to choose.
  std::optional<int> kokkos_id;
  /// The runtime's number for it, or for the first of those from which Kokkos chooses.
  int ordinal = 0;
};

/// The program's choice, or else that of Kokkos's variables, or else one GPU for each rank in turn.
/// Throws for values of those variables at which Kokkos would abort.
GpuChoice decide_gpu(const GpuSituation& situation);

}  // namespace polychrome
