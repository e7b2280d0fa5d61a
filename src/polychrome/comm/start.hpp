// How MPI and Kokkos are started, for C++ and C alike, and which threads may then call MPI.
#pragma once

#include <functional>
#include <optional>

#include <polychrome/backend/gpu_choice.hpp>
#include <polychrome/comm/communicator.hpp>

namespace polychrome {

/// Starts MPI for any one thread at a time, unless it runs. True if this call started it.
bool start_mpi_serialised();

/// Whether MPI's level of thread support lets this thread call it. MPI must be running.
bool may_call_mpi();
/// Throws, on this rank alone, unless it does.
void check_mpi_thread();

/// This process's number among the job's ranks on its node, as the launcher's variables give it.
/// `lookup` is getenv.
std::optional<int> launchers_node_rank(const std::function<const char*(const char*)>& lookup);

/// This process's place on its node, from which Kokkos gets a GPU or a share of the cores.
class NodePlace {
 public:
  /// Collective. `standing` is that of this thread's GPU, by what the caller knows. If any rank on
  /// the node has left GPU 0, the program is taken to have chosen for all of them.
  NodePlace(const Communicator& comm, CurrentGpu standing);

  /// Does not communicate. Leaves Kokkos's GPU current.
  void start_kokkos() const;

 private:
  CurrentGpu standing_;
  int rank_ = 0;
  int ranks_ = 1;
};

}  // namespace polychrome
