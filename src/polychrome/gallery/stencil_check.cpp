// Checks a stencil matrix the other way round from how it was made: from columns to coordinates.
#include <polychrome/gallery/stencil.hpp>
#include <polychrome/linalg/pattern.hpp>
#include <polychrome/parallel/loops.hpp>

namespace polychrome::gallery {
namespace {

struct Locator {
  ConstArray<GlobalIndex> rank_starts;
  ConstArray<GlobalIndex> layer_starts;
  Triple ranks;
  Triple box;

  KOKKOS_INLINE_FUNCTION Triple operator()(GlobalIndex global_row) const {
    const GlobalIndex rank = count_below(rank_starts, global_row + 1) - 1;
    const GlobalIndex row = global_row - rank_starts(rank);
    return {rank % ranks.x * box.x + row % box.x,
            rank / ranks.x % ranks.y * box.y + row / box.x % box.y,
            layer_starts(rank / (ranks.x * ranks.y)) + row / (box.x * box.y)};
  }
};

/// Ticks off a row's entries against the points around it.
class RowCheck {
 public:
  KOKKOS_INLINE_FUNCTION explicit RowCheck(const Triple& centre) : centre_(centre) {}

  KOKKOS_INLINE_FUNCTION void tick(const Triple& at, double value) {
    const GlobalIndex steps[] = {at.x - centre_.x, at.y - centre_.y, at.z - centre_.z};
    GlobalIndex bit = 0;
    for (const GlobalIndex step : steps) {
      wrong_ |= step < -1 || step > 1;
      bit = 3 * bit + step + 1;
    }
    constexpr GlobalIndex centre_bit = 13;
    wrong_ = wrong_ || (seen_ >> bit & 1U) != 0 || value != (bit == centre_bit ? 26 : -1);
    if (!wrong_) seen_ |= 1U << bit;
    ++count_;
  }

  KOKKOS_INLINE_FUNCTION int count() const { return count_; }

  KOKKOS_INLINE_FUNCTION bool is_complete(const Triple& global) const {
    return !wrong_ && count_ == width(centre_.x, global.x) * width(centre_.y, global.y) *
                                    width(centre_.z, global.z);
  }

 private:
  static KOKKOS_INLINE_FUNCTION int width(GlobalIndex at, GlobalIndex size) {
    return 1 + (at > 0 ? 1 : 0) + (at + 1 < size ? 1 : 0);
  }

  Triple centre_;
  std::uint32_t seen_ = 0;
  int count_ = 0;
  bool wrong_ = false;
};

Index first_wrong_row(const Matrix<double>& matrix, const Grid& grid,
                      const ConstArray<double>& rhs) {
  const Execution& exec = matrix.exec();
  std::vector<GlobalIndex> layer_starts(grid.ranks.z);
  for (GlobalIndex layer = 0; layer < grid.ranks.z; ++layer)
    layer_starts[layer] = grid.layer_start(layer);
  const Locator locate{
      to_device(exec, "polychrome::stencil::rank_starts", matrix.partition().starts()),
      to_device(exec, "polychrome::stencil::layer_starts", layer_starts), grid.ranks, grid.box};
  const Triple global = grid.global();
  const GlobalIndex first_row = matrix.partition().first_row();
  const auto& own = matrix.own();
  const auto& external = matrix.external();
  const auto slot_rows = matrix.halo().slot_rows;
  return find_first(
      exec, "polychrome::stencil::check", matrix.rows(), KOKKOS_LAMBDA(Index row) {
        RowCheck check(locate(first_row + row));
        for (Offset k = own.offsets(row); k < own.offsets(row + 1); ++k) {
          check.tick(locate(first_row + own.columns(k)), own.values(k));
        }
        const Index i = count_below(external.rows, row);
        if (i < length(external.rows) && external.rows(i) == row) {
          const auto& entries = external.entries;
          for (Offset k = entries.offsets(i); k < entries.offsets(i + 1); ++k) {
            check.tick(locate(slot_rows(entries.columns(k))), entries.values(k));
          }
        }
        return !check.is_complete(global) || (row < length(rhs) && rhs(row) != 27 - check.count());
      });
}

}  // namespace

void check_stencil(const Matrix<double>& matrix, const Grid& grid, const ConstArray<double>& rhs) {
  const Communicator& comm = matrix.comm();
  const GlobalIndex entries = comm.reduce(Reduction::sum, matrix.entries());
  comm.all_or_none([&] {
    if (matrix.partition().global_rows() != grid.global().volume() ||
        entries != stencil_entries(grid.global()) ||
        length(matrix.halo().slot_rows) != count_for_rank(grid, comm.rank()).halo_points) {
      throw Error("The matrix does not have the size of the 27-point stencil on this grid.");
    }
    const Index row = first_wrong_row(matrix, grid, rhs);
    if (row != no_index)
      throw Error(message("Row ", row, " is not a row of the 27-point stencil."));
  });
}

}  // namespace polychrome::gallery
