// The ranks that share a problem. A build without MPI has one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include <polychrome/core/config.hpp>
#include <polychrome/core/error.hpp>

#if POLYCHROME_ENABLE_MPI
#include <mpi.h>
#endif

namespace polychrome {

enum class Reduction { sum, min, max };

/// Some rank ran out of host or device memory.
class OutOfMemory : public CollectiveError {
 public:
  using CollectiveError::CollectiveError;
};

/// Whether `error` is an OutOfMemory, or how Kokkos or the standard library reports the same.
bool is_out_of_memory(const std::exception& error);

/// The text of `error`, which says so first if memory ran out.
std::string failure_text(const std::exception& error);

/// A run of bytes to send to, or receive from, another rank.
struct Transfer {
  int rank;
  void* data;
  std::size_t bytes;
};

/// What one rank has asked of MPI.
struct Traffic {
  /// Sets of messages between pairs of ranks, each of which ends in a wait.
  std::int64_t exchanges = 0;
  /// The messages that this rank sent in them, and their bytes.
  std::int64_t messages = 0;
  std::int64_t bytes = 0;
  /// Reductions, barriers and broadcasts, whose cost grows with the logarithm of the rank count.
  std::int64_t reductions = 0;
  /// Collectives that bring a value from every rank, whose cost grows with the rank count.
  std::int64_t gathers = 0;
};

/// Copies share one underlying communicator. Every call but rank(), size() and traffic() is
/// collective.
class Communicator {
 public:
  /// This process alone. Makes no MPI call.
  Communicator();
#if POLYCHROME_ENABLE_MPI
  /// Duplicates `comm`, so that the library's messages never meet the caller's.
  Communicator(MPI_Comm comm);
#endif

  int rank() const { return rank_; }
  int size() const { return size_; }

  /// The totals of this communicator and its copies so far. A rank that is alone has none.
  Traffic traffic() const;

  /// The ranks on this rank's node.
  Communicator node() const;

  void barrier() const;

  /// Combines `count` values in place. T is double or GlobalIndex.
  template <class T>
  void reduce(Reduction reduction, T* values, int count) const;

  template <class T>
  T reduce(Reduction reduction, T value) const {
    reduce(reduction, &value, 1);
    return value;
  }

  /// Rank 0's value.
  template <class T>
  T broadcast(T value) const {
    static_assert(std::is_trivially_copyable_v<T>);
    broadcast_bytes(&value, sizeof value, 0);
    return value;
  }

  /// Rank 0's text.
  std::string broadcast_text(std::string text) const {
    broadcast_text_from(0, text);
    return text;
  }

  /// On rank 0, every rank's values, one rank after another. Empty on the others.
  template <class T>
  std::vector<T> gather(const std::vector<T>& mine) const {
    static_assert(std::is_trivially_destructible_v<T>);
    const auto bytes = all_gather(mine.size() * sizeof(T));
    std::vector<T> all;
    all_or_none([&] { all.resize(rank_ == 0 ? total_of(bytes) / sizeof(T) : 0); });
    gather_bytes(mine.data(), bytes, all.data());
    return all;
  }

  /// Deals out rank 0's `all` in order: each rank gets the `count` values that it asks for.
  template <class T>
  std::vector<T> scatter(const std::vector<T>& all, std::size_t count) const {
    static_assert(std::is_trivially_destructible_v<T>);
    const auto bytes = all_gather(count * sizeof(T));
    std::vector<T> mine;
    all_or_none([&] {
      if (rank_ == 0 && total_of(bytes) != all.size() * sizeof(T)) {
        throw Error(message("The ranks ask for ", total_of(bytes) / sizeof(T), " values, not the ",
                            all.size(), " that there are."));
      }
      mine.resize(count);
    });
    scatter_bytes(all.data(), bytes, mine.data());
    return mine;
  }

  /// Every rank's value, by rank.
  template <class T>
  std::vector<T> all_gather(const T& value) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> values(size_);
    all_gather_bytes(&value, sizeof value, values.data());
    return values;
  }

  /// Sends counts[r] to each rank r, and returns what each rank sent here.
  std::vector<int> all_to_all(const std::vector<int>& counts) const;

  /// Runs `work`, which must not communicate. If it throws on any rank, every rank throws a
  /// CollectiveError with the text of the lowest such rank, so that none is left waiting.
  /// If that rank had no memory, the error is an OutOfMemory.
  template <class Work>
  void all_or_none(const Work& work) const {
    std::optional<Failure> failure;
    try {
      work();
    } catch (const std::exception& error) {
      failure = Failure{failure_text(error), is_out_of_memory(error)};
    }
    share_failure(failure);
  }

  /// Posts messages between pairs of ranks, and returns at once. One set is in flight at a time.
  void start_transfers(const std::vector<Transfer>& receives,
                       const std::vector<Transfer>& sends) const;
  void finish_transfers() const;

  /// Whether messages may lie in GPU memory. POLYCHROME_GPU_AWARE_MPI=0 or 1 overrides MPI's
  /// answer.
  bool accepts_device_memory() const;

 private:
  struct Handle;
  struct Failure {
    std::string text;
    bool is_memory = false;
  };

  static std::size_t total_of(const std::vector<std::size_t>& bytes);
  void gather_bytes(const void* mine, const std::vector<std::size_t>& bytes, void* all) const;
  void scatter_bytes(const void* all, const std::vector<std::size_t>& bytes, void* mine) const;
  void broadcast_text_from(int root, std::string& text) const;
  void broadcast_bytes(void* data, std::size_t bytes, int root) const;
  void all_gather_bytes(const void* mine, std::size_t bytes, void* all) const;
  void share_failure(const std::optional<Failure>& failure) const;

  std::shared_ptr<Handle> handle_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace polychrome
