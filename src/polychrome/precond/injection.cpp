#include <polychrome/core/parallel.hpp>
#include <polychrome/precond/injection.hpp>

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

}  // namespace

template <class Scalar>
Injection<Scalar>::Injection(const OrderedMatrix<Scalar>& fine, const OrderedMatrix<Scalar>& coarse,
                             const ConstArray<Index>& fine_rows)
    : fine_(fine), coarse_(coarse) {
  fine.comm().all_or_none([&] {
    coarse_positions_ = map_to_coarse(fine, coarse, fine_rows);
    slices_ = slices_with_targets(fine.exec(), coarse_positions_);
    external_targets_ = targets_of(fine.exec(), coarse_positions_, fine.external_positions());
  });
}

template <class Scalar>
void Injection<Scalar>::restrict_residual(const ConstArray<Scalar>& b, const ConstArray<Scalar>& x,
                                          const Array<Scalar>& coarse_b) const {
  fine_.check_ordered(b);
  fine_.check_ordered(x);
  coarse_.check_ordered(coarse_b);
  const Execution& exec = fine_.exec();
  fine_.halo().start(exec, x);
  residual_to(exec, fine_.own(), b, x, slices_, coarse_positions_, coarse_b);
  if (!fine_.halo().has_neighbours()) return;
  multiply_add_to(exec, Scalar{-1}, fine_.external(), fine_.halo().finish(exec), external_targets_,
                  coarse_b);
}

template <class Scalar>
void Injection<Scalar>::prolong_and_add(const ConstArray<Scalar>& coarse_x,
                                        const Array<Scalar>& x) const {
  coarse_.check_ordered(coarse_x);
  fine_.check_ordered(x);
  const Index* const slices = slices_.data();
  const Index* const sources = coarse_positions_.data();
  for_each(
      fine_.exec(), "polychrome::injection::prolong", length(slices_) * slice_width,
      KOKKOS_LAMBDA(Index i) {
        const Index position = row_in_slices(slices, i);
        const Index source = sources[position];
        if (source != no_index) x(position) += coarse_x(source);
      });
}

template <class Scalar>
double Injection<Scalar>::restriction_traffic() const {
  // Injected rows count as rows of average length. Beside all of x, each moves as many values and
  // indices as in prolongation.
  const double share = fine_.rows() > 0 ? static_cast<double>(coarse_.rows()) / fine_.rows() : 0;
  return share * (fine_.traffic() - 3 * fine_.vector_traffic()) + fine_.vector_traffic() +
         prolongation_traffic();
}

template <class Scalar>
double Injection<Scalar>::prolongation_traffic() const {
  return 3 * coarse_.vector_traffic() + static_cast<double>(coarse_.rows()) * sizeof(Index);
}

#define POLYCHROME_INSTANTIATE(Scalar) template class Injection<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
