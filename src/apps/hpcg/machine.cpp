#include "machine.hpp"

#include <unistd.h>

#include <algorithm>
#include <optional>

#include <polychrome/backend/device.hpp>
#include <polychrome/comm/timing.hpp>
#include <polychrome/parallel/stream.hpp>

namespace hpcg {
namespace {

using polychrome::Communicator;
using polychrome::Reduction;
using polychrome::tuning::on_gpu;

double ranks_sharing_memory(const Communicator& comm) {
  const int mine = polychrome::memory_identity();
  const std::vector<int> identities = comm.node().all_gather(mine);
  return static_cast<double>(std::count(identities.begin(), identities.end(), mine));
}

double idle_array_bytes() {
#if POLYCHROME_GPU
  return static_cast<double>(polychrome::device_array_cache().capacity());
#else
  return 0;
#endif
}

/// The median of several rounds, each timed on its slowest rank.
template <class Kernel>
double bytes_per_second(const System& system, double bytes, const Kernel& kernel) {
  const Communicator& comm = system.matrix.comm();
  const polychrome::KernelTimer timer(system.matrix.exec(), comm, kernel);
  std::vector<double> rounds(5);
  for (double& seconds : rounds) seconds = timer.seconds_per_call();
  std::sort(rounds.begin(), rounds.end());
  return comm.reduce(Reduction::sum, bytes) / rounds[rounds.size() / 2];
}

void measure_stream(const System& system, Record& record) {
  const Communicator& comm = system.matrix.comm();
  const double ample = polychrome::StreamKernels::ample_bytes(ranks_sharing_memory(comm));
  const double bytes = std::min(ample, memory_budget(comm).bytes_per_rank / 2);
  std::optional<polychrome::StreamKernels> stream;
  comm.all_or_none([&] { stream.emplace(system.matrix.exec(), static_cast<std::size_t>(bytes)); });
  record.stream_triad = bytes_per_second(system, stream->bytes(), [&] { stream->triad(); });
  record.stream_read = bytes_per_second(system, stream->bytes(), [&] { stream->read(); });
}

}  // namespace

MemoryBudget memory_budget(const Communicator& comm, Profile profile) {
  const double sharers = ranks_sharing_memory(comm);
  const double share = static_cast<double>(polychrome::available_memory()) / sharers;
  return {comm.reduce(Reduction::min, share),
          on_gpu ? 200e6 : 0,
          polychrome::tuning::slice_width,
          on_gpu,
          profile,
          idle_array_bytes()};
}

double installed_memory(const Communicator& comm) {
  const double sharers = ranks_sharing_memory(comm);
  const double bytes =
      on_gpu ? static_cast<double>(polychrome::available_memory() + polychrome::used_memory())
             : static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return comm.reduce(Reduction::sum, bytes / sharers);
}

double memory_used(const Communicator& comm) {
  const double sharers = on_gpu ? ranks_sharing_memory(comm) : 1;
  return comm.reduce(Reduction::max, static_cast<double>(polychrome::used_memory()) / sharers);
}

void measure_bandwidths(const System& system, Record& record) {
  const auto& matrix = system.matrix;
  const auto& smoother = system.multigrid.finest_smoother();
  const Vector x = system.random_vector(3);
  const Vector y = matrix.make_vector();
  const Vector total = polychrome::allocate<double>("hpcg::total", 1);
  const auto measure = [&](const char* name, double bytes, const auto& kernel) {
    record.kernels.push_back({name, bytes_per_second(system, bytes, kernel)});
  };
  measure("SpMV", matrix.traffic(), [&] { matrix.apply(x, y); });
  measure("SYMGS", smoother.improve_traffic(), [&] { smoother.improve(system.b, x, y); });
  measure("SYMGS from zero", smoother.apply_traffic(), [&] { smoother.apply(x, y); });
  measure("V-cycle", system.multigrid.traffic(), [&] { system.multigrid.apply(x, y); });
  measure("Dot", 2 * matrix.vector_traffic(), [&] { system.vectors.dot_share(x, y, total); });
  measure("WAXPBY", 3 * matrix.vector_traffic(),
          [&] { system.vectors.waxpby(2, x, 3, system.b, y); });
  measure_stream(system, record);
}

}  // namespace hpcg
