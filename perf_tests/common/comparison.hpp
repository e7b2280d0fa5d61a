// Times several libraries case by case. One that fails, or would take too long, does not end the
// run.
#pragma once

#include <iostream>
#include <optional>
#include <utility>

#include <polychrome/comm/communicator.hpp>

#include "sampling.hpp"

namespace polychrome::bench {

class Comparison {
 public:
  /// It prints no cases until start().
  Comparison(Communicator comm, double max_seconds)
      : comm_(std::move(comm)), max_seconds_(max_seconds) {}

  /// Forgets the cases so far, which only let the libraries load their kernels.
  void start() {
    *this = Comparison(comm_, max_seconds_);
    is_started_ = true;
  }
  bool is_started() const { return is_started_; }

  void print(const std::string& text) const {
    if (comm_.rank() == 0) std::cout << text << std::flush;
  }

  /// `play` makes an input and runs its cases.
  void try_input(const std::string& name, const std::function<void()>& play) const {
    if (const auto failure = failure_of(play))
      print(message(name, " is left out: ", *failure, '\n'));
  }

  /// Adds a library to the case. `measure` fills in its entry, and returns the seconds to its first
  /// answer. Those are taken to grow with `size` over the cases of one `series`.
  void add(const std::string& library, bool is_ours, const std::string& series, double size,
           const std::function<double(Entry&)>& measure) {
    Entry& entry = entries_.emplace_back();
    entry.name = library;
    entry.is_ours = is_ours;
    Pace& pace = paces_[message(series, ' ', library)];
    if (pace.rules_out(size, max_seconds_, entry)) return;
    if (const auto failure = failure_of([&] { pace.record(measure(entry), size); })) {
      entry.fail(*failure);
      ours_failed_ = ours_failed_ || is_ours;
    }
  }

  void end_case(const std::string& operation, const std::string& input) {
    const std::string line = board_.add(operation, input, std::exchange(entries_, {}));
    if (is_started_) print(line);
  }

  /// Prints the ratios over all cases, and returns whether all of our answers were right.
  bool finish() const {
    print("\n" + board_.summary());
    return !ours_failed_;
  }

 private:
  /// Only an error that all ranks share can be survived.
  std::optional<std::string> failure_of(const std::function<void()>& work) const {
    try {
      work();
    } catch (const CollectiveError& error) {
      return error.what();
    } catch (const std::exception& error) {
      if (comm_.size() > 1) throw;
      return error.what();
    }
    return std::nullopt;
  }

  Communicator comm_;
  double max_seconds_;
  Scoreboard board_;
  std::vector<Entry> entries_;
  /// By series and library.
  std::map<std::string, Pace> paces_;
  bool is_started_ = false;
  bool ours_failed_ = false;
};

}  // namespace polychrome::bench
