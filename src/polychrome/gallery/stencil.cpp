#include <algorithm>
#include <limits>

#include <polychrome/backend/tuning.hpp>
#include <polychrome/core/hash.hpp>
#include <polychrome/gallery/box.hpp>
#include <polychrome/gallery/stencil.hpp>
#include <polychrome/parallel/loops.hpp>

namespace polychrome::gallery {
namespace {

constexpr int stencil_size = 27;

/// Number k of the 27 steps by -1, 0 or 1 along each axis, with x fastest.
KOKKOS_INLINE_FUNCTION Point step(int k) {
  return {k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1};
}

KOKKOS_INLINE_FUNCTION double entry_value(GlobalIndex row, GlobalIndex column,
                                          double perturbation) {
  if (row == column) return stencil_size - 1;
  if (perturbation == 0) return -1;
  return perturbation * uniform_random(row < column ? row : column, row + column) - 1;
}

/// Finds the global rows of the points around a rank's box.
class Surroundings {
 public:
  Surroundings(const Grid& grid, int rank) : box_(grid.box_of(rank)) {
    const Triple place = grid.place_of(rank);
    const Box ranks(grid.ranks);
    thickness_below_ =
        static_cast<Index>(grid.box_in_layer(std::max<GlobalIndex>(place.z - 1, 0)).z);
    for (int k = 0; k < stencil_size; ++k) {
      const Point own = ranks.point(rank);
      const Point at{own.x + step(k).x, own.y + step(k).y, own.z + step(k).z};
      first_rows_[k] = ranks.contains(at) ? grid.points_before({at.x, at.y, at.z}) : no_index;
    }
  }

  /// Calls visit(global column) for each neighbour of `row` that another rank owns.
  template <class Visit>
  KOKKOS_INLINE_FUNCTION void for_each_external(Index row, const Visit& visit) const {
    const Point centre = box_.point(row);
    if (box_.contains({centre.x - 1, centre.y - 1, centre.z - 1}) &&
        box_.contains({centre.x + 1, centre.y + 1, centre.z + 1})) {
      return;
    }
    for (int k = 0; k < stencil_size; ++k) {
      Point at{centre.x + step(k).x, centre.y + step(k).y, centre.z + step(k).z};
      if (box_.contains(at)) continue;
      const int owner = cross(at.x, box_.nx, box_.nx) + 3 * cross(at.y, box_.ny, box_.ny) +
                        9 * cross(at.z, box_.nz, thickness_below_);
      if (first_rows_[owner] != no_index) visit(first_rows_[owner] + box_.row(at));
    }
  }

  KOKKOS_INLINE_FUNCTION Index count_external(Index row) const {
    Index count = 0;
    for_each_external(row, [&](GlobalIndex) { ++count; });
    return count;
  }

 private:
  /// Moves a coordinate into the box that holds it: 0 for the one before, 1 for this, 2 for the
  /// next.
  static KOKKOS_INLINE_FUNCTION int cross(Index& coordinate, Index size, Index size_before) {
    if (coordinate >= 0 && coordinate < size) return 1;
    const bool before = coordinate < 0;
    coordinate = before ? size_before - 1 : 0;
    return before ? 0 : 2;
  }

  Box box_;
  Index thickness_below_;
  GlobalIndex first_rows_[stencil_size];
};

/// The coordinates within one step of `centre` that lie on an axis of `size` points.
struct Reach {
  Index first;
  Index count;

  KOKKOS_INLINE_FUNCTION Reach(Index centre, Index size)
      : first(centre > 0 ? centre - 1 : 0),
        count((centre + 1 < size ? centre + 2 : size) - first) {}

  /// The sum of the counts of all earlier centres.
  static KOKKOS_INLINE_FUNCTION Offset before(Index centre) {
    return centre > 0 ? 3 * Offset{centre} - 1 : 0;
  }
};

Csr<double> own_block(const Execution& exec, const Triple& size, GlobalIndex first_row,
                      double perturbation) {
  const Box box(size);
  const Offset entries = stencil_entries(size);
  const auto offsets = tabulate<Offset>(
      exec, "polychrome::stencil::offsets", box.rows() + 1, KOKKOS_LAMBDA(Index row) {
        if (row == box.rows()) return entries;
        const Point at = box.point(row);
        const Offset line = 3 * Offset{box.nx} - 2;
        const Offset plane = line * (3 * Offset{box.ny} - 2);
        return Reach::before(at.z) * plane +
               Reach(at.z, box.nz).count *
                   (Reach::before(at.y) * line + Reach(at.y, box.ny).count * Reach::before(at.x));
      });
  const auto columns = allocate<Index>("polychrome::stencil::columns", entries);
  const auto values = allocate<double>("polychrome::stencil::values", entries);
  // Threads that run in step share their rows, an entry each, so that they write whole cache lines.
  constexpr Index lanes = tuning::on_gpu ? 32 : 1;
  for_each(
      exec, "polychrome::stencil::fill", divide_up(box.rows(), lanes) * lanes,
      KOKKOS_LAMBDA(Index i) {
        const Index first = i / lanes * lanes;
        Point centre = box.point(first);
        for (Index row = first; row < first + lanes && row < box.rows(); ++row) {
          const Reach x(centre.x, box.nx);
          const Reach y(centre.y, box.ny);
          const Reach z(centre.z, box.nz);
          const Offset start = offsets(row);
          for (int k = i % lanes; k < stencil_size; k += lanes) {
            const Point at{centre.x + step(k).x, centre.y + step(k).y, centre.z + step(k).z};
            if (!box.contains(at)) continue;
            const Offset entry =
                start + (at.x - x.first + x.count * (at.y - y.first + y.count * (at.z - z.first)));
            columns(entry) = box.row(at);
            values(entry) = entry_value(first_row + row, first_row + box.row(at), perturbation);
          }
          centre =
              centre.x + 1 < box.nx ? Point{centre.x + 1, centre.y, centre.z} : box.point(row + 1);
        }
      });
  return {offsets, columns, values};
}

ExternalBlock<double, GlobalIndex> external_block(const Execution& exec, const Grid& grid, int rank,
                                                  GlobalIndex first_row, double perturbation) {
  const Surroundings around(grid, rank);
  const auto rows = indices_where(
      exec, "polychrome::stencil::external_rows", Box(grid.box_of(rank)).rows(),
      KOKKOS_LAMBDA(Index row) { return around.count_external(row) > 0; });
  const auto offsets = offsets_of<Offset>(
      exec, "polychrome::stencil::external_offsets", length(rows),
      KOKKOS_LAMBDA(Index i) { return around.count_external(rows(i)); });
  const Offset entries = read_element(exec, offsets, length(rows));
  const auto columns = allocate<GlobalIndex>("polychrome::stencil::external_columns", entries);
  const auto values = allocate<double>("polychrome::stencil::external_values", entries);
  for_each(
      exec, "polychrome::stencil::fill_external", length(rows), KOKKOS_LAMBDA(Index i) {
        Offset entry = offsets(i);
        around.for_each_external(rows(i), [&](GlobalIndex column) {
          columns(entry) = column;
          values(entry++) = entry_value(first_row + rows(i), column, perturbation);
        });
      });
  return {rows, {offsets, columns, values}};
}

void check_grid(const Grid& grid, const Communicator& comm) {
  const Triple& ranks = grid.ranks;
  if (std::min({ranks.x, ranks.y, ranks.z}) < 1 || ranks.volume() != comm.size()) {
    throw Error(message("A grid of ", ranks.x, "x", ranks.y, "x", ranks.z, " ranks does not suit ",
                        comm.size(), "."));
  }
  const auto [nx, ny, nz] = grid.box_of(comm.rank());
  const double points = static_cast<double>(nx) * static_cast<double>(ny) * static_cast<double>(nz);
  if (std::min({nx, ny, nz}) < 1 || points >= std::numeric_limits<Index>::max()) {
    throw Error(message("A rank's box must have from 1 to 2^31 - 2 points, not ", nx, "x", ny, "x",
                        nz, "."));
  }
}

}  // namespace

Matrix<double> stencil_matrix(const Execution& exec, const Communicator& comm, const Grid& grid,
                              double perturbation) {
  Csr<double> own;
  ExternalBlock<double, GlobalIndex> external;
  comm.all_or_none([&] {
    check_grid(grid, comm);
    const GlobalIndex first_row = grid.points_before(grid.place_of(comm.rank()));
    own = own_block(exec, grid.box_of(comm.rank()), first_row, perturbation);
    if (comm.size() > 1)
      external = external_block(exec, grid, comm.rank(), first_row, perturbation);
  });
  return {comm, own, external, exec};
}

Array<double> stencil_rhs(const Matrix<double>& matrix) {
  const auto own = matrix.own().offsets;
  const auto external = matrix.external().entries.offsets;
  const auto external_rows = matrix.external().rows;
  const auto rhs = tabulate<double>(
      matrix.exec(), "polychrome::stencil::rhs", matrix.rows(), KOKKOS_LAMBDA(Index row) {
        return static_cast<double>(stencil_size - (own(row + 1) - own(row)));
      });
  for_each(
      matrix.exec(), "polychrome::stencil::external_rhs", length(external_rows),
      KOKKOS_LAMBDA(Index i) {
        rhs(external_rows(i)) -= static_cast<double>(external(i + 1) - external(i));
      });
  return rhs;
}

}  // namespace polychrome::gallery
