// Start-up and shut-down for programs that leave MPI and Kokkos to the library.
#pragma once

#include <polychrome/comm/communicator.hpp>

namespace polychrome {

/// Initialises whichever of MPI and Kokkos the program has not, and finalises only those.
class Runtime {
 public:
  /// Starts MPI alone, so that arguments can be checked before a GPU is touched.
  Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  /// Starts Kokkos, with a GPU or a share of the cores chosen by this rank's number on its node.
  void start_kokkos();

  const Communicator& world() const { return world_; }

  /// Ends every rank. For a program that meets an error which the other ranks cannot know of.
  [[noreturn]] void abort(int exit_status) const;

 private:
  Communicator world_;
  bool owns_mpi_ = false;
  bool owns_kokkos_ = false;
};

}  // namespace polychrome
