// Loops whose blocks run on several threads, and fail as one thread would: if blocks throw, the
// caller gets the exception of the earliest.
#pragma once

#include <algorithm>
#include <exception>
#include <functional>
#include <future>
#include <limits>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include <polychrome/core/index.hpp>
#include <polychrome/io/cores.hpp>

namespace polychrome::io {

/// A block's place among the blocks. Either every block of a loop takes its turn, once, or none.
struct Turn {
  std::future<void> earlier;
  std::promise<void> own;

  /// Runs `step` after the steps of all earlier blocks. Throws if one of those has failed.
  template <class Step>
  void take(const Step& step) {
    if (earlier.valid()) earlier.get();
    step();
    own.set_value();
  }
};

/// Calls claim(block), on one thread at a time, and then work(block, turn), until a claim returns
/// false to say that its block is the last. Each thread has one Block, which it reuses.
template <class Block>
void for_each_block(const Sharing& sharing, const std::function<bool(Block&)>& claim,
                    const std::function<void(Block&, Turn&)>& work) {
  std::mutex mutex;
  bool more_follow = true;
  Offset claimed = 0;
  std::future<void> latest_turn;
  Offset failed_block = std::numeric_limits<Offset>::max();
  std::exception_ptr failure;
  std::vector<std::thread> helpers;
  int most_threads = 0;

  std::function<void()> run;
  // Each of the first claims starts one, so there are never more threads than blocks.
  const auto add_helper = [&] {
    if (most_threads == 0) most_threads = thread_count(sharing);
    if (static_cast<int>(helpers.size()) + 1 >= most_threads) return;
    try {
      helpers.emplace_back([&] {
        unbind_this_thread();
        run();
      });
    } catch (const std::system_error&) {
      most_threads = 1;  // The threads that there are will do.
    }
  };
  run = [&] {
    Block block;
    std::unique_lock lock(mutex);
    while (more_follow) {
      const Offset number = claimed++;
      try {
        Turn turn;
        turn.earlier = std::exchange(latest_turn, turn.own.get_future());
        more_follow = claim(block);
        if (more_follow) add_helper();
        lock.unlock();
        work(block, turn);
        lock.lock();
      } catch (...) {
        if (!lock) lock.lock();
        more_follow = false;
        if (number < failed_block) failure = std::current_exception();
        failed_block = std::min(failed_block, number);
      }
    }
  };
  run();
  for (std::thread& helper : helpers) helper.join();
  if (failure) std::rethrow_exception(failure);
}

/// How many items of `bytes` each make a block.
inline Offset items_in_block(const Sharing& sharing, std::size_t bytes) {
  return static_cast<Offset>(std::max<std::size_t>(sharing.block_bytes / bytes, 1));
}

struct Run {
  Offset first = 0;
  Offset end = 0;
};

/// The claim of a loop over `count` items, `length` at a time. Its Block is a Run, or extends one.
inline auto runs_of(Offset length, Offset count) {
  return [length, count, next = Offset{0}](Run& run) mutable {
    run = {next, std::min(next + length, count)};
    next = run.end;
    return next < count;
  };
}

/// Calls body(first, end) on runs that cover `count` items, each of which is quickly done.
void for_each_run(const Sharing& sharing, Offset count,
                  const std::function<void(Offset, Offset)>& body);

/// The same for the rows of a matrix, in runs with about as many entries.
void for_each_run_of_rows(const Sharing& sharing, const std::vector<Offset>& offsets,
                          const std::function<void(Index, Index)>& body);

}  // namespace polychrome::io
