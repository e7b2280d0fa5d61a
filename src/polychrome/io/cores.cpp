#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include <polychrome/io/cores.hpp>

// Null in a program without OpenMP.
extern "C" {
[[gnu::weak]] int omp_get_num_places();
[[gnu::weak]] int omp_get_place_num_procs(int place);
[[gnu::weak]] void omp_get_place_proc_ids(int place, int* ids);
}

namespace polychrome::io {
namespace {

/// Under OMP_PROC_BIND, the first thread is bound to one place before main(), and only OpenMP's
/// list of places still tells what the process was given.
cpu_set_t usable_cores() {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  const int places = omp_get_num_places != nullptr ? omp_get_num_places() : 0;
  for (int place = 0; place < places; ++place) {
    std::vector<int> ids(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, ids.data());
    for (const int id : ids) CPU_SET(id, &cores);
  }
  return cores;
}

}  // namespace

int thread_count(const Sharing& sharing) {
  if (sharing.threads > 0) return sharing.threads;
  const cpu_set_t cores = usable_cores();
  const long usable = std::max(CPU_COUNT(&cores), 1);
  const char* const setting = std::getenv("OMP_NUM_THREADS");
  const long asked = setting != nullptr ? std::strtol(setting, nullptr, 10) : 0;
  return static_cast<int>(asked > 0 ? std::min(asked, usable) : usable);
}

void unbind_this_thread() {
  const cpu_set_t cores = usable_cores();
  sched_setaffinity(0, sizeof cores, &cores);
}

}  // namespace polychrome::io
