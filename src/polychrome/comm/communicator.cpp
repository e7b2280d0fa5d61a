#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>
#include <numeric>
#include <string_view>

#include <polychrome/backend/kokkos.hpp>
#include <polychrome/backend/mpi_support.hpp>
#include <polychrome/comm/communicator.hpp>
#include <polychrome/comm/gpu_aware.hpp>
#include <polychrome/comm/start.hpp>
#include <polychrome/core/index.hpp>

// Makes an MPI call where there is another rank to talk to, and adds one to that counter of the
// traffic. With one rank, each function below has its answer before the call.
#if POLYCHROME_ENABLE_MPI
#define POLYCHROME_IF_SHARED(counter, call) \
  if (size_ > 1) check_mpi_thread(), ++handle_->traffic.counter, check_mpi_status(call)
#else
#define POLYCHROME_IF_SHARED(counter, call)
#endif

namespace polychrome {
namespace {

/// MPI counts in int, so a long transfer goes as several messages, which arrive in order.
constexpr std::size_t longest_message = std::size_t{1} << 30;

/// Tells a Kokkos tool, if one is loaded, how far an exchange has come.
void mark(const char* event) {
  if (Kokkos::Tools::profileLibraryLoaded()) Kokkos::Tools::markEvent(event);
}

/// The parts of `all` that belong to the ranks after 0.
std::vector<Transfer> shares_of_others(void* all, const std::vector<std::size_t>& bytes) {
  std::vector<Transfer> shares;
  char* next = static_cast<char*>(all);
  for (std::size_t rank = 1; rank < bytes.size(); ++rank) {
    next += bytes[rank - 1];
    shares.push_back({static_cast<int>(rank), next, bytes[rank]});
  }
  return shares;
}

}  // namespace

bool is_out_of_memory(const std::exception& error) {
  if (dynamic_cast<const Error*>(&error) != nullptr) {
    return dynamic_cast<const OutOfMemory*>(&error) != nullptr;
  }
  // Kokkos throws a plain runtime_error, so only its words tell.
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
         dynamic_cast<const std::length_error*>(&error) != nullptr ||
         std::string_view(error.what()).find("failed to allocate") != std::string_view::npos;
}

std::string failure_text(const std::exception& error) {
  const std::string_view text = error.what();
  if (dynamic_cast<const Error*>(&error) != nullptr || !is_out_of_memory(error)) {
    return std::string(text);
  }
  return message("Out of memory: ", text.substr(0, text.find('\n')));
}

Communicator::Communicator() = default;

#if POLYCHROME_ENABLE_MPI

namespace {

void check_mpi_status(int status) {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING];
  int text_length = 0;
  MPI_Error_string(status, text, &text_length);
  throw Error(message("An MPI call failed: ", text));
}

/// That of the library that is running, which in a container may not be the one of the build.
std::string library_version() {
  char text[MPI_MAX_LIBRARY_VERSION_STRING] = {};
  int text_length = 0;
  check_mpi_status(MPI_Get_library_version(text, &text_length));
  return text;
}

MPI_Op operation_of(Reduction reduction) {
  if (reduction == Reduction::sum) return MPI_SUM;
  return reduction == Reduction::min ? MPI_MIN : MPI_MAX;
}

}  // namespace

struct Communicator::Handle {
  MPI_Comm comm = MPI_COMM_NULL;
  std::vector<MPI_Request> requests;
  Traffic traffic;

  ~Handle() {
    int finalised = 0;
    MPI_Finalized(&finalised);
    if (finalised == 0 && comm != MPI_COMM_NULL && may_call_mpi()) MPI_Comm_free(&comm);
  }

  template <class Post>
  void post(const std::vector<Transfer>& transfers, Post mpi_post) {
    for (const auto& [rank, data, bytes] : transfers) {
      for (std::size_t sent = 0; sent < bytes; sent += longest_message) {
        check_mpi_status(mpi_post(static_cast<char*>(data) + sent,
                                  static_cast<int>(std::min(longest_message, bytes - sent)),
                                  MPI_BYTE, rank, 0, comm, &requests.emplace_back()));
      }
    }
  }
};

Communicator::Communicator(MPI_Comm comm) : handle_(std::make_shared<Handle>()) {
  int initialised = 0;
  MPI_Initialized(&initialised);
  if (initialised == 0) throw Error("MPI must be initialised before a Communicator is made.");
  if (comm == MPI_COMM_NULL) throw Error("The communicator is MPI_COMM_NULL.");
  check_mpi_thread();
  check_mpi_status(MPI_Comm_dup(comm, &handle_->comm));
  check_mpi_status(MPI_Comm_set_errhandler(handle_->comm, MPI_ERRORS_RETURN));
  check_mpi_status(MPI_Comm_rank(handle_->comm, &rank_));
  check_mpi_status(MPI_Comm_size(handle_->comm, &size_));
}

Communicator Communicator::node() const {
  if (size_ == 1) return *this;
  check_mpi_thread();
  Handle node_ranks;
  check_mpi_status(MPI_Comm_split_type(handle_->comm, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL,
                                       &node_ranks.comm));
  return {node_ranks.comm};
}

void Communicator::start_transfers(const std::vector<Transfer>& receives,
                                   const std::vector<Transfer>& sends) const {
  if (size_ == 1) return;
  check_mpi_thread();
  handle_->requests.clear();
  handle_->post(receives, MPI_Irecv);
  const std::size_t receive_count = handle_->requests.size();
  handle_->post(sends, MPI_Isend);
  handle_->traffic.messages += static_cast<std::int64_t>(handle_->requests.size() - receive_count);
  for (const Transfer& send : sends)
    handle_->traffic.bytes += static_cast<std::int64_t>(send.bytes);
  mark("polychrome::comm::posted");
}

Traffic Communicator::traffic() const {
  return handle_ ? handle_->traffic : Traffic{};
}

#else

Communicator Communicator::node() const {
  return *this;
}

void Communicator::start_transfers(const std::vector<Transfer>& /*receives*/,
                                   const std::vector<Transfer>& /*sends*/) const {}

Traffic Communicator::traffic() const {
  return {};
}

#endif

void Communicator::finish_transfers() const {
  if (size_ == 1) return;
  mark("polychrome::comm::awaited");
  POLYCHROME_IF_SHARED(exchanges, MPI_Waitall(static_cast<int>(handle_->requests.size()),
                                              handle_->requests.data(), MPI_STATUSES_IGNORE));
  mark("polychrome::comm::arrived");
}

void Communicator::barrier() const {
  POLYCHROME_IF_SHARED(reductions, MPI_Barrier(handle_->comm));
}

template <class T>
void Communicator::reduce([[maybe_unused]] Reduction reduction, [[maybe_unused]] T* values,
                          [[maybe_unused]] int count) const {
  POLYCHROME_IF_SHARED(reductions, MPI_Allreduce(MPI_IN_PLACE, values, count,
                                                 std::is_integral_v<T> ? MPI_INT64_T : MPI_DOUBLE,
                                                 operation_of(reduction), handle_->comm));
}
template void Communicator::reduce(Reduction, double*, int) const;
template void Communicator::reduce(Reduction, GlobalIndex*, int) const;

void Communicator::broadcast_bytes([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes,
                                   [[maybe_unused]] int root) const {
  POLYCHROME_IF_SHARED(reductions,
                       MPI_Bcast(data, static_cast<int>(bytes), MPI_BYTE, root, handle_->comm));
}

void Communicator::all_gather_bytes(const void* mine, std::size_t bytes, void* all) const {
  std::memcpy(static_cast<char*>(all) + rank_ * bytes, mine, bytes);
  POLYCHROME_IF_SHARED(gathers, MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all,
                                              static_cast<int>(bytes), MPI_BYTE, handle_->comm));
}

std::vector<int> Communicator::all_to_all(const std::vector<int>& counts) const {
  std::vector<int> received(counts.begin(), counts.end());
  POLYCHROME_IF_SHARED(
      gathers, MPI_Alltoall(counts.data(), 1, MPI_INT, received.data(), 1, MPI_INT, handle_->comm));
  return received;
}

std::size_t Communicator::total_of(const std::vector<std::size_t>& bytes) {
  return std::accumulate(bytes.begin(), bytes.end(), std::size_t{0});
}

void Communicator::gather_bytes(const void* mine, const std::vector<std::size_t>& bytes,
                                void* all) const {
  if (rank_ == 0) {
    std::copy_n(static_cast<const char*>(mine), bytes[0], static_cast<char*>(all));
    start_transfers(shares_of_others(all, bytes), {});
  } else {
    start_transfers({}, {{0, const_cast<void*>(mine), bytes[rank_]}});
  }
  finish_transfers();
}

void Communicator::scatter_bytes(const void* all, const std::vector<std::size_t>& bytes,
                                 void* mine) const {
  if (rank_ == 0) {
    std::copy_n(static_cast<const char*>(all), bytes[0], static_cast<char*>(mine));
    start_transfers({}, shares_of_others(const_cast<void*>(all), bytes));
  } else {
    start_transfers({{0, mine, bytes[rank_]}}, {});
  }
  finish_transfers();
}

void Communicator::broadcast_text_from(int root, std::string& text) const {
  std::size_t text_length = text.size();
  broadcast_bytes(&text_length, sizeof text_length, root);
  text.resize(text_length);
  for (std::size_t sent = 0; sent < text_length; sent += longest_message) {
    broadcast_bytes(text.data() + sent, std::min(longest_message, text_length - sent), root);
  }
}

void Communicator::share_failure(const std::optional<Failure>& failure) const {
  const auto first = static_cast<int>(reduce<GlobalIndex>(Reduction::min, failure ? rank_ : size_));
  if (first == size_) return;
  auto [text, is_memory] = failure.value_or(Failure{});
  broadcast_text_from(first, text);
  broadcast_bytes(&is_memory, sizeof is_memory, first);
  if (first != 0) text = message("On rank ", first, ": ", text);
  if (is_memory) throw OutOfMemory(text);
  throw CollectiveError(text);
}

bool Communicator::accepts_device_memory() const {
#if POLYCHROME_ENABLE_MPI
  if (POLYCHROME_GPU && size_ > 1) {
    static const std::string version = library_version();
    return is_gpu_aware({version, mpi_claims_gpu_support(), std::getenv("POLYCHROME_GPU_AWARE_MPI"),
                         std::getenv("MPICH_GPU_SUPPORT_ENABLED")});
  }
#endif
  return true;
}

}  // namespace polychrome
