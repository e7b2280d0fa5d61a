#include <algorithm>

#include <polychrome/parallel/row_loops.hpp>
#include <polychrome/precond/multigrid/injection.hpp>

namespace polychrome {
namespace {

using tuning::slice_width;

template <class Scalar>
Array<Index> map_to_coarse(const OrderedMatrix<Scalar>& fine, const OrderedMatrix<Scalar>& coarse,
                           const ConstArray<Index>& fine_rows) {
  if (length(fine_rows) != coarse.rows()) {
    throw Error(message("The injection names ", length(fine_rows), " fine rows for ", coarse.rows(),
                        " coarse rows."));
  }
  const auto& fine_positions = fine.positions();
  const auto& coarse_positions = coarse.positions();
  const auto map =
      allocate_filled(fine.exec(), "polychrome::injection::map", fine.own().positions(), no_index);
  const Index bad_row = find_first(
      fine.exec(), "polychrome::injection::map_rows", coarse.rows(), KOKKOS_LAMBDA(Index row) {
        const Index fine_row = fine_rows(row);
        if (fine_row < 0 || fine_row >= length(fine_positions)) return true;
        return Kokkos::atomic_exchange(&map(fine_positions(fine_row)), coarse_positions(row)) >= 0;
      });
  if (bad_row == no_index) return map;
  throw Error(message("The injection's fine row ", read_element(fine.exec(), fine_rows, bad_row),
                      " is named twice, or is not in 0 to ", fine.rows() - 1, "."));
}

Array<Index> slices_with_targets(const Execution& exec, const ConstArray<Index>& targets) {
  return indices_where(
      exec, "polychrome::injection::slices", length(targets) / slice_width,
      KOKKOS_LAMBDA(Index slice) {
        for (Index row = slice * slice_width; row < (slice + 1) * slice_width; ++row) {
          if (targets(row) != no_index) return true;
        }
        return false;
      });
}

Array<Index> targets_of(const Execution& exec, const ConstArray<Index>& targets,
                        const ConstArray<Index>& positions) {
  return tabulate<Index>(
      exec, "polychrome::injection::external_targets", length(positions),
      KOKKOS_LAMBDA(Index i) { return positions(i) < 0 ? positions(i) : targets(positions(i)); });
}

/// SparseChange::steps, for the columns that have targets. U's columns descend, so these come first
/// if their rows are swept last.
Array<Index> steps_to_targets(const Execution& exec, const Triangle& upper, const Index* columns,
                              const ConstArray<Index>& targets) {
  const Index slices = length(targets) / slice_width;
  const Offset* const offsets = upper.slice_offsets.data();
  const auto steps = allocate<Index>("polychrome::injection::steps", slices);
  for_each_row(
      exec, "polychrome::injection::count_steps", slices, tuning::warp_size,
      KOKKOS_LAMBDA(Index)->Offset { return 0; },
      KOKKOS_LAMBDA(Index slice, const Subgroup& subgroup) {
        const RowPlace place(offsets + slice, 0);
        Index needed = 0;
        for (Offset k = subgroup.member(); k < place.slice_entries; k += subgroup.size()) {
          const Index column = columns[place.first + k];
          if (column < length(targets) && targets(column) != no_index)
            needed = static_cast<Index>(k / slice_width) + 1;
        }
        needed = subgroup.max(needed);
        if (subgroup.leads()) steps(slice) = needed;
      });
  return steps;
}

}  // namespace

template <class Scalar>
Injection<Scalar>::Injection(const OrderedMatrix<Scalar>& fine, const OrderedMatrix<Scalar>& coarse,
                             const ConstArray<Index>& fine_rows)
    : fine_(fine), coarse_(coarse) {
  fine.comm().all_or_none([&] {
    coarse_positions_ = map_to_coarse(fine, coarse, fine_rows);
    slices_ = slices_with_targets(fine.exec(), coarse_positions_);
    external_targets_ = targets_of(fine.exec(), coarse_positions_, fine.external_positions());
    const SplitMatrix<Scalar>& own = fine.own();
    if (!own.settings.carries_sums || coarse.rows() == fine.rows()) return;
    change_ = {fine.make_vector(),
               steps_to_targets(fine.exec(), own.upper, own.columns.data(), coarse_positions_)};
  });
}

template <class Scalar>
void Injection<Scalar>::restrict_residual(const SymmetricGaussSeidel<Scalar>& smoother,
                                          const ConstArray<Scalar>& b, const ConstArray<Scalar>& x,
                                          const Array<Scalar>& coarse_b) const {
  coarse_.check_ordered(coarse_b);
  smoother.residual_to(b, x, slices_, coarse_positions_, external_targets_, coarse_b);
}

template <class Scalar>
SparseChange<Scalar> Injection<Scalar>::prolong_and_add(const ConstArray<Scalar>& coarse_x,
                                                        const Array<Scalar>& x) const {
  coarse_.check_ordered(coarse_x);
  fine_.check_ordered(x);
  const Index* const slices = slices_.data();
  const Index* const sources = coarse_positions_.data();
  Scalar* const changes = length(change_.values) > 0 ? change_.values.data() : nullptr;
  for_each(
      fine_.exec(), "polychrome::injection::prolong", length(slices_) * slice_width,
      KOKKOS_LAMBDA(Index i) {
        const Index position = row_in_slices(slices, i);
        const Index source = sources[position];
        if (source == no_index) return;
        const Scalar change = coarse_x(source);
        x(position) += change;
        if (changes != nullptr) changes[position] = change;
      });
  return change_;
}

template <class Scalar>
double Injection<Scalar>::restriction_traffic(const SymmetricGaussSeidel<Scalar>& smoother) const {
  // Injected rows count as rows of average length. Beside all of x, each moves three values and an
  // index.
  const double share = fine_.rows() > 0 ? static_cast<double>(coarse_.rows()) / fine_.rows() : 0;
  return share * smoother.residual_traffic() + fine_.vector_traffic() + row_traffic(3);
}

template <class Scalar>
double Injection<Scalar>::prolongation_traffic() const {
  return row_traffic(length(change_.values) > 0 ? 4 : 3);
}

template <class Scalar>
double Injection<Scalar>::changed_share() const {
  const Offset entries = count_entries(fine_.exec(), fine_.own().upper);
  if (length(change_.values) == 0 || entries == 0) return 1;
  const auto steps = sum_of<Offset>(fine_.exec(), "polychrome::injection::changed_share",
                                    length(change_.steps), change_.steps);
  return std::min(static_cast<double>(steps * slice_width) / static_cast<double>(entries), 1.0);
}

#define POLYCHROME_INSTANTIATE(Scalar) template class Injection<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
