// The processes that `solve` and `generate` run on.
#pragma once

#include <polychrome/backend/device.hpp>
#include <polychrome/backend/kokkos.hpp>

#include "../run_on_ranks.hpp"

namespace polychrome::cli {

/// Those of an MPI job, or this process alone, with MPI left unstarted.
class Ranks {
 public:
  Ranks() = default;
  explicit Ranks(Runtime& job) : job_(&job), comm_(job.world()) {}
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  ~Ranks() {
    if (is_alone() && Kokkos::is_initialized()) Kokkos::finalize();
  }

  const Communicator& comm() const { return comm_; }
  bool is_alone() const { return job_ == nullptr; }
  bool is_first() const { return comm_.rank() == 0; }

  void start_kokkos() const {
    if (!is_alone()) return job_->start_kokkos();
    initialise_kokkos(choose_gpu(0), choose_thread_count(1));
  }

  /// Collective. If `work` throws, every rank does.
  template <class Work>
  void on_first(const Work& work) const {
    comm_.all_or_none([&] {
      if (is_first()) work();
    });
  }

 private:
  Runtime* job_ = nullptr;
  Communicator comm_;
};

}  // namespace polychrome::cli
