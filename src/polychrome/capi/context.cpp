// Contexts, and the lives of MPI and Kokkos. Neither can start twice, so they outlast every
// context.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>

#include <polychrome/backend/call_scope.hpp>
#include <polychrome/backend/interop.hpp>
#include <polychrome/backend/scratch.hpp>
#include <polychrome/capi/staging.hpp>
#include <polychrome/comm/start.hpp>
#include <polychrome/primitives/wait.hpp>

namespace polychrome::capi {
namespace {

std::mutex start_mutex;
bool owns_mpi = false;
bool owns_kokkos = false;
bool watches_kokkos = false;
bool kokkos_has_ended = false;

bool mpi_has_ended() {
  int finalised = 0;
#if POLYCHROME_ENABLE_MPI
  MPI_Finalized(&finalised);
#endif
  return finalised != 0;
}

void check_mpi_lives() {
  if (mpi_has_ended()) throw Refusal(POLYCHROME_BAD_STATE, "MPI has been finalised.");
}

void finalise_on_exit(int exit_status, void* /*argument*/) {
  if (is_nested(0)) return;
  // MPI_Finalize would wait for ranks that may be waiting for this one. Without it, the launcher
  // ends the job.
  if (exit_status != 0) owns_mpi = false;
  guard("polychrome_finalize", [] { return "on exit"; }, finalise);
}

void start_kokkos(const NodePlace& place) {
  const std::lock_guard lock(start_mutex);
#if KOKKOS_VERSION >= 30700
  kokkos_has_ended = kokkos_has_ended || Kokkos::is_finalized();
#endif
  if (kokkos_has_ended) {
    throw Refusal(POLYCHROME_BAD_STATE, "Kokkos has been finalised, and cannot start again.");
  }
  if (!Kokkos::is_initialized()) {
    place.start_kokkos();
    owns_kokkos = true;
    // Registered after the GPU's runtime has started, so that it runs before that ends.
    on_exit(finalise_on_exit, nullptr);
  }
  if (watches_kokkos) return;
  // Hooks run in reverse. This has the scratch pool push its own first, so that it outlasts what
  // the handles have borrowed from it.
  borrow_bytes(Execution(), 1);
  watches_kokkos = true;
  Kokkos::push_finalize_hook([] {
    handles::release_all();
    kokkos_has_ended = true;
  });
}

Context::Queue queue_on(void* stream) {
  const Execution exec = instance_on(stream);
  blame(POLYCHROME_UNSUPPORTED, [&] { check_gpu_of(exec); });
  return {exec, native_stream(exec), {}};
}

}  // namespace

void start_mpi() {
  const std::lock_guard lock(start_mutex);
  check_mpi_lives();
  if (start_mpi_serialised()) {
    owns_mpi = true;
    on_exit(finalise_on_exit, nullptr);
  }
  blame(POLYCHROME_BAD_STATE, check_mpi_thread);
}

void finalise() {
  const std::lock_guard lock(start_mutex);
  handles::release_all();
  if (owns_kokkos && !kokkos_has_ended) Kokkos::finalize();
  if (!owns_mpi || mpi_has_ended()) return;
#if POLYCHROME_ENABLE_MPI
  MPI_Finalize();
#endif
}

bool is_in_memory(const void* data, polychrome_memory memory) {
  if (!POLYCHROME_GPU) return true;
  // Asking about each pointer of a call takes a quarter as long as a small kernel, and loops pass
  // the same few again and again. A page that has changed hands since can only escape a refusal.
  constexpr std::uintptr_t page_bytes = 4096;
  thread_local std::array<std::uintptr_t, 64> passed{};
  thread_local std::size_t oldest = 0;
  const auto claim = reinterpret_cast<std::uintptr_t>(data) / page_bytes * page_bytes + memory;
  if (std::find(passed.begin(), passed.end(), claim) != passed.end()) return true;
  const Reach reach = reach_of(data);
  if (!(memory == POLYCHROME_HOST ? reach.host : reach.device)) return false;
  passed[oldest++ % passed.size()] = claim;
  return true;
}

Context::Context(const Communicator& comm, void* stream, CurrentGpu standing) : comm_(comm) {
  const NodePlace place(comm, stream != nullptr ? CurrentGpu::chosen : standing);
  together(comm, [&] {
    if (!POLYCHROME_GPU && stream != nullptr) {
      throw Refusal(POLYCHROME_UNSUPPORTED, "This build runs on the CPU, so stream must be null.");
    }
    start_kokkos(place);
    queue_ = std::make_shared<Queue>(queue_on(stream));
    enter();
    device_ = describe_device();
  });
}

const Communicator& Context::comm() const {
  if (comm_.size() > 1) {
    check_mpi_lives();
    blame(POLYCHROME_BAD_STATE, check_mpi_thread);
  }
  enter();
  return comm_;
}

const Context::Queue& Context::queue() const {
  enter();
  return *queue_;
}

void Context::enter() const {
  if (Call::scope()) return;
  blame(POLYCHROME_BAD_STATE, [&] { Call::scope() = std::make_shared<CallScope>(queue_->exec); });
}

void Context::check_queued() const {
  blame(POLYCHROME_BAD_DATA, [&] { primitives::check_queued(queue_->exec); });
}

void Context::synchronize() const {
  queue_->exec.fence();
}

void* Context::allocate(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  const auto array =
      polychrome::allocate<char>("polychrome::capi::allocation", static_cast<Offset>(bytes));
  queue_->allocations.emplace(array.data(), array);
  return array.data();
}

void Context::free(const void* data) {
  synchronize();
  if (data == nullptr || queue_->allocations.erase(data) > 0) return check_queued();
  throw Refusal(POLYCHROME_INVALID_POINTER,
                "The array has been freed, or this context did not allocate it.");
}

void Context::copy(const polychrome_array& from, const polychrome_array& to) const {
  const bool waits = from.memory == POLYCHROME_HOST || to.memory == POLYCHROME_HOST;
  if (waits) check_queued();
  copy_bytes(queue().exec, from.data, output_of(to), size_of(from),
             route_between(from.memory, to.memory));
  if (waits) synchronize();
}

}  // namespace polychrome::capi
