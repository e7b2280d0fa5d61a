#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <thread>

#include <polychrome/backend/kokkos.hpp>
#include <polychrome/comm/runtime.hpp>
#include <polychrome/comm/start.hpp>

namespace polychrome {

#if POLYCHROME_ENABLE_MPI

/// Finalises MPI only once every rank has come to do so. An exception's type cannot show that they
/// will: even a CollectiveError may be that of a few ranks' communicator.
class Runtime::MpiSession {
 public:
  MpiSession() { MPI_Comm_dup(MPI_COMM_WORLD, &comm_); }
  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;

  ~MpiSession() {
    if (!all_ranks_arrive(std::uncaught_exceptions() > exceptions_at_start_)) {
      on_exit(abort_job, nullptr);
      return;
    }
    MPI_Comm_free(&comm_);
    MPI_Finalize();
  }

 private:
  static void abort_job(int exit_status, void* /*argument*/) {
    std::cout.flush();
    std::fflush(nullptr);
    MPI_Abort(MPI_COMM_WORLD, exit_status != 0 ? exit_status : EXIT_FAILURE);
  }

  bool all_ranks_arrive(bool may_give_up) const {
    using namespace std::chrono_literals;
    const auto deadline = std::chrono::steady_clock::now() + 5s;
    MPI_Request barrier = MPI_REQUEST_NULL;
    MPI_Ibarrier(comm_, &barrier);
    for (;;) {
      int has_ended = 0;
      MPI_Test(&barrier, &has_ended, MPI_STATUS_IGNORE);
      if (has_ended != 0) return true;
      if (may_give_up && std::chrono::steady_clock::now() > deadline) return false;
      // Leaves the core to ranks that still work.
      std::this_thread::sleep_for(200us);
    }
  }

  /// Its own, since the other ranks may be inside a collective on any other.
  MPI_Comm comm_ = MPI_COMM_NULL;
  int exceptions_at_start_ = std::uncaught_exceptions();
};

#else

class Runtime::MpiSession {};

#endif

Runtime::Runtime() {
  if (start_mpi_serialised()) mpi_ = std::make_unique<MpiSession>();
#if POLYCHROME_ENABLE_MPI
  world_ = MPI_COMM_WORLD;
#endif
}

Runtime::~Runtime() {
  if (owns_kokkos_) Kokkos::finalize();
}

void Runtime::start_kokkos() {
  if (Kokkos::is_initialized()) return;
  const NodePlace place(world_, CurrentGpu::unchosen);
  world_.all_or_none([&] {
    place.start_kokkos();
    owns_kokkos_ = true;
  });
}

void Runtime::abort(int exit_status) const {
#if POLYCHROME_ENABLE_MPI
  if (world_.size() > 1) MPI_Abort(MPI_COMM_WORLD, exit_status);
#endif
  std::_Exit(exit_status);
}

}  // namespace polychrome
