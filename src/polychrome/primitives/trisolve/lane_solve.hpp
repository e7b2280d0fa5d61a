// A GPU's triangular solve, with a thread for each lane of a LanePlan.
#pragma once

#include <polychrome/backend/subgroup.hpp>
#include <polychrome/backend/sync_free_flag.hpp>
#include <polychrome/parallel/thread_loop.hpp>
#include <polychrome/primitives/trisolve/lanes.hpp>
#include <polychrome/primitives/trisolve/substitution.hpp>

#if POLYCHROME_GPU

namespace polychrome::primitives {

template <class Scalar>
struct LaneSolve : Substitution<Scalar> {
  using Substitution<Scalar>::rows;
  using Substitution<Scalar>::values;
  using Substitution<Scalar>::b;
  using Substitution<Scalar>::x;
  using Substitution<Scalar>::alpha;
  using Substitution<Scalar>::triangle;
  using Substitution<Scalar>::is_unit;
  using Substitution<Scalar>::is_sorted;
  using Substitution<Scalar>::inverse_of;

  const Lane* lanes;
  const Index* gates;
  /// It starts as pending.
  Scalar* handed;

  /// No thread blocks on a row, since that may be in its own warp.
  KOKKOS_FORCEINLINE_FUNCTION void operator()([[maybe_unused]] Offset thread) const {
#ifdef POLYCHROME_DEVICE_PASS
    __shared__ Real<Scalar> team_parts[Lane::team_size * sizeof(Scalar) / sizeof(Real<Scalar>)]
        __attribute__((aligned(16)));
    auto* const in_team = reinterpret_cast<Scalar*>(team_parts);
    const Subgroup warp = Subgroup::warp();
    const Lane lane = lanes[thread];
    const Index gate = gates[thread / Lane::team_size];
    const auto member = static_cast<int>(lane.member);
    const auto subgroup_size = static_cast<int>(lane.subgroup_size);
    const Offset origin = lane.origin;
    const int direction = triangle == Triangle::lower ? -1 : 1;
    mark_pending(in_team + threadIdx.y);

    const Scalar* source[Lane::entries];
    Scalar value[Lane::entries];
    Scalar factor[Lane::entries];
    POLYCHROME_UNROLL
    for (int i = 0; i < Lane::entries; ++i) {
      const Index code = lane.sources[i];
      source[i] = code < 0 ? in_team + (-1 - code) : handed + (code - 1);
      value[i] =
          code != 0 ? values[origin + direction * (1 + member + i * subgroup_size)] : Scalar{0};
      factor[i] = Scalar{0};
      if (code != 0) mark_pending(factor + i);
    }
    const bool leads = lane.kind != Lane::idle && member == 0;
    const bool ends_row = leads && lane.kind != Lane::piece;
    Scalar start = ends_row ? b[lane.row - rows.base] : Scalar{0};
    Scalar diagonal{1};
    if (ends_row && !is_unit) {
      diagonal =
          lane.kind == Lane::plain ? values[origin] : rows.diagonal_of(lane.row, values, is_sorted);
    }
    if (gate != 0 && threadIdx.y == 0) {
      while (is_pending(poll(handed + gate - 1))) doze(100);
    }
    team_meets();
    poll_pending(source, factor);
    const Scalar inverse = is_unit ? diagonal : inverse_of(diagonal, lane.row);
    start *= alpha;
    if (lane.has_pieces) start += sum_of_pieces(lane.row, thread);

    const std::uint64_t subgroup =
        subgroup_size > 0 ? ~std::uint64_t{0} >> (64 - subgroup_size) << (warp.member() - member)
                          : 0;
    const int widest = warp.max(subgroup_size);
    bool is_due = lane.kind != Lane::idle;
    for (bool any_due = warp.any(is_due); any_due; poll_pending(source, factor)) {
      bool waits = false;
      POLYCHROME_UNROLL
      for (const Scalar& seen : factor) waits |= is_pending(seen);
      const bool is_ready = is_due & ((warp.votes(waits) & subgroup) == 0);
      if (!warp.any(is_ready)) continue;
      Scalar sum = start;
      POLYCHROME_UNROLL
      for (int i = Lane::entries - 1; i >= 0; --i) sum -= value[i] * factor[i];
      for (int distance = 1; distance < widest; distance *= 2) {
        const Scalar later = warp.value_of(sum, (warp.member() + distance) & (warp.size() - 1));
        if (member + distance < subgroup_size) sum += later;
      }
      if (is_ready) {
        is_due = false;
        if (leads) {
          sum *= inverse;
          publish_anywhere(in_team + threadIdx.y, sum);
          publish(handed + lane.slot, sum);
          if (ends_row) x[lane.row - rows.base] = sum;
        }
      }
      any_due = warp.any(is_due);
    }
#endif
  }

 private:
  /// This thread's share of what the earlier warps of its row hand over.
  KOKKOS_FORCEINLINE_FUNCTION Scalar sum_of_pieces(Index row, Offset thread) const {
    const Index pieces = (rows.run_of(row, triangle, is_sorted).size - 1) / Lane::per_warp;
    const Scalar* const first = handed + rows.rows + (thread / tuning::warp_size - pieces);
    Scalar sum{0};
    for (Index k = Subgroup::warp().member(); k < pieces; k += Lane::per_warp) {
      const Scalar* source[Lane::entries];
      Scalar part[Lane::entries] = {};
      POLYCHROME_UNROLL
      for (int i = 0; i < Lane::entries; ++i) {
        source[i] = first + (k + i * tuning::warp_size);
        if (k + i * tuning::warp_size < pieces) mark_pending(part + i);
      }
      for (bool waits = true; waits;) {
        poll_pending(source, part);
        waits = false;
        POLYCHROME_UNROLL
        for (const Scalar& seen : part) waits |= is_pending(seen);
      }
      POLYCHROME_UNROLL
      for (const Scalar& seen : part) sum += seen;
    }
    return sum;
  }
};

}  // namespace polychrome::primitives

#endif
