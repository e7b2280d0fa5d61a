#include <algorithm>
#include <atomic>
#include <cstring>

#include <polychrome/backend/interop.hpp>
#include <polychrome/io/blocks.hpp>
#include <polychrome/linalg/transfer.hpp>

namespace polychrome {

#if POLYCHROME_GPU

namespace {

/// The driver takes pageable memory through a pinned buffer, at the pace of one core's memcpy.
/// About this many cores keep up with the bus.
constexpr int most_threads = 8;
constexpr Offset piece_bytes = Offset{2} << 20;
/// Less than this does not pay for starting the threads.
constexpr std::size_t least_shared_bytes = std::size_t{32} << 20;

struct Piece : io::Run {
  /// The thread's own share of the pinned memory.
  char* buffer = nullptr;
};

void copy_on_threads(const Execution& exec, const char* from, char* to, Offset bytes, Route route,
                     int threads) {
  const auto buffers =
      allocate<char, PinnedSpace>("polychrome::transfer::buffers", threads * piece_bytes);
  std::atomic taken = 0;
  exec.fence();
  io::for_each_block<Piece>({threads}, io::runs_of(piece_bytes, bytes),
                            [&](Piece& piece, io::Turn&) {
                              if (piece.buffer == nullptr) {
                                piece.buffer = buffers.data() + taken++ * piece_bytes;
                              }
                              const std::size_t size = piece.end - piece.first;
                              if (route == Route::to_device) {
                                std::memcpy(piece.buffer, from + piece.first, size);
                                queue_copy(exec, piece.buffer, to + piece.first, size);
                              } else {
                                queue_copy(exec, from + piece.first, piece.buffer, size);
                              }
                              wait_for_stream(exec);
                              if (route == Route::to_host)
                                std::memcpy(to + piece.first, piece.buffer, size);
                            });
}

}  // namespace

void copy_bytes(const Execution& exec, const void* from, void* to, std::size_t bytes, Route route) {
  const bool is_large = route != Route::direct && bytes >= least_shared_bytes;
  const int threads = is_large ? std::min(io::thread_count({}), most_threads) : 1;
  if (threads > 1) {
    copy_on_threads(exec, static_cast<const char*>(from), static_cast<char*>(to),
                    static_cast<Offset>(bytes), route, threads);
  } else if (bytes > 0) {
    queue_copy(exec, from, to, bytes);
  }
}

#else

void copy_bytes(const Execution& exec, const void* from, void* to, std::size_t bytes,
                Route /*route*/) {
  if (bytes == 0) return;
  Kokkos::deep_copy(exec, HostSpan<char>(static_cast<char*>(to), bytes),
                    HostSpan<const char>(static_cast<const char*>(from), bytes));
}

#endif

}  // namespace polychrome
