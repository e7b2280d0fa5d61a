#include <charconv>
#include <cstdlib>
#include <cstring>

#include <polychrome/backend/device.hpp>
#include <polychrome/backend/kokkos.hpp>
#include <polychrome/comm/start.hpp>
#include <polychrome/core/index.hpp>

namespace polychrome {
namespace {

/// This process's rank in the whole job, if MPI runs and `comm` leaves out some of that.
std::optional<int> rank_in_larger_job([[maybe_unused]] const Communicator& comm) {
#if POLYCHROME_ENABLE_MPI
  int initialised = 0;
  int finalised = 0;
  MPI_Initialized(&initialised);
  MPI_Finalized(&finalised);
  if (initialised == 0 || finalised != 0) return std::nullopt;
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks > comm.size()) return rank;
#endif
  return std::nullopt;
}

}  // namespace

bool start_mpi_serialised() {
#if POLYCHROME_ENABLE_MPI
  int initialised = 0;
  MPI_Initialized(&initialised);
  if (initialised != 0) return false;
  int thread_support = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &thread_support);
  return true;
#else
  return false;
#endif
}

bool may_call_mpi() {
#if POLYCHROME_ENABLE_MPI
  // Any thread may make these two calls, at any level, and neither answer changes.
  thread_local const bool is_allowed = [] {
    int level = 0;
    int is_main = 0;
    MPI_Query_thread(&level);
    MPI_Is_thread_main(&is_main);
    return level >= MPI_THREAD_SERIALIZED || is_main != 0;
  }();
  return is_allowed;
#else
  return true;
#endif
}

void check_mpi_thread() {
  if (may_call_mpi()) return;
  throw Error(
      "MPI runs below MPI_THREAD_SERIALIZED, so only the thread that started it may communicate. "
      "Make this call there, or ask MPI_Init_thread for that level.");
}

std::optional<int> launchers_node_rank(const std::function<const char*(const char*)>& lookup) {
  // Slurm's is last, since the ranks of an mpirun inside an allocation all inherit one value of it.
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK",
                           "MPI_LOCALRANKID", "PMI_LOCAL_RANK", "SLURM_LOCALID"}) {
    const char* const text = lookup(name);
    int rank = -1;
    if (text != nullptr) std::from_chars(text, text + std::strlen(text), rank);
    if (rank >= 0) return rank;
  }
  return std::nullopt;
}

NodePlace::NodePlace(const Communicator& comm, CurrentGpu standing) : standing_(standing) {
  const Communicator node = comm.node();
  rank_ = node.rank();
  ranks_ = node.size();
  if (!POLYCHROME_GPU) return;
  if (node.reduce<GlobalIndex>(Reduction::max, current_gpu()) > 0) standing_ = CurrentGpu::chosen;
  if (standing_ != CurrentGpu::unchosen) return;
  // The job's other ranks need GPUs too, and cannot be asked.
  if (const auto job_rank = rank_in_larger_job(comm)) {
    rank_ =
        launchers_node_rank([](const char* name) { return std::getenv(name); }).value_or(*job_rank);
  }
}

void NodePlace::start_kokkos() const {
  initialise_kokkos(choose_gpu(rank_, standing_), choose_thread_count(ranks_));
}

}  // namespace polychrome
