#include <polychrome/linalg/dense_inverse.hpp>
#include <polychrome/linalg/matrix_product.hpp>
#include <polychrome/linalg/transposition.hpp>
#include <polychrome/precond/multigrid/matrix_transfer.hpp>
#include <polychrome/precond/multigrid/multigrid.hpp>

namespace polychrome {
namespace {

/// Runs collective `work`, and names the level in its errors. The first coarse level is 1.
template <class Work>
void on_coarse_level(std::size_t level, const Work& work) {
  try {
    work();
  } catch (const OutOfMemory&) {
    throw;
  } catch (const CollectiveError& error) {
    throw CollectiveError(message("Coarse level ", level, ": ", error.what()));
  }
}

template <class Scalar>
void check_shapes(const RowPartition& fine, const CoarseLevel<Scalar>& level) {
  const char* const fine_rows = "rows of the finer level";
  const char* const coarse_rows = "columns of the prolongation";
  const RowPartition& coarse = level.prolongation.column_partition();
  check_same_shares(level.prolongation.partition(), "rows of the prolongation", fine, fine_rows);
  if (const auto& r = level.restriction) {
    check_same_shares(r->partition(), "rows of the restriction", coarse, coarse_rows);
    check_same_shares(r->column_partition(), "columns of the restriction", fine, fine_rows);
  }
  if (const auto& a = level.matrix) {
    check_same_shares(a->partition(), "rows of the coarse matrix", coarse, coarse_rows);
    check_same_shares(a->column_partition(), "columns of the coarse matrix", coarse, coarse_rows);
  }
}

}  // namespace

/// Forms R (A P) for any A of one pattern.
template <class Scalar>
class Multigrid<Scalar>::Galerkin {
 public:
  Galerkin(const Matrix<Scalar>& restriction, const Matrix<Scalar>& fine,
           const Matrix<Scalar>& prolongation)
      : restriction_(restriction),
        prolongation_(prolongation),
        inner_(fine.pattern(), prolongation.pattern()),
        outer_(restriction.pattern(), inner_.pattern()) {}

  Matrix<Scalar> operator()(const Matrix<Scalar>& fine) const {
    return outer_(restriction_, inner_(fine, prolongation_));
  }

 private:
  Matrix<Scalar> restriction_;
  Matrix<Scalar> prolongation_;
  MatrixProduct inner_;
  MatrixProduct outer_;
};

template <class Scalar>
Multigrid<Scalar>::Multigrid(const OrderedMatrix<Scalar>& finest)
    : levels_{{finest, SymmetricGaussSeidel<Scalar>(finest)}} {}

template <class Scalar>
Multigrid<Scalar>::Multigrid(const Matrix<Scalar>& matrix, const OrderedMatrix<Scalar>& finest,
                             const std::vector<CoarseLevel<Scalar>>& coarse, RowOrder order)
    : Multigrid(finest) {
  const auto counts = matrix.comm().all_gather(coarse.size());
  if (const auto [least, most] = std::minmax_element(counts.begin(), counts.end());
      *least != *most) {
    throw CollectiveError(
        message("The ranks give from ", *least, " to ", *most, " coarse levels; they must agree."));
  }
  Matrix<Scalar> fine = matrix;
  for (std::size_t level = 1; level <= coarse.size(); ++level) {
    on_coarse_level(
        level, [&] { fine = add_level(fine, coarse[level - 1], order, level == coarse.size()); });
  }
  if (coarse.empty() || inverse_) return;
  last_level_steps_ = coarsest_steps;
  matrix.comm().all_or_none([&] { last_level_guess_ = levels_.back().matrix.make_vector(); });
}

template <class Scalar>
Matrix<Scalar> Multigrid<Scalar>::add_level(const Matrix<Scalar>& fine,
                                            const CoarseLevel<Scalar>& level, RowOrder order,
                                            bool is_coarsest) {
  fine.comm().all_or_none([&] { check_shapes(fine.partition(), level); });
  // The whole cycle must run on one instance, whichever the levels were made on.
  const auto prolongation = level.prolongation.on(fine.exec());
  const auto restriction =
      level.restriction ? level.restriction->on(fine.exec()) : conjugate_transpose(prolongation);
  auto coarse = [&] {
    if (level.matrix) return level.matrix->on(fine.exec());
    const auto product = std::make_shared<const Galerkin>(restriction, fine, prolongation);
    if (products_.size() == descents_.size()) products_.push_back(product);
    return (*product)(fine);
  }();
  const auto descend_to = [&](const VectorSpace<Scalar>& space) {
    descents_.push_back(
        descent_to(space, std::make_shared<MatrixTransfer<Scalar>>(levels_.back().matrix, space,
                                                                   prolongation, restriction)));
  };
  if (is_coarsest && coarse.partition().global_rows() <= most_inverted_rows) {
    const VectorSpace<Scalar> space(coarse.exec(), coarse.partition());
    descend_to(space);
    inverse_.emplace(dense::inverse(coarse), space, space);
  } else {
    const OrderedMatrix<Scalar> ordered(coarse, order, finest().own().settings);
    descend_to(ordered);
    levels_.push_back({ordered, SymmetricGaussSeidel<Scalar>(ordered)});
  }
  return coarse;
}

template <class Scalar>
void Multigrid<Scalar>::add_coarser_level(const OrderedMatrix<Scalar>& matrix,
                                          const ConstArray<Index>& fine_rows) {
  if (inverse_ || last_level_steps_ > 1) {
    throw CollectiveError("No level can be added below the caller's coarsest one.");
  }
  const Level level{matrix, SymmetricGaussSeidel<Scalar>(matrix)};
  descents_.push_back(descent_to(
      matrix, std::make_shared<Injection<Scalar>>(levels_.back().matrix, matrix, fine_rows)));
  levels_.push_back(level);
  capture_ = {};
}

template <class Scalar>
typename Multigrid<Scalar>::Descent Multigrid<Scalar>::descent_to(
    const VectorSpace<Scalar>& coarse,
    std::shared_ptr<const LevelTransfer<Scalar>> transfer) const {
  Descent descent{std::move(transfer), {}, {}, {}};
  coarse.comm().all_or_none([&] {
    descent.smoothed = levels_.back().matrix.make_vector();
    descent.coarse_r = coarse.make_vector();
    descent.coarse_z = coarse.make_vector();
  });
  return descent;
}

template <class Scalar>
void Multigrid<Scalar>::update_values(const Matrix<Scalar>& matrix) {
  capture_ = {};
  levels_.front().smoother.update_values(matrix);
  Matrix<Scalar> current = matrix;
  for (std::size_t level = 1; level <= products_.size(); ++level) {
    on_coarse_level(level, [&] {
      current = (*products_[level - 1])(current);
      if (inverse_ && level == levels_.size()) {
        inverse_->update_values(dense::inverse(current));
      } else {
        levels_[level].matrix.update_values(current);
        levels_[level].smoother.update_values(current);
      }
    });
  }
}

template <class Scalar>
void Multigrid<Scalar>::apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const {
  finest().check_apart(r, z);
  const auto whole_cycle = [&] { cycle(0, r, z); };
  if (is_capturable()) {
    capture_.run(finest().exec(), r.data(), z.data(), whole_cycle);
  } else {
    whole_cycle();
  }
}

template <class Scalar>
void Multigrid<Scalar>::cycle(std::size_t level, const ConstArray<Scalar>& r,
                              const Array<Scalar>& z) const {
  if (level == descents_.size()) {
    solve_coarsest(r, z);
    return;
  }
  const auto& smoother = levels_[level].smoother;
  const auto& [transfer, smoothed, coarse_r, coarse_z] = descents_[level];
  smoother.presmooth(r, smoothed);
  transfer->restrict_residual(smoother, r, smoothed, coarse_r);
  cycle(level + 1, coarse_r, coarse_z);
  const SparseChange<Scalar> change = transfer->prolong_and_add(coarse_z, smoothed);
  smoother.improve(r, smoothed, z, change);
}

template <class Scalar>
void Multigrid<Scalar>::solve_coarsest(const ConstArray<Scalar>& r, const Array<Scalar>& z) const {
  if (inverse_) {
    inverse_->apply(r, z);
    return;
  }
  // The steps take turns with two vectors, so that the last writes z.
  const auto written_with = [&](int steps_left) -> const Array<Scalar>& {
    return steps_left % 2 == 0 ? z : last_level_guess_;
  };
  const auto& smoother = levels_.back().smoother;
  smoother.apply(r, written_with(last_level_steps_ - 1));
  for (int left = last_level_steps_ - 1; left > 0; --left) {
    smoother.improve(r, written_with(left), written_with(left - 1));
  }
}

template <class Scalar>
std::size_t Multigrid<Scalar>::bytes() const {
  std::size_t total = bytes_of(last_level_guess_) + (inverse_ ? inverse_->bytes() : 0);
  for (const Level& level : levels_) total += level.matrix.bytes() + level.smoother.bytes();
  for (const auto& [transfer, smoothed, coarse_r, coarse_z] : descents_) {
    total += transfer->bytes() + bytes_of(smoothed, coarse_r, coarse_z);
  }
  return total;
}

template <class Scalar>
double Multigrid<Scalar>::traffic() const {
  const auto& last = levels_.back().smoother;
  double total = inverse_ ? static_cast<double>(inverse_->bytes())
                          : last.apply_traffic() + (last_level_steps_ - 1) * last.improve_traffic();
  for (std::size_t level = 0; level < descents_.size(); ++level) {
    const auto& smoother = levels_[level].smoother;
    const auto& transfer = *descents_[level].transfer;
    total += smoother.presmooth_traffic() + transfer.restriction_traffic(smoother) +
             transfer.prolongation_traffic() + smoother.improve_traffic(transfer.changed_share());
  }
  return total;
}

#define POLYCHROME_INSTANTIATE(Scalar) template class Multigrid<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
