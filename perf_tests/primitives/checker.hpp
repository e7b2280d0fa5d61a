// Times every library on one case, checks its answer, and prints the case's line.
#pragma once

#include <polychrome/backend/gpu_runtime.hpp>
#include <polychrome/backend/tuning.hpp>
#include <polychrome/comm/timing.hpp>

#include "common/comparison.hpp"
#include "library_under_test.hpp"
#include "settings.hpp"

namespace polychrome::bench {

struct Case {
  std::string comparison;
  /// What is shown, which starts with the input's family and a colon.
  std::string label;
  Task task;
  /// The inputs read once and the outputs written once.
  double bytes = 0;
  /// Restores what is changed in place, or spoils the outputs.
  std::function<void()> reset;
  /// Throws if the answer is wrong.
  std::function<void()> check;
};

class Checker {
 public:
  Checker(const Communicator& comm, const Settings& settings)
      : comm_(comm), settings_(settings), results_(comm, settings.max_seconds) {
    add(open_ours(), /*is_ours=*/true);
    add(open_ours_in_c(), /*is_ours=*/true);
    if (settings.only_ours) return;
#ifdef KOKKOS_ENABLE_CUDA
    add(open_cusparse(stream_of(exec_)), /*is_ours=*/false);
#endif
#if POLYCHROME_HAVE_KOKKOS_KERNELS
    add(open_kokkos_kernels(), /*is_ours=*/false);
#endif
  }

  /// Until now cases were only run, for the libraries to load their kernels.
  void start(double stream_bytes_per_second) {
    stream_rate_ = stream_bytes_per_second;
    results_.start();
  }

  const Comparison& results() const { return results_; }

  /// Takes a median, of rounds of calls if the work is short.
  double seconds_per_call(const std::function<void()>& work) const {
    const KernelTimer timer(exec_, comm_, work);
    return median_of(enough_seconds, [&] { return timer.seconds_per_call(); });
  }

  void play(const Case& game) {
    if (!results_.is_started()) {
      for_each_library(
          game, [&](const LibraryUnderTest& tested, bool /*is_ours*/) { succeeds(game, tested); });
      return;
    }
    const std::string series =
        message(game.comparison, ' ', game.label.substr(0, game.label.find(':')));
    for_each_library(game, [&](const LibraryUnderTest& tested, bool is_ours) {
      results_.add(tested.name, is_ours, series, game.bytes,
                   [&](Entry& entry) { return measure(game, tested, entry); });
    });
    results_.end_case(game.comparison, game.label);
  }

  /// Untimed: runs libraries until one has passed the check.
  void answer(const Case& game) {
    bool is_answered = false;
    for_each_library(game, [&](const LibraryUnderTest& tested, bool /*is_ours*/) {
      is_answered = is_answered || succeeds(game, tested);
    });
  }

 private:
  /// For the samples of one figure.
  static constexpr double enough_seconds = tuning::on_gpu ? 0.02 : 0.2;

  void add(std::unique_ptr<Library> library, bool is_ours) {
    if (library) libraries_.emplace_back(std::move(library), is_ours);
  }

  void for_each_library(const Case& game,
                        const std::function<void(const LibraryUnderTest&, bool)>& visit) const {
    for (const auto& [library, is_ours] : libraries_) {
      for (const LibraryUnderTest& tested : library->all_tested(game.task)) {
        if (!settings_.skips(tested.name)) visit(tested, is_ours);
      }
    }
  }

  static void verify(const Case& game, const Prepared& prepared) {
    if (prepared.deliver) prepared.deliver();
    game.check();
  }

  static bool succeeds(const Case& game, const LibraryUnderTest& tested) try {
    game.reset();
    const Prepared prepared = tested.prepare();
    if (prepared.restore) prepared.restore();
    if (prepared.analyse) prepared.analyse();
    prepared.run();
    verify(game, prepared);
    return true;
  } catch (const std::exception&) {
    return false;
  }

  /// Returns what it took to reach the first answer.
  double measure(const Case& game, const LibraryUnderTest& tested, Entry& entry) const {
    const Operation operation = game.task.operation;
    const bool is_ilu0 = operation == Operation::ilu0;
    Prepared prepared;
    double analysis = 0;
    double first_run = 0;
    // The first sample may also pay for a pool of memory to grow, so only a slow one stands alone.
    const auto start = [&] {
      prepared = {};
      game.reset();
      prepared = tested.prepare();
      if (prepared.restore) prepared.restore();
      if (prepared.analyse) analysis = seconds_for(exec_, prepared.analyse);
      first_run = seconds_for(exec_, prepared.run);
      return analysis + first_run;
    };
    const double cold = start();
    verify(game, prepared);
    const bool is_slow = cold > 10 * enough_seconds;
    if (prepared.analyse) {
      const auto figure = [&] { return is_ilu0 ? analysis + first_run : analysis; };
      const auto sample = [&] {
        start();
        return figure();
      };
      entry.figures.push_back({is_ilu0 ? "analysis and factor" : "analysis",
                               is_slow ? figure() : median_of(enough_seconds, sample)});
    }

    double seconds = 0;
    if (first_run > 10 * enough_seconds) {
      seconds = first_run;
    } else if (is_ilu0 || operation == Operation::sort_rows || prepared.restore) {
      seconds = median_of(enough_seconds, [&] {
        game.reset();
        if (prepared.restore) prepared.restore();
        return seconds_for(exec_, prepared.run);
      });
    } else if (first_run > enough_seconds / 2) {
      seconds = seconds_for(exec_, prepared.run);
    } else {
      seconds = seconds_per_call(prepared.run);
    }
    // A library that keeps state may go wrong only when it is used again.
    if (entry.is_ours) verify(game, prepared);
    entry.figures.push_back({is_ilu0 ? "factor" : prepared.analyse ? "solve" : "call", seconds});
    if (entry.is_ours) {
      const double rate = game.bytes / seconds;
      entry.remark = message(std::round(rate * 1e-8) / 10, " GB/s, ",
                             std::round(100 * rate / stream_rate_), '%');
    }
    return cold;
  }

  Execution exec_;
  Communicator comm_;
  const Settings& settings_;
  std::vector<std::pair<std::unique_ptr<Library>, bool>> libraries_;
  Comparison results_;
  double stream_rate_ = 0;
};

}  // namespace polychrome::bench
