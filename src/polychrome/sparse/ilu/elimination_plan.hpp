// Which warp of a GPU eliminates which rows.
//
// The rows stand at *places*, in an order in which each needs only earlier ones. A warp takes
// neighbouring places, with a subgroup for each. A row that is too long for its subgroup is left to
// warps of its own, which come next.
#pragma once

#include <algorithm>

#include <polychrome/backend/scratch.hpp>
#include <polychrome/graph/graph.hpp>
#include <polychrome/parallel/row_loops.hpp>
#include <polychrome/sparse/ilu/subgroup_elimination.hpp>

#if POLYCHROME_GPU

namespace polychrome {

/// About how many warps of an elimination a large GPU holds at once.
inline constexpr Index resident_eliminations = 3000;

/// A whole warp for each row where few can be worked on at once. Otherwise, a member for each entry
/// of an average row of L.
inline int elimination_subgroup_size(Offset entries, Index rows, Index levels) {
  // A row's preparation takes about as long as this many levels.
  constexpr Offset levels_in_flight = 4;
  const Offset wanted_rows = levels_in_flight * (rows / std::max(levels, 1));
  int size = tuning::warp_size;
  while (size > 4 && Offset{rows} * size >= entries &&
         Offset{resident_eliminations} * tuning::warp_size < wanted_rows * size) {
    size /= 2;
  }
  return size;
}

class EliminationPlan {
 public:
  EliminationPlan() = default;

  /// `order` has each place's row or no_index; if it is null, the places are the rows from
  /// `first_row` on. No row needs another of its warp.
  EliminationPlan(const Index* order, Index first_row, Index places, int subgroup_size)
      : places_{order, first_row, places, subgroup_size},
        warps_(static_cast<Index>(threads_for(places, subgroup_size) / tuning::warp_size)) {}

  /// If a row has more entries off the diagonal than this, add_long_rows() must follow.
  Index longest_row() const { return places_.subgroup_size * open_entries; }

  /// Waits for the device.
  template <class Lengths>
  void add_long_rows(const Execution& exec, const Lengths& lengths) {
    const Scratch<Index> starts(exec, warps_ + 1);
    const JobCounts<Lengths> counts{places_, lengths, warps_};
    exclusive_scan<Index>(exec, "polychrome::ilu0::count_warps", warps_ + 1, counts,
                          StoreSums<Index>{starts.data()});
    const Index warps = read_element(exec, starts.view(), warps_);
    jobs_ = {exec, warps};
    for_each(exec, "polychrome::ilu0::list_warps", warps,
             ListJobs<Lengths>{counts, starts.data(), jobs_.data()});
    warps_ = warps;
  }

  /// Queues the elimination. `ticket` is a counter that is zero between kernels.
  template <class Scalar, class Layout>
  void run(const Execution& exec, const Layout& layout, Scalar* handed, Index* ticket) const {
    run_with<4>(exec, layout, handed, ticket);
  }

  struct Places {
    const Index* order = nullptr;
    Index first_row = 0;
    Index count = 0;
    int subgroup_size = 1;

    KOKKOS_FORCEINLINE_FUNCTION Index row_at(Index place) const {
      if (place >= count) return no_index;
      return order != nullptr ? order[place] : first_row + place;
    }
    KOKKOS_FORCEINLINE_FUNCTION Index per_warp() const { return tuning::warp_size / subgroup_size; }
  };

  /// A segment of the row at a place or, with none, the short rows from that place on.
  struct alignas(8) Job {
    Index place;
    Index segment;
  };

  /// For each warp's places: one job for the short rows, and one for each segment of a long row.
  template <class Lengths>
  struct JobCounts {
    Places places;
    Lengths lengths;
    Index warps;

    KOKKOS_INLINE_FUNCTION Index segments_at(Index place) const {
      const Index row = places.row_at(place);
      const auto size = static_cast<Index>(row != no_index ? lengths(row) : 0);
      if (size <= places.subgroup_size * open_entries) return 0;
      return divide_up(size, tuning::warp_size * open_entries);
    }

    KOKKOS_INLINE_FUNCTION Index operator()(Index warp) const {
      if (warp == warps) return 0;
      Index count = 1;
      for (Index k = 0; k < places.per_warp(); ++k)
        count += segments_at(warp * places.per_warp() + k);
      return count;
    }
  };

  template <class Lengths>
  struct ListJobs {
    JobCounts<Lengths> counts;
    const Index* starts;
    Job* jobs;

    KOKKOS_INLINE_FUNCTION void operator()(Index job) const {
      const Index warp =
          partition_point(counts.warps, [&](Index i) { return starts[i + 1] <= job; });
      Job found{warp * counts.places.per_warp(), job - starts[warp] - 1};
      while (found.segment >= counts.segments_at(found.place))
        found.segment -= counts.segments_at(found.place++);
      jobs[job] = found;
    }
  };

  template <class Scalar, class Layout, int members>
  struct Turn {
    Places places;
    const Job* jobs;
    Layout layout;
    Scalar* handed;

    KOKKOS_FORCEINLINE_FUNCTION void operator()([[maybe_unused]] Offset thread) const {
#ifdef POLYCHROME_DEVICE_PASS
      constexpr int warp_size = tuning::warp_size;
      constexpr int subgroups = warp_size / members;
      constexpr int bytes = subgroups * sizeof(SubgroupMemory<Scalar, members>);
      __shared__
          __attribute__((aligned(16))) char team_memory[tuning::team_size / warp_size][bytes];
      char* const memory = team_memory[threadIdx.y / warp_size];
      const auto warp = static_cast<Index>(thread / warp_size);
      const Job job = jobs != nullptr ? jobs[warp] : Job{warp * subgroups, no_index};
      const bool is_segment = job.segment != no_index;
      Index row = places.row_at(job.place + (is_segment ? 0 : Subgroup::warp().member() / members));
      if (jobs != nullptr && !is_segment && row != no_index &&
          layout.lower(row).size + layout.upper(row).size > members * open_entries) {
        row = no_index;
      }
      if (subgroups == 1 || is_segment) {
        SubgroupElimination<Scalar, Layout, warp_size>(layout, handed, row, max(job.segment, 0),
                                                       memory)
            .run();
      } else {
        SubgroupElimination<Scalar, Layout, members>(layout, handed, row, 0, memory).run();
      }
#endif
    }
  };

 private:
  /// A subgroup size that the compiler knows makes the kernel a quarter faster.
  template <int members, class Scalar, class Layout>
  void run_with(const Execution& exec, const Layout& layout, Scalar* handed, Index* ticket) const {
    if constexpr (members < tuning::warp_size) {
      if (places_.subgroup_size > members)
        return run_with<2 * members>(exec, layout, handed, ticket);
    }
    constexpr int teams = sizeof(Scalar) > sizeof(double) ? 4 : tuning::resident_teams;
    for_each_in_turn<Kokkos::LaunchBounds<tuning::team_size, teams>>(
        exec, "polychrome::ilu0::factor", Offset{warps_} * tuning::warp_size, ticket,
        Turn<Scalar, Layout, members>{places_, jobs_.data(), layout, handed});
  }

  Places places_;
  Index warps_ = 0;
  /// Empty if no row is long.
  Scratch<Job> jobs_;
};

/// Queues the marking of `count` slots as pending, and the zeroing of one counter.
template <class Scalar>
static void prepare_flags(const Execution& exec, Scalar* slots, Offset count, Index* counter) {
  const Offset threads = count < (1 << 20) ? count : divide_up<Offset>(count, 4);
  for_each<Offset>(
      exec, "polychrome::sync_free::prepare", threads, KOKKOS_LAMBDA(Offset thread) {
        if (thread == 0) *counter = 0;
        for (Offset k = thread; k < count; k += threads) mark_pending(slots + k);
      });
}

}  // namespace polychrome

#endif
