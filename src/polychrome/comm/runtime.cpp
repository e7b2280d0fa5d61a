#include <cstdlib>

#include <polychrome/comm/runtime.hpp>
#include <polychrome/core/device.hpp>
#include <polychrome/core/kokkos.hpp>

namespace polychrome {

Runtime::Runtime() {
#if POLYCHROME_ENABLE_MPI
  int initialised = 0;
  MPI_Initialized(&initialised);
  owns_mpi_ = initialised == 0;
  int thread_support = 0;
  if (owns_mpi_) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &thread_support);
  world_ = MPI_COMM_WORLD;
#endif
}

Runtime::~Runtime() {
  world_ = Communicator();
  if (owns_kokkos_) Kokkos::finalize();
  if (!owns_mpi_) return;
#if POLYCHROME_ENABLE_MPI
  MPI_Finalize();
#endif
}

void Runtime::start_kokkos() {
  if (Kokkos::is_initialized()) return;
  const Communicator node = world_.node();
  world_.all_or_none([&] {
    initialise_kokkos(choose_gpu(node.rank()), choose_thread_count(node.size()));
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
