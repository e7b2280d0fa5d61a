#include <polychrome/linalg/dense_inverse.hpp>
#include <polychrome/linalg/matrix_product.hpp>
#include <polychrome/linalg/sell_operator.hpp>
#include <polychrome/linalg/transposition.hpp>
#include <polychrome/parallel/loops.hpp>
#include <polychrome/precond/multigrid/matrix_transfer.hpp>
#include <polychrome/precond/multigrid/multigrid.hpp>
#include <polychrome/precond/multigrid/richardson.hpp>
#include <polychrome/precond/multigrid/sweep_smoother.hpp>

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

/// Collective. The injection of a level into itself, whose restriction is the whole residual.
template <class Scalar>
Injection<Scalar> all_rows_of(const OrderedMatrix<Scalar>& matrix) {
  Array<Index> rows;
  matrix.comm().all_or_none([&] {
    rows = tabulate<Index>(matrix.exec(), "polychrome::transfer::rows", matrix.rows(), IndexMap());
  });
  return {matrix, matrix, rows};
}

/// Several SYMGS steps from zero, for a coarsest level that is too large to invert.
template <class Scalar>
class RepeatedSweeps final : public LinearOperator<Scalar> {
 public:
  RepeatedSweeps(const OrderedMatrix<Scalar>& matrix, int steps)
      : LinearOperator<Scalar>(matrix.space()), matrix_(matrix), sweeps_(matrix), steps_(steps) {
    matrix.comm().all_or_none([&] { guess_ = matrix.make_vector(); });
  }

  void apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const override {
    // The steps take turns with two vectors, so that the last writes z.
    const auto written_with = [&](int steps_left) -> const Array<Scalar>& {
      return steps_left % 2 == 0 ? z : guess_;
    };
    sweeps_.apply(r, written_with(steps_ - 1));
    for (int left = steps_ - 1; left > 0; --left) {
      sweeps_.improve(r, written_with(left), written_with(left - 1));
    }
  }

  void update_values(const Matrix<Scalar>& matrix) override {
    matrix_.update_values(matrix);
    sweeps_.update_values(matrix);
  }

 private:
  OrderedMatrix<Scalar> matrix_;
  SymmetricGaussSeidel<Scalar> sweeps_;
  int steps_;
  Array<Scalar> guess_;
};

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
Multigrid<Scalar>::Multigrid(const Matrix<Scalar>& matrix, const OrderedMatrix<Scalar>& finest,
                             const std::vector<CoarseLevel<Scalar>>& coarse, RowOrder order,
                             NamedParts<Scalar> parts)
    : LinearOperator<Scalar>(finest.space()), parts_(std::move(parts)) {
  const auto counts = matrix.comm().all_gather(coarse.size());
  if (const auto [least, most] = std::ranges::minmax(counts); least != most) {
    throw CollectiveError(
        message("The ranks give from ", least, " to ", most, " coarse levels; they must agree."));
  }
  add_smoothed_level(matrix, finest);
  Matrix<Scalar> fine = matrix;
  for (std::size_t level = 1; level <= coarse.size(); ++level) {
    on_coarse_level(
        level, [&] { fine = add_level(fine, coarse[level - 1], order, level == coarse.size()); });
  }
}

template <class Scalar>
void Multigrid<Scalar>::add_smoothed_level(const Matrix<Scalar>& matrix,
                                           const OrderedMatrix<Scalar>& ordered) {
  Level level{std::make_shared<OrderedMatrix<Scalar>>(ordered), nullptr};
  if (parts_.smoother) {
    cycle_.levels.push_back({std::make_shared<Richardson<Scalar>>(matrix, level.matrix, parts_)});
  } else {
    level.sweeps = std::make_shared<SymmetricGaussSeidel<Scalar>>(ordered);
    cycle_.levels.push_back(
        {std::make_shared<SweepSmoother<Scalar>>(level.sweeps, all_rows_of(ordered))});
  }
  levels_.push_back(level);
}

template <class Scalar>
Matrix<Scalar> Multigrid<Scalar>::add_level(const Matrix<Scalar>& fine,
                                            const CoarseLevel<Scalar>& level, RowOrder order,
                                            bool is_coarsest) {
  fine.comm().all_or_none([&] { check_shapes(fine.partition(), level); });
  const std::size_t above = levels_.size() - 1;
  // The whole cycle must run on one instance, whichever the levels were made on.
  const auto prolongation = level.prolongation.on(fine.exec());
  const auto restriction =
      level.restriction ? level.restriction->on(fine.exec()) : conjugate_transpose(prolongation);
  auto coarse = [&] {
    if (level.matrix) return level.matrix->on(fine.exec());
    const auto product = std::make_shared<const Galerkin>(restriction, fine, prolongation);
    if (products_.size() == above) products_.push_back(product);
    return (*product)(fine);
  }();
  if (is_coarsest) {
    set_up_coarse_solver(coarse, order);
  } else {
    add_smoothed_level(coarse, {coarse, order, levels_.front().matrix->own().settings});
  }
  const auto& below = is_coarsest ? cycle_.coarse_solver->space() : levels_.back().matrix->space();
  auto& linked = cycle_.levels[above];
  linked.transfer = std::make_shared<MatrixTransfer<Scalar>>(*levels_[above].matrix, below,
                                                             prolongation, restriction);
  fine.comm().all_or_none([&] {
    linked.coarse_r = below.make_vector();
    linked.coarse_z = below.make_vector();
  });
  return coarse;
}

template <class Scalar>
void Multigrid<Scalar>::set_up_coarse_solver(const Matrix<Scalar>& matrix, RowOrder order) {
  const VectorSpace<Scalar> natural(matrix.exec(), matrix.partition());
  if (parts_.coarse_solver) {
    update_coarse_solver_ = [make = parts_.coarse_solver, natural](const Matrix<Scalar>& values) {
      return make(values, natural);
    };
    cycle_.coarse_solver = update_coarse_solver_(matrix);
    return;
  }
  const bool is_inverted = matrix.partition().global_rows() <= most_inverted_rows;
  SharedOperator<Scalar> solver;
  if (is_inverted) {
    solver = std::make_shared<SellOperator<Scalar>>(dense::inverse(matrix), natural);
  } else {
    const OrderedMatrix<Scalar> ordered(matrix, order, levels_.front().matrix->own().settings);
    solver = std::make_shared<RepeatedSweeps<Scalar>>(ordered, +coarsest_steps);
  }
  update_coarse_solver_ = [solver, is_inverted](const Matrix<Scalar>& values) {
    solver->update_values(is_inverted ? dense::inverse(values) : values);
    return solver;
  };
  cycle_.coarse_solver = solver;
}

template <class Scalar>
void Multigrid<Scalar>::update_smoother(std::size_t level, const Matrix<Scalar>& matrix) {
  const auto& [ordered, sweeps] = levels_[level];
  if (sweeps) return sweeps->update_values(matrix);
  cycle_.levels[level].smoother = std::make_shared<Richardson<Scalar>>(matrix, ordered, parts_);
}

template <class Scalar>
void Multigrid<Scalar>::update_shared_values(const Matrix<Scalar>& matrix) {
  capture_ = {};
  update_smoother(0, matrix);
}

template <class Scalar>
void Multigrid<Scalar>::update_values(const Matrix<Scalar>& matrix) {
  update_shared_values(matrix);
  Matrix<Scalar> current = matrix;
  for (std::size_t level = 1; level <= products_.size(); ++level) {
    on_coarse_level(level, [&] {
      current = (*products_[level - 1])(current);
      if (level == levels_.size()) {
        cycle_.coarse_solver = update_coarse_solver_(current);
      } else {
        levels_[level].matrix->update_values(current);
        update_smoother(level, current);
      }
    });
  }
}

template <class Scalar>
void Multigrid<Scalar>::apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const {
  this->check_apart(r, z);
  if (!is_capturable()) return cycle_.apply(r, z);
  capture_.run(this->exec(), r.data(), z.data(), [&] { cycle_.apply(r, z); });
}

#define POLYCHROME_INSTANTIATE(Scalar) template class Multigrid<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
