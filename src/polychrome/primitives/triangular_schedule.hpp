// An order in which many rows of a triangle can be worked on at once, and the loop over it.
#pragma once

#include <algorithm>
#include <vector>

#include <polychrome/core/handoff.hpp>
#include <polychrome/core/row_loops.hpp>
#include <polychrome/primitives/triangular_pattern.hpp>

namespace polychrome::primitives {
inline long knob2(const char* n, long v) {
  const char* e = getenv(n);
  return e ? atol(e) : v;
}

/// A row, with its PatternRows::run_of(). Zeroed memory holds none.
struct alignas(16) Task {
  Offset first;
  Index size;
  Index next_row;

  KOKKOS_FORCEINLINE_FUNCTION Index row() const { return next_row - 1; }
};

/// What a row costs.
struct Effort {
  /// The GPU threads that should share one of average length.
  int crew_size;
  /// A CPU's time for an entry, where a solve takes 1.
  Offset entry_cost;
};

/// The last value that each row publishes.
template <class Scalar>
struct Results {
  const Scalar* values;
  Index first_row;
};

#if POLYCHROME_GPU

/// Rows by level. One kernel runs them all, and each row polls for just the values that it needs.
class Schedule {
 public:
  static std::size_t workspace_bytes(Offset rows) { return 4 * (rows + 1) * sizeof(Index); }

  /// Also collects the pattern's findings.
  Schedule(TriangularPattern& pattern, Triangle triangle, void* workspace);

  /// Queues body(task, crew), with the crews in step. A whole warp takes a task whose
  /// body.length(task) is long.
  template <class Bounds, class Body, class Scalar>
  void run(const char* label, const Effort& effort, const Results<Scalar>& results,
           const Body& body) const {
    const int crew_size = std::max(effort.crew_size, tuning::warp_size / group_size_);
    const auto count = static_cast<Index>(tasks_.size());
    for_each_in_turn<Bounds>(exec_, label, threads_for(count, crew_size), ticket_,
                             Turn<Body, Scalar>{tasks_.data(), gates_.data(), count, group_size_,
                                                crew_size, int(knob2("GNAP", 200)), results, body});
  }

  template <class Body, class Scalar>
  struct Turn {
    const Task* tasks;
    const Index* gates;
    Index count;
    int group_size;
    int crew_size;
    int nap;
    Results<Scalar> results;
    Body body;

    KOKKOS_FORCEINLINE_FUNCTION void operator()(Offset thread) const {
      const Index place = row_of(thread, count, crew_size);
      const Task own = place != no_index ? tasks[place] : Task{};
      const Index gate = gates != nullptr && place != no_index
                             ? gates[place >> lowest_bit(group_size)] - 1
                             : no_index;
      const Offset size = own.row() != no_index ? body.length(own) : 0;
      // A long row needs all the head start that it can get.
      if (gates != nullptr && !Crew::warp().any(size > 1024)) {
        while (gate != no_index && is_pending(poll(results.values + (gate - results.first_row))))
          doze(nap);
      }
      share_rows_in_step(
          own.row() != no_index ? place : no_index, crew_size, [&](Index) { return size; },
          [&](Index next, const Crew& crew) {
            body(next == no_index ? Task{} : next == place ? own : tasks[next], crew);
          });
    }
  };

 private:
  Execution exec_;
  Index* ticket_;
  /// Each level is padded to a multiple of this, and a warp takes no more rows. So none of its
  /// rows needs another.
  int group_size_ = 1;
  Scratch<Task> tasks_;
  /// For each group, a row some levels earlier, as in Task::next_row. The group waits for that one
  /// first, so that only rows near the front poll. Empty if a few levels fill the GPU.
  Scratch<Index> gates_;
};

#else

/// Chains of neighbouring rows, by level. A thread takes whole chains, and so reads the arrays in
/// long runs. Where threads would gain nothing, one takes all the rows in their natural order.
class Schedule {
 public:
  static std::size_t workspace_bytes(Offset rows) { return 2 * rows * sizeof(Index); }

  /// Also collects the pattern's findings.
  Schedule(TriangularPattern& pattern, Triangle triangle, void* workspace);

  /// Calls body(task, crew) for each row.
  template <class Bounds, class Body, class Scalar>
  void run(const char* label, const Effort& effort, const Results<Scalar>& /*results*/,
           const Body& body) const {
    const auto run_chain = [rows = rows_, triangle = triangle_, is_sorted = is_sorted_,
                            body](const Chain& chain) {
      for (Index step = chain.first; step < chain.first + chain.rows; ++step) {
        const Index row = rows.row_at(step, triangle);
        const Run run = rows.run_of(row, triangle, is_sorted);
        body(Task{run.first, run.size, row + 1}, Crew(1));
      }
    };
    exec_.fence();
    if (!gains_from_threads(effort)) {
      run_chain({0, rows_.rows});
      return;
    }
    const Chain* chains = chains_.data();
    for (const Level& level : levels_) {
      if (threaded_time(level, effort) < level.entries * effort.entry_cost) {
        for_each(exec_, label, level.chains, [&](Index i) { run_chain(chains[i]); });
      } else {
        std::for_each(chains, chains + level.chains, run_chain);
      }
      chains += level.chains;
    }
  }

 private:
  struct Chain {
    /// As a step of PatternRows::row_at().
    Index first;
    Index rows;
  };
  struct Level {
    Index chains = 0;
    Offset entries = 0;
  };

  Offset threaded_time(const Level& level, const Effort& effort) const;
  bool gains_from_threads(const Effort& effort) const;

  Execution exec_;
  PatternRows rows_;
  Triangle triangle_;
  bool is_sorted_ = true;
  Index threads_;
  std::vector<Chain> chains_;
  std::vector<Level> levels_;
};

#endif

}  // namespace polychrome::primitives
