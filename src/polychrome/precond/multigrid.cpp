#include <polychrome/precond/multigrid.hpp>

namespace polychrome {

template <class Scalar>
Multigrid<Scalar>::Multigrid(const OrderedMatrix<Scalar>& finest)
    : levels_{{finest, SymmetricGaussSeidel<Scalar>(finest)}} {}

template <class Scalar>
void Multigrid<Scalar>::add_coarser_level(const OrderedMatrix<Scalar>& matrix,
                                          const ConstArray<Index>& fine_rows) {
  const OrderedMatrix<Scalar> fine = levels_.back().matrix;
  const Level level{matrix, SymmetricGaussSeidel<Scalar>(matrix)};
  Descent descent{Injection<Scalar>(fine, matrix, fine_rows), {}, {}, {}};
  matrix.comm().all_or_none([&] {
    descent.smoothed = fine.make_vector();
    descent.coarse_r = matrix.make_vector();
    descent.coarse_z = matrix.make_vector();
  });
  levels_.push_back(level);
  descents_.push_back(descent);
  replay_ = {};
}

template <class Scalar>
void Multigrid<Scalar>::apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const {
  finest().check_apart(r, z);
  const auto whole_cycle = [&] { cycle(0, r, z); };
  if (finest().comm().size() == 1) {
    replay_.run(finest().exec(), r.data(), z.data(), whole_cycle);
  } else {
    whole_cycle();
  }
}

template <class Scalar>
void Multigrid<Scalar>::cycle(std::size_t level, const ConstArray<Scalar>& r,
                              const Array<Scalar>& z) const {
  const auto& smoother = levels_[level].smoother;
  if (level == descents_.size()) {
    smoother.apply(r, z);
    return;
  }
  const auto& [injection, smoothed, coarse_r, coarse_z] = descents_[level];
  smoother.apply(r, smoothed);
  injection.restrict_residual(r, smoothed, coarse_r);
  cycle(level + 1, coarse_r, coarse_z);
  injection.prolong_and_add(coarse_z, smoothed);
  smoother.improve(r, smoothed, z);
}

template <class Scalar>
std::size_t Multigrid<Scalar>::bytes() const {
  std::size_t total = 0;
  for (const Level& level : levels_) total += level.matrix.bytes() + level.smoother.bytes();
  for (const auto& [injection, smoothed, coarse_r, coarse_z] : descents_) {
    total += injection.bytes() + bytes_of(smoothed, coarse_r, coarse_z);
  }
  return total;
}

template <class Scalar>
double Multigrid<Scalar>::traffic() const {
  double total = 0;
  for (const Level& level : levels_) total += level.smoother.apply_traffic();
  for (std::size_t level = 0; level < descents_.size(); ++level) {
    const auto& injection = descents_[level].injection;
    total += injection.restriction_traffic() + injection.prolongation_traffic() +
             levels_[level].smoother.improve_traffic();
  }
  return total;
}

#define POLYCHROME_INSTANTIATE(Scalar) template class Multigrid<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
