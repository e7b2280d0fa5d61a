// Start-up and shut-down for programs that leave MPI and Kokkos to the library.
#pragma once

#include <memory>

#include <polychrome/comm/communicator.hpp>

namespace polychrome {

/// Initialises whichever of MPI and Kokkos the program has not, and finalises only those.
class Runtime {
 public:
  /// Starts MPI alone, so that arguments can be checked before a GPU is touched.
  Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  /// If an exception ends it on some ranks and the others do not follow within seconds, they may be
  /// waiting for those. MPI is then left running, so that the handler can print its message, and
  /// the job is aborted when the program exits.
  ~Runtime();

  /// Starts Kokkos, with a share of the node's cores, or on a GPU: the one that the program or
  /// Kokkos's variables chose, or else by this rank's number on its node.
  void start_kokkos();

  const Communicator& world() const { return world_; }

  /// Ends every rank. For a program that meets an error which the other ranks cannot know of.
  [[noreturn]] void abort(int exit_status) const;

 private:
  class MpiSession;

  /// Null if the program started MPI.
  std::unique_ptr<MpiSession> mpi_;
  Communicator world_;
  bool owns_kokkos_ = false;
};

}  // namespace polychrome
