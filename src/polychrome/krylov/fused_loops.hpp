// Runs a fused kernel over the rows of ordered vectors, together with the sums that it makes and
// the scalar work that follows from them. On a GPU all three take one launch.
//
// The rows are cut into chunks, and the chunks' sums are added in a fixed order, so results repeat
// bit for bit.
#pragma once

#include <algorithm>

#include <polychrome/sparse/sell/row_products.hpp>

namespace polychrome {

/// Kernels load all of a work item's values, compute, and then store. A CPU's compiler can turn
/// that into vector instructions without knowing whether the arrays overlap.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION ItemValues<Scalar> load_item(const Scalar* first) {
  return ItemValues<Scalar>::load(first);
}

template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION void store_item(Scalar* first, const ItemValues<Scalar>& values) {
  for (int lane = 0; lane < tuning::rows_per_item; ++lane) first[lane] = values[lane];
}

template <class Factor, class Scalar>
KOKKOS_FORCEINLINE_FUNCTION ItemValues<Scalar> scaled(Factor factor, ItemValues<Scalar> x) {
  for (int lane = 0; lane < tuning::rows_per_item; ++lane) x[lane] = factor * x[lane];
  return x;
}

/// y + factor x.
template <class Factor, class Scalar>
KOKKOS_FORCEINLINE_FUNCTION ItemValues<Scalar> plus_scaled(ItemValues<Scalar> y, Factor factor,
                                                           const ItemValues<Scalar>& x) {
  for (int lane = 0; lane < tuning::rows_per_item; ++lane) y[lane] += factor * x[lane];
  return y;
}

/// Each element of x times its own weight.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION ItemValues<Scalar> weighted(const ItemValues<Real<Scalar>>& weights,
                                                        ItemValues<Scalar> x) {
  for (int lane = 0; lane < tuning::rows_per_item; ++lane) x[lane] = weights[lane] * x[lane];
  return x;
}

/// A running sum for each lane, so that no addition waits for its neighbour's.
template <class Scalar>
using LaneSums = ItemValues<Wide<Scalar>>;

/// Adds the terms of x . y. x is the conjugated one.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION void add_dot(LaneSums<Scalar>& sums, const ItemValues<Scalar>& x,
                                         const ItemValues<Scalar>& y) {
  for (int lane = 0; lane < tuning::rows_per_item; ++lane) sums[lane] += dot_term(x[lane], y[lane]);
}

/// Adds the terms of |factor x|^2.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION void add_squares(LaneSums<Scalar>& sums, const ItemValues<Scalar>& x,
                                             double factor) {
  for (int lane = 0; lane < tuning::rows_per_item; ++lane) {
    sums[lane] += squared_magnitude(factor * scalar_cast<Wide<Scalar>>(x[lane]));
  }
}

#if POLYCHROME_GPU
using SumTeamPolicy = Kokkos::TeamPolicy<Execution, Kokkos::LaunchBounds<256>>;
#endif

/// The threads that do a kernel's scalar work together: a team on a GPU, and one on a CPU.
struct SumTeam {
#if POLYCHROME_GPU
  static constexpr int size = 256;
  const SumTeamPolicy::member_type& member;
  KOKKOS_FORCEINLINE_FUNCTION int rank() const { return member.team_rank(); }
  KOKKOS_FORCEINLINE_FUNCTION void barrier() const { member.team_barrier(); }
#else
  static constexpr int size = 1;
  int rank() const { return 0; }
  void barrier() const {}
#endif
  KOKKOS_FORCEINLINE_FUNCTION bool leads() const { return rank() == 0; }
};

/// What a kernel is unless it says otherwise. It also has operator()(first row of a work item), or,
/// if it makes sums, operator()(first row, LaneSums* sums).
struct RowKernel {
  static constexpr int sum_count = 0;
  /// Whether it has conclude(team, totals), which runs once, after all the rows.
  static constexpr bool concludes = false;
  /// Whether a GPU starts at the last row, where a kernel before it left the vectors in cache.
  static constexpr bool descends = false;

  /// Lets a thread's own copy of the kernel read the scalars that it needs. False skips the rows.
  /// A kernel whose sums do not fit in registers goes over the rows once for each `group` of them.
  KOKKOS_FORCEINLINE_FUNCTION bool start(int /*group*/) { return true; }
};

/// The first row of the work item whose turn is `turn`, of `items`.
template <class Kernel>
KOKKOS_FORCEINLINE_FUNCTION Index row_in_turn(Index turn, Index items) {
  return (tuning::on_gpu && Kernel::descends ? items - 1 - turn : turn) * tuning::rows_per_item;
}

/// One thread's share of a kernel: its work items from `begin` up to `end`.
template <class Kernel>
KOKKOS_FORCEINLINE_FUNCTION void update_items(Kernel kernel, Index begin, Index end, Index items) {
  if (!kernel.start(0)) return;
  for (Index item = begin; item < end; ++item) kernel(row_in_turn<Kernel>(item, items));
}

template <class Sum, class Kernel>
KOKKOS_FORCEINLINE_FUNCTION void sum_items(Kernel kernel, int group, Index begin, Index end,
                                           Index stride, ItemValues<Sum>* sums) {
  ItemValues<Sum> running[Kernel::sum_count];
  if (kernel.start(group)) {
    for (Offset item = begin; item < end; item += stride) {
      kernel(row_in_turn<Kernel>(static_cast<Index>(item), end), running);
    }
  }
  POLYCHROME_UNROLL
  for (int k = 0; k < Kernel::sum_count; ++k) sums[k] = running[k];
}

#if POLYCHROME_GPU

/// A team takes one chunk for one group. The last team of a group to end adds up that group's
/// chunks, and the last of those concludes. No team ever waits for another.
template <class Sum, class Kernel>
struct TeamSums {
  static constexpr int count = Kernel::sum_count;
  static constexpr int width = tuning::items_per_partial_sum;
  static constexpr int warps = SumTeam::size / width;
  static constexpr std::size_t shared_bytes = count * warps * sizeof(Sum);

  Kernel kernel;
  Index items;
  Index chunks;
  int groups;
  bool concludes;
  Sum* partial_sums;
  /// One for each group, and one for all. They are zero between kernels.
  Index* arrivals;
  Sum* totals;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const SumTeamPolicy::member_type& member) const {
    const SumTeam team{member};
    auto* const shared =
        static_cast<Sum*>(member.team_shmem().get_shmem_aligned(+shared_bytes, sizeof(Sum)));
    // Teams that run at the same time share a chunk, and so find its common vectors in the cache.
    const int group = member.league_rank() % groups;
    const Index chunk = member.league_rank() / groups;
    Sum* const of_group = partial_sums + group * chunks * count;

    ItemValues<Sum> sums[count];
    sum_items(kernel, group, chunk * SumTeam::size + team.rank(), items, chunks * SumTeam::size,
              sums);
    add_across(team, sums, shared, of_group + chunk * count);
    if (!arrives_last(team, arrivals + group, chunks)) return;

    ItemValues<Sum> gathered[count];
    for (Index other = team.rank(); other < chunks; other += SumTeam::size) {
      POLYCHROME_UNROLL
      for (int k = 0; k < count; ++k) gathered[k][0] += of_group[other * count + k];
    }
    add_across(team, gathered, shared, totals + group * count);
    if constexpr (Kernel::concludes) {
      if (!concludes) return;
      team.barrier();
      if (groups == 1 || arrives_last(team, arrivals + groups, groups)) {
        kernel.conclude(team, totals);
      }
    }
  }

  static KOKKOS_FORCEINLINE_FUNCTION void add_across(const SumTeam& team,
                                                     const ItemValues<Sum>* own, Sum* shared,
                                                     Sum* results) {
    POLYCHROME_UNROLL
    for (int k = 0; k < count; ++k) {
      const Sum sum = sum_across_items(own[k][0]);
      if (team.rank() % width == 0) shared[k * warps + team.rank() / width] = sum;
    }
    team.barrier();
    for (int k = team.rank(); k < count; k += SumTeam::size) {
      Sum sum{0};
      for (int warp = 0; warp < warps; ++warp) sum += shared[k * warps + warp];
      results[k] = sum;
      Kokkos::memory_fence();
    }
  }

  /// If so, this team sees the results of all the others.
  static KOKKOS_FORCEINLINE_FUNCTION bool arrives_last(const SumTeam& team, Index* counter,
                                                       Index expected) {
    team.barrier();
    Index earlier = 0;
    if (team.leads()) {
      earlier = Kokkos::atomic_fetch_add(counter, 1);
      if (earlier == expected - 1) *counter = 0;
    }
    team.member.team_broadcast(earlier, 0);
    if (earlier != expected - 1) return false;
    Kokkos::memory_fence();
    return true;
  }
};

#endif

/// Sum is double, or its complex type.
template <class Sum>
class FusedLoops {
 public:
  /// The most sums that a kernel may make for one group.
  static constexpr int group_sums = 8;

  FusedLoops() = default;
  /// `positions` are whole slices.
  FusedLoops(const Execution& exec, Index positions, int most_groups)
      : exec_(exec), items_(positions / tuning::rows_per_item) {
    const Offset tasks =
        tuning::on_gpu ? Offset{teams()} + most_groups : Offset{chunk_count(1)} * most_groups;
    partial_sums_ = allocate<Sum>("polychrome::krylov::partial_sums", tasks * group_sums);
    arrivals_ = allocate_filled(exec, "polychrome::krylov::arrivals", most_groups + 1, Index{0});
  }

  /// Queues a kernel that makes no sums.
  template <class Kernel>
  void update(const char* label, const Kernel& kernel) const {
    const Index items = items_;
    const Index step = tuning::on_gpu ? 1 : chunk_items();
    for_each(
        exec_, label, divide_up(items, step), KOKKOS_LAMBDA(Index chunk) {
          const Index begin = chunk * step;
          update_items(kernel, begin, items - begin < step ? items : begin + step, items);
        });
  }

  /// Queues a kernel that leaves groups * Kernel::sum_count sums in `totals`. If `conclude_too`,
  /// its conclude() follows.
  template <class Kernel>
  void sum(const char* label, const Kernel& kernel, int groups, Sum* totals,
           bool conclude_too) const {
    constexpr int count = Kernel::sum_count;
    static_assert(count <= group_sums);
    const Index chunks = chunk_count(groups);
    Sum* const partial_sums = partial_sums_.data();
#if POLYCHROME_GPU
    using Teams = TeamSums<Sum, Kernel>;
    static_assert(sizeof(Teams) <= 320, "Kokkos would use constant memory, which is not recorded");
    SumTeamPolicy policy(exec_, chunks * groups, SumTeam::size);
    policy.set_scratch_size(0, Kokkos::PerTeam(Teams::shared_bytes + sizeof(Sum)));
    Kokkos::parallel_for(label, policy,
                         Teams{kernel, items_, chunks, groups, conclude_too, partial_sums,
                               arrivals_.data(), totals});
#else
    const Index step = chunk_items();
    for_each(exec_, label, chunks, [&](Index chunk) {
      for (int group = 0; group < groups; ++group) {
        ItemValues<Sum> sums[count];
        sum_chunk(kernel, group, chunk * step, std::min(items_, (chunk + 1) * step), sums);
        for (int k = 0; k < count; ++k) {
          Sum& total = partial_sums[(Offset{chunk} * groups + group) * count + k] = Sum{0};
          for (int lane = 0; lane < tuning::rows_per_item; ++lane) total += sums[k][lane];
        }
      }
    });
    exec_.fence();
    std::fill_n(totals, groups * count, Sum{0});
    for (Offset chunk = 0; chunk < chunks; ++chunk) {
      for (int k = 0; k < groups * count; ++k)
        totals[k] += partial_sums[chunk * groups * count + k];
    }
    if constexpr (Kernel::concludes) {
      if (conclude_too) kernel.conclude(SumTeam{}, totals);
    }
#endif
  }

  /// Queues a kernel's conclude() alone.
  template <class Kernel>
  void conclude([[maybe_unused]] const char* label, const Kernel& kernel, const Sum* totals) const {
#if POLYCHROME_GPU
    Kokkos::parallel_for(
        label, SumTeamPolicy(exec_, 1, SumTeam::size),
        KOKKOS_LAMBDA(const SumTeamPolicy::member_type& member) {
          kernel.conclude(SumTeam{member}, totals);
        });
#else
    exec_.fence();
    kernel.conclude(SumTeam{}, totals);
#endif
  }

 private:
#if !POLYCHROME_GPU
  /// Not inlined, so that the lanes end in memory side by side, which is what the compiler starts
  /// from when it puts them in vector registers.
  template <class Kernel>
  [[gnu::noinline]] static void sum_chunk(const Kernel& kernel, int group, Index begin, Index end,
                                          ItemValues<Sum>* sums) {
    sum_items(kernel, group, begin, end, 1, sums);
  }
#endif

  /// On a CPU: enough chunks for many threads, each small enough to stay in a core's cache.
  Index chunk_items() const { return std::clamp(items_ / 256, 32, 512); }
  /// On a GPU: enough teams to fill it, and more where each thread would still have 16 rows.
  Index teams() const { return std::clamp(items_ / (16 * SumTeam::size), 1024, 4096); }

  /// Never zero, since a kernel with no rows still concludes.
  Index chunk_count(int groups) const {
    if (!tuning::on_gpu) return std::max(divide_up(items_, chunk_items()), 1);
    return std::clamp(divide_up(items_, SumTeam::size), 1, divide_up(teams(), groups));
  }

  Execution exec_;
  Index items_ = 0;
  Array<Sum> partial_sums_;
  Array<Index> arrivals_;
};

}  // namespace polychrome
