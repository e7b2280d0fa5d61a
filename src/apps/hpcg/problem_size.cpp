#include "problem_size.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <polychrome/core/error.hpp>

#include "process_grid.hpp"

namespace hpcg {
namespace {

/// Each side is halved three times.
constexpr GlobalIndex side_step = 8;
/// Below 2^31 by more than the padding of any ordering.
constexpr double most_points = 2e9;

struct Sides {
  double x;
  double y;
  double z;

  Sides(const Triple& size, double scale = 1)
      : x(static_cast<double>(size.x) * scale),
        y(static_cast<double>(size.y) * scale),
        z(static_cast<double>(size.z) * scale) {}
  double volume() const { return x * y * z; }
};

/// The peak comes when a level is held both as it was generated and as it was reordered.
double level_bytes(const Sides& box, const Triple& ranks, const MemoryBudget& budget) {
  constexpr double entry = 12;
  const double rows = box.volume();
  const double generated = rows * (27 * entry + 12);

  // The natural order has this many groups to pad. The colours have more only on large levels.
  const double positions = 1.01 * rows + (box.x + 2 * box.y + 4 * box.z) * budget.slice_width / 2;
  // The diagonal, index maps, lengths, slice offsets, and the vectors of the sweeps and the cycle.
  const double per_position = 64 + (budget.on_gpu ? 8 : 0) + 24.0 / budget.slice_width;
  const double entry_ranks = 27 * rows;
  double reordered = positions * (26 * entry + per_position) + entry_ranks;
  if (budget.profile == Profile::fast) {
    // The rounded values, the coarse correction, and the columns of a few runs in each slice.
    const double runs_per_row = std::min(3.0 / budget.slice_width + 8 / box.x, 0.5);
    reordered += positions * (26 * 4 * (1 + runs_per_row) + 8 + 36.0 / budget.slice_width);
  }

  const auto faces = [](GlobalIndex count) {
    return std::min(static_cast<double>(count) - 1, 2.0);
  };
  const double face_points = faces(ranks.x) * box.y * box.z + faces(ranks.y) * box.x * box.z +
                             faces(ranks.z) * box.x * box.y;
  // Nine entries, held twice, and the point's share of the halo's lists and buffers.
  const double external = face_points * (2 * 9 * entry + 80);
  return generated + reordered + external;
}

GlobalIndex round_down(GlobalIndex side) {
  return std::max(side / side_step * side_step, smallest_side);
}

GlobalIndex round_up(GlobalIndex side) {
  return round_down(side + side_step - 1);
}

template <class Change>
Triple each_side(const Triple& box, const Change& change) {
  return {change(box.x), change(box.y), change(box.z)};
}

bool fits(const Triple& box, const Triple& ranks, const MemoryBudget& budget) {
  return Sides(box).volume() <= most_points &&
         estimate_memory(box, ranks, budget) <= budget.bytes_per_rank;
}

/// Lengthens short sides to an allowed shape, then shrinks all of them until the box fits.
Triple nearest_working(const Triple& box, const Triple& ranks, const MemoryBudget& budget) {
  const GlobalIndex longest = std::max({box.x, box.y, box.z});
  for (GlobalIndex limit = longest;; limit = round_down(limit - std::max(side_step, limit / 256))) {
    const Triple smaller = each_side(box, [&](GlobalIndex side) {
      return std::max(round_down(side * limit / longest), round_up(limit / side_step));
    });
    if (limit == smallest_side || fits(smaller, ranks, budget)) return smaller;
  }
}

std::string objection_to(const Triple& box, const Triple& ranks, const MemoryBudget& budget) {
  if (!(each_side(box, round_down) == box)) {
    return "each side must be a multiple of 8, and at least 16";
  }
  if (!has_allowed_shape(box)) return "HPCG allows no side to be more than 8 times another";
  if (Sides(box).volume() > most_points) return "a rank can hold at most 2e9 points";
  if (fits(box, ranks, budget)) return {};
  return fmt::format("it needs {:.4g} GB of {} memory for each rank, and there is {:.4g} GB",
                     estimate_memory(box, ranks, budget) / 1e9, budget.on_gpu ? "GPU" : "main",
                     budget.bytes_per_rank / 1e9);
}

void check_box(const Triple& box, const Triple& ranks, const MemoryBudget& budget) {
  const std::string objection = objection_to(box, ranks, budget);
  if (objection.empty()) return;
  const Triple below = nearest_working(each_side(box, round_down), ranks, budget);
  const Triple above = nearest_working(each_side(box, round_up), ranks, budget);
  std::string advice = fmt::format("The nearest size that works is {}.", to_text(below));
  if (!fits(below, ranks, budget)) {
    advice = "No size fits.";
  } else if (!(above == below)) {
    advice =
        fmt::format("The nearest sizes that work are {} and {}.", to_text(below), to_text(above));
  }
  throw polychrome::Error(
      fmt::format("The local size {} cannot be run: {}. {}", to_text(box), objection, advice));
}

}  // namespace

double estimate_memory(const Triple& box, const Triple& ranks, const MemoryBudget& budget) {
  // b in both orders, x, and CG's four vectors.
  double bytes = 7 * 8 * Sides(box).volume() + budget.runtime_bytes + budget.idle_bytes;
  for (int level = 0; level < level_count; ++level) {
    bytes += level_bytes(Sides(box, 1.0 / (1 << level)), ranks, budget);
  }
  return bytes;
}

double estimate_memory(const Grid& grid, const MemoryBudget& budget) {
  return std::max(estimate_memory(grid.box, grid.ranks, budget),
                  estimate_memory(grid.box_in_layer(grid.ranks.z - 1), grid.ranks, budget));
}

// Lines that fill whole slices of each colour are swept fastest, and a flat box needs fewer
// iterations than a cube of its volume.
Triple choose_box(const Triple& ranks, const MemoryBudget& budget) {
  // A CPU shares its memory with the system, and gains nothing from a longer run.
  MemoryBudget usable = budget;
  usable.bytes_per_rank *= budget.on_gpu ? 0.95 : 0.5;
  const GlobalIndex whole_slices = GlobalIndex{2} * budget.slice_width;
  Triple box{smallest_side, smallest_side, smallest_side};
  for (;;) {
    const GlobalIndex side = box.x + (box.x < 2 * whole_slices ? side_step : whole_slices);
    const Triple wider{side, side, round_up(side / 2)};
    if (!fits(wider, ranks, usable)) break;
    box = wider;
  }
  while (fits({box.x, box.y, box.z + side_step}, ranks, usable)) box.z += side_step;
  return box;
}

void check_problem_size(const Grid& grid, const MemoryBudget& budget) {
  check_box(grid.box, grid.ranks, budget);
  check_box(grid.box_in_layer(grid.ranks.z - 1), grid.ranks, budget);
}

}  // namespace hpcg
