#include <deque>
#include <limits>
#include <optional>
#include <tuple>
#include <utility>

#include <polychrome/core/stopwatch.hpp>
#include <polychrome/graph/locality.hpp>
#include <polychrome/linalg/dense_inverse.hpp>
#include <polychrome/linalg/matrix_product.hpp>
#include <polychrome/linalg/product.hpp>
#include <polychrome/linalg/transposition.hpp>
#include <polychrome/precond/amg.hpp>
#include <polychrome/precond/chebyshev.hpp>
#include <polychrome/precond/coarsening.hpp>
#include <polychrome/precond/prolongation.hpp>
#include <polychrome/precond/spectrum.hpp>

namespace polychrome {
namespace amg {

/// A level with no more rows than this is inverted.
constexpr GlobalIndex most_inverted_rows = 200;
/// A level that would keep more than this share of its rows is the last, and is only smoothed.
constexpr double least_useful_coarsening = 0.85;
/// The smoother damps every eigenvalue below this many times the estimate of the largest. One that
/// belongs to a few rows of a large matrix can escape the estimate by a quarter and more.
constexpr double eigenvalue_margin = 1.45;
/// The entries of a coarse row vary widely even where the problem is uniform, so the threshold of
/// strength falls to this share.
constexpr double coarse_threshold_share = 0.15;
/// The Jacobi step that smooths the prolongation, times the largest eigenvalue.
constexpr double prolongation_damping = 4.0 / 3;

static GlobalIndex global_entries(const Pattern& pattern) {
  return pattern.partition.comm().reduce(Reduction::sum, GlobalIndex{pattern.entries()});
}

/// The steps damp what lies in an ellipse through zero, whose foci are the interval's ends. Under
/// convection the foci close in, and then move out, until the ellipse is as blunt as the spectrum.
static std::pair<double, double> smoothed_interval(const Spectrum& spectrum, int degree) {
  const double ratio = 2 + degree * degree;
  const double bluntness = 2 * spectrum.skew * spectrum.skew / spectrum.top;
  const double centre = std::max(eigenvalue_margin * spectrum.top / 2, bluntness);
  const double spread = std::min((ratio - 1) / (ratio + 1), std::sqrt(1 - bluntness / centre));
  return {centre * (1 - spread), centre * (1 + spread)};
}

/// A level's matrix, with its rows joined.
template <class Scalar>
struct LevelMatrix {
  /// Collective. `graph` is the joined one, if that is known.
  explicit LevelMatrix(const Matrix<Scalar>& given, const std::optional<Graph>& graph = {})
      : matrix(given) {
    matrix.comm().all_or_none([&] {
      const Graph whole = graph ? *graph : joined_graph(*matrix.pattern());
      joined = {whole.offsets, whole.columns, joined_values(matrix)};
      diagonal = matrix.diagonal();
    });
  }

  LevelRows rows() const {
    return {matrix.pattern(), joined.graph(), ValueReader(joined.values), ValueReader(diagonal)};
  }

  Matrix<Scalar> matrix;
  Csr<Scalar> joined;
  ConstArray<Scalar> diagonal;
};

/// Collective. The matrix on the rearranged_pattern() for these `positions`.
template <class Scalar>
Matrix<Scalar> rearranged(const LevelMatrix<Scalar>& given, const ConstArray<Index>& positions,
                          const std::shared_ptr<const Pattern>& pattern) {
  const Graph graph = given.joined.graph();
  const auto source = given.joined.values;
  const auto offsets = pattern->own.offsets;
  const IndexMap position(positions);
  Array<Scalar> values;
  given.matrix.comm().all_or_none(
      [&] { values = allocate<Scalar>("polychrome::amg::rearranged_values", graph.entries()); });
  for_each_row(
      pattern->exec, "polychrome::amg::rearrange_values", graph,
      KOKKOS_LAMBDA(Index row, const Crew& crew) {
        const Offset shift = offsets(position(row)) - graph.offsets(row);
        graph.for_each_entry(row, crew, [&](Offset k) { values(k + shift) = source(k); });
      });
  return {pattern, values};
}

/// Collective. The matrix with its rows, and maybe its columns, multiplied by factors, which are
/// written to the ordered vector `factors`. `pattern` is the rearranged_pattern() with no move.
template <class Scalar>
Matrix<Scalar> scaled(const LevelMatrix<Scalar>& given, Scaling scaling,
                      const VectorSpace<Scalar>& space, const Array<Scalar>& factors,
                      const std::shared_ptr<const Pattern>& pattern) {
  const Matrix<Scalar>& matrix = given.matrix;
  const Execution& exec = matrix.exec();
  const Graph graph = given.joined.graph();
  const auto diagonal = given.diagonal;
  const auto unscaled = given.joined.values;
  const bool is_symmetric = scaling == Scaling::symmetric;
  Array<Scalar> natural;
  Array<Scalar> values;
  HaloExchange<Scalar> exchange;
  matrix.comm().all_or_none([&] {
    natural = allocate<Scalar>("polychrome::amg::factors",
                               Offset{matrix.rows()} + length(matrix.halo().slot_rows));
    values = allocate<Scalar>("polychrome::amg::scaled_values", graph.entries());
    exchange = {exec, matrix.comm(), matrix.halo(), {}};
  });
  for_each(
      exec, "polychrome::amg::factors", matrix.rows(), KOKKOS_LAMBDA(Index row) {
        natural(row) = is_symmetric ? scalar_cast<Scalar>(1 / ::sqrt(magnitude(diagonal(row))))
                                    : Scalar{1} / diagonal(row);
      });
  space.to_ordered(part(natural, 0, matrix.rows()), factors);
  exchange.extend(exec, natural);
  for_each_row(
      exec, "polychrome::amg::scale_matrix", graph, KOKKOS_LAMBDA(Index row, const Crew& crew) {
        graph.for_each_entry(row, crew, [&](Offset k) {
          const Scalar value = natural(row) * unscaled(k);
          values(k) = is_symmetric ? value * natural(graph.columns(k)) : value;
        });
      });
  return {pattern, values};
}

/// Queues result(i) = factors(i) * given(i).
template <class Scalar>
void scale_vector(const VectorSpace<Scalar>& space, const Scalar* factors, const Scalar* given,
                  Scalar* result) {
  for_each(
      space.exec(), "polychrome::amg::scale_vector", space.size(),
      KOKKOS_LAMBDA(Index i) { result[i] = factors[i] * given[i]; });
}

/// Queues values(i) = from(i) - values(i).
template <class Scalar>
void subtract_from(const VectorSpace<Scalar>& space, const Scalar* from, Scalar* values) {
  for_each(
      space.exec(), "polychrome::amg::residual", space.size(),
      KOKKOS_LAMBDA(Index i) { values[i] = from[i] - values[i]; });
}

/// Writes the reciprocals of the diagonal, or zero where there is none.
template <class Scalar>
void invert_diagonal(const VectorSpace<Scalar>& space, const ConstArray<Scalar>& diagonal,
                     const Array<Scalar>& reciprocals) {
  const IndexMap position(space.positions());
  for_each(
      space.exec(), "polychrome::amg::invert_diagonal", space.rows(), KOKKOS_LAMBDA(Index row) {
        const Scalar reciprocal = Scalar{1} / diagonal(row);
        reciprocals(position(row)) = is_finite(reciprocal) ? reciprocal : Scalar{0};
      });
}

/// Zeroes the rows of a matrix that was just made whose diagonal is only what rounding left of
/// `terms`. Such a row stands for the whole of a singular part, and has nothing to correct.
template <class Scalar>
void clear_cancelled_rows(const Matrix<Scalar>& matrix, const VectorSpace<Scalar>& space,
                          const Scalar* terms) {
  constexpr double rounding = 4 * std::numeric_limits<Real<Scalar>>::epsilon();
  const IndexMap position(space.positions());
  const Graph graph = matrix.own().graph();
  auto* const values = const_cast<Scalar*>(matrix.own().values.data());
  for_each_row(
      space.exec(), "polychrome::amg::clear_rows", graph,
      KOKKOS_LAMBDA(Index row, const Crew& crew) {
        const double noise = rounding * magnitude(terms[position(row)]);
        bool is_cancelled = false;
        graph.for_each_entry(row, crew, [&](Offset k) {
          if (graph.columns(k) == row) is_cancelled = magnitude(values[k]) <= noise;
        });
        if (crew.votes(is_cancelled) == 0) return;
        graph.for_each_entry(row, crew, [&](Offset k) { values[k] = Scalar{0}; });
      });
}

/// Makes the transfers and the coarse matrix of a level, for any values on its pattern.
template <class Scalar>
class Galerkin {
 public:
  struct Matrices {
    Matrix<Scalar> prolongation;
    Matrix<Scalar> restriction;
    Matrix<Scalar> coarse;
  };

  /// Collective.
  Galerkin(const LevelRows& fine, const CoarseningRule& rule, const Graph& smoothing,
           const Matrix<Scalar>& tentative)
      : tentative_(tentative),
        unknowns_(*fine.pattern, rule.separate_unknowns()),
        smoothing_(smoothing),
        smooth_(std::in_place, fine.pattern, tentative.pattern(), smoothing) {
    const double widening = std::max(1.0, 1.0 * rule.vectors / rule.block_size);
    if (plan(fine, smooth_->pattern(), widening)) return;
    smooth_.reset();
    smoothing_ = {};
    plan(fine, tentative.pattern(), std::numeric_limits<double>::infinity());
  }

  /// Collective. `top` is the largest eigenvalue of the matrix over its diagonal.
  Matrices operator()(const LevelMatrix<Scalar>& fine, double top) const {
    const Matrix<Scalar> prolongation = smooth_ ? smoothed(fine, top) : tentative_;
    const Matrix<Scalar> restriction = (*transpose_)(prolongation);
    return {prolongation, restriction,
            (*outer_)(restriction, (*inner_)(fine.joined.values, prolongation))};
  }

 private:
  /// False if the products fill in as no mesh does, given that a node has `widening` times as many
  /// coarse unknowns as fine ones.
  bool plan(const LevelRows& fine, const std::shared_ptr<const Pattern>& prolongation,
            double widening) {
    constexpr double most_inner_fill = 2.5;
    constexpr double most_coarse_fill = 1.25;
    const auto entries = static_cast<double>(global_entries(*fine.pattern));
    const auto fill = [&](const MatrixProduct& product) {
      return static_cast<double>(global_entries(*product.pattern())) / entries;
    };
    inner_.emplace(fine.pattern, prolongation, fine.graph);
    if (fill(*inner_) > most_inner_fill * widening) return false;
    transpose_.emplace(*prolongation);
    outer_.emplace(transpose_->pattern(), inner_->pattern());
    return fill(*outer_) <= most_coarse_fill * widening * widening;
  }

  Matrix<Scalar> smoothed(const LevelMatrix<Scalar>& fine, double top) const {
    Array<Scalar> step;
    tentative_.comm().all_or_none([&] {
      step = allocate<Scalar>("polychrome::amg::jacobi_step", smoothing_.entries());
      write_jacobi_step<Scalar>(tentative_.exec(), fine.joined, fine.diagonal,
                                smoothing_.columns.data(), unknowns_, prolongation_damping / top,
                                step.data());
    });
    return (*smooth_)(step, tentative_);
  }

  Matrix<Scalar> tentative_;
  Unknowns unknowns_;
  Graph smoothing_;
  /// None if the prolongation is the tentative one.
  std::optional<MatrixProduct> smooth_;
  std::optional<MatrixProduct> inner_;
  std::optional<Transposition> transpose_;
  std::optional<MatrixProduct> outer_;
};

template <class Scalar>
struct Level {
  /// Collective. A coarse level is given no product, and makes its own if it needs one. The rows of
  /// a matrix that `is_in_place` are where the product has its vectors' elements.
  Level(const Matrix<Scalar>& matrix, const std::shared_ptr<Operator<Scalar>>& given,
        bool is_in_place = false)
      : is_inverted(matrix.partition().global_rows() <= most_inverted_rows),
        product(given || is_inverted ? given : make_product_operator(matrix)),
        space(product && !is_in_place ? VectorSpace<Scalar>(*product)
                                      : VectorSpace<Scalar>(matrix.exec(), matrix.partition())),
        summary{matrix.partition().global_rows(), global_entries(*matrix.pattern())} {
    const auto& starts = matrix.partition().starts();
    for (std::size_t rank = 1; rank < starts.size(); ++rank)
      summary.ranks += starts[rank] > starts[rank - 1] ? 1 : 0;
    matrix.comm().all_or_none([&] {
      if (!given) {
        r = space.make_vector();
        z = space.make_vector();
      }
      if (is_inverted) return;
      reciprocals = space.make_vector();
      spare = space.make_vector();
      smoother = {product, reciprocals, space.make_vector()};
    });
  }

  bool is_inverted;
  std::shared_ptr<Operator<Scalar>> product;
  VectorSpace<Scalar> space;
  LevelSummary summary;
  std::optional<Graph> joined;
  /// The equation of a coarse level. During set-up, r holds what was added up in each diagonal.
  Array<Scalar> r;
  Array<Scalar> z;

  std::optional<Product<Scalar>> inverse;
  ChebyshevSteps<Scalar> smoother;
  Array<Scalar> reciprocals;
  Array<Scalar> spare;

  /// Unless this is the last level.
  std::optional<Galerkin<Scalar>> galerkin;
  std::optional<Product<Scalar>> prolongation;
  std::optional<Product<Scalar>> restriction;
};

/// The rows in the order of their positions. Empty in natural order.
template <class Scalar>
Array<Index> visit_order(const VectorSpace<Scalar>& space) {
  Array<Index> order;
  space.comm().all_or_none([&] { order = places_in(space.exec(), space.positions()); });
  return order;
}

/// Collective. Makes `product`, or gives it new values.
template <class Scalar>
void pack(std::optional<Product<Scalar>>& product, const Matrix<Scalar>& matrix,
          const VectorSpace<Scalar>& from, const VectorSpace<Scalar>& to) {
  if (product) {
    product->update_values(matrix);
  } else {
    product.emplace(matrix, from, to, visit_order(to));
  }
}

}  // namespace amg

template <class Scalar>
struct Amg<Scalar>::Hierarchy {
  using Level = amg::Level<Scalar>;
  using LevelMatrix = amg::LevelMatrix<Scalar>;

  /// What the next level is made from, during the first set-up.
  struct Recipe {
    amg::CoarseningRule rule;
    Array<Scalar> vectors;
    double coarse_threshold;
  };

  Hierarchy(const Matrix<Scalar>& matrix, std::shared_ptr<Operator<Scalar>> given,
            const AmgSettings& settings, const NearNullspace<Scalar>& nullspace)
      : product(std::move(given)), degree(settings.smoother_degree) {
    Recipe recipe{{settings.strength_threshold,
                   settings.block_size > 0 ? settings.block_size : nullspace.block_size,
                   static_cast<int>(nullspace.vectors.size())},
                  amg::interleave(matrix, nullspace),
                  amg::coarse_threshold_share * settings.strength_threshold};
    LevelMatrix finest = checked(matrix);
    joined = finest.joined.graph();
    settle_block_size(matrix, recipe.rule.block_size);
    const GlobalIndex moved =
        matrix.comm().reduce(Reduction::max, GlobalIndex{length(product->positions())});
    const bool rearranges = moved > 0 && recipe.rule.block_size == 1 && recipe.rule.vectors == 0;
    if (rearranges) {
      rearranged_pattern = amg::rearranged_pattern(finest.rows(), product->positions());
      finest = rearrange(finest);
    }
    levels.emplace_back(finest.matrix, product, rearranges);
    Level& first = levels.front();
    first.joined = finest.joined.graph();

    scaling = amg::suggested_scaling(finest.rows());
    // The caller's vectors already say how the columns are scaled.
    if (scaling == amg::Scaling::symmetric && recipe.rule.vectors > 0) scaling = amg::Scaling::none;
    if (scaling == amg::Scaling::rows && matrix.is_hermitian()) scaling = amg::Scaling::none;
    if (scaling != amg::Scaling::none) {
      matrix.comm().all_or_none([&] {
        factors = product->make_vector();
        scaled_r = product->make_vector();
      });
      scaled_pattern = amg::rearranged_pattern(finest.rows(), {});
      finest = scale(finest);
      first.smoother.product = first.product = make_product_operator(finest.matrix, first.space);
    }
    descend(std::move(finest), &recipe);
  }

  void settle_block_size(const Matrix<Scalar>& matrix, int& size) const {
    const GlobalIndex rows = matrix.partition().global_rows();
    const GlobalIndex most = matrix.comm().reduce(Reduction::max, GlobalIndex{size});
    matrix.comm().all_or_none([&] {
      if (size != most) throw Error("The ranks disagree on the block size.");
      if (size < 0 || size > amg::most_block_size) {
        throw Error(
            message("The block size must be 0 to ", amg::most_block_size, ", not ", size, "."));
      }
      if (size > 0 && rows % size != 0)
        throw Error(message("The block size ", size, " does not divide the ", rows, " rows."));
    });
    if (size == 0) size = amg::find_block_size(*matrix.pattern(), *joined);
  }

  LevelMatrix checked(const Matrix<Scalar>& matrix) const {
    LevelMatrix finest(matrix, joined);
    matrix.comm().all_or_none([&] { check_diagonal<Scalar>(matrix, finest.diagonal, "AMG"); });
    return finest;
  }

  LevelMatrix rearrange(const LevelMatrix& given) const {
    return LevelMatrix(amg::rearranged(given, product->positions(), rearranged_pattern),
                       levels.empty() ? std::nullopt : levels.front().joined);
  }

  LevelMatrix scale(const LevelMatrix& given) const {
    return LevelMatrix(amg::scaled(given, scaling, levels.front().space, factors, scaled_pattern),
                       given.joined.graph());
  }

  void update_values(const Matrix<Scalar>& matrix) {
    LevelMatrix finest = checked(matrix);
    if (rearranged_pattern) finest = rearrange(finest);
    if (scaling != amg::Scaling::none) {
      finest = scale(finest);
      levels.front().product->update_values(finest.matrix);
    }
    descend(std::move(finest), nullptr);
  }

  /// Gives every level its values. With a recipe, it also adds the levels.
  void descend(LevelMatrix fine, Recipe* recipe) {
    for (std::size_t index = 0; index < levels.size(); ++index) {
      const Stopwatch watch;
      Level& level = levels[index];
      if (level.is_inverted) {
        amg::pack(level.inverse, dense::inverse(fine.matrix), level.space, level.space);
      } else {
        const double top = fit_smoother(level, fine);
        if (recipe != nullptr) plan_coarser(level, fine, *recipe);
        if (level.galerkin) fine = make_coarser(index, fine, top);
      }
      product->exec().fence();
      level.summary.setup_seconds = watch.seconds();
    }
  }

  /// Returns the largest eigenvalue.
  double fit_smoother(Level& level, const LevelMatrix& fine) const {
    Array<Scalar> work = level.z;
    level.space.comm().all_or_none([&] {
      if (length(work) == 0) work = level.space.make_vector();
    });
    amg::invert_diagonal<Scalar>(level.space, fine.diagonal, level.reciprocals);
    ChebyshevSteps<Scalar>& smoother = level.smoother;
    const Spectrum spectrum = estimate_spectrum<Scalar>(*level.product, level.reciprocals,
                                                        level.spare, work, smoother.multiplied);
    // A coarse step costs little, and saves iterations.
    smoother.degree = &level == &levels.front() ? degree : degree + 1;
    std::tie(smoother.lowest, smoother.highest) = amg::smoothed_interval(spectrum, smoother.degree);
    return spectrum.top;
  }

  static void plan_coarser(Level& level, const LevelMatrix& fine, Recipe& recipe) {
    amg::CoarseningRule& rule = recipe.rule;
    const auto [smoothing, pattern] =
        amg::coarsen(fine.rows(), rule, amg::visit_order(level.space));
    const auto rows = static_cast<double>(pattern->column_partition.global_rows());
    if (rows == 0 || rows > amg::least_useful_coarsening * static_cast<double>(level.summary.rows))
      return;
    level.galerkin.emplace(fine.rows(), rule, smoothing,
                           amg::tentative_prolongation(pattern, rule.vectors, recipe.vectors));
    rule.block_size = rule.coarse_block_size();
    rule.strength_threshold = recipe.coarse_threshold;
  }

  LevelMatrix make_coarser(std::size_t index, const LevelMatrix& fine, double top) {
    Level& level = levels[index];
    const auto [prolongation, restriction, matrix] = (*level.galerkin)(fine, top);
    if (index + 1 == levels.size()) {
      levels.emplace_back(matrix, nullptr);
    } else if (levels[index + 1].product) {
      levels[index + 1].product->update_values(matrix);
    }
    Level& coarse = levels[index + 1];
    amg::pack(level.prolongation, prolongation, coarse.space, level.space);
    amg::pack(level.restriction, restriction, level.space, coarse.space);

    if (index == 0) level.space.to_ordered(fine.diagonal, level.spare);
    level.restriction->apply(index == 0 ? level.spare : level.r, coarse.r);
    amg::clear_cancelled_rows(matrix, coarse.space, coarse.r.data());
    LevelMatrix result(matrix, coarse.joined);
    coarse.joined = result.joined.graph();
    return result;
  }

  void cycle(std::size_t index, const ConstArray<Scalar>& r, const Array<Scalar>& z) const {
    const Level& level = levels[index];
    if (level.is_inverted) {
      level.inverse->apply(r, z);
      return;
    }
    const ChebyshevSteps<Scalar>& smoother = level.smoother;
    const bool is_even = smoother.degree % 2 == 0;
    const Array<Scalar>& guess = is_even ? z : level.spare;
    smoother.run(r, guess, is_even ? level.spare : z, Guess::zero);
    if (level.galerkin) {
      const Level& coarse = levels[index + 1];
      level.product->apply(guess, smoother.multiplied);
      amg::subtract_from(level.space, r.data(), smoother.multiplied.data());
      level.restriction->apply(smoother.multiplied, coarse.r);
      cycle(index + 1, coarse.r, coarse.z);
      level.prolongation->apply(coarse.z, guess, 1, 1);
    }
    smoother.run(r, z, level.spare, Guess::given);
  }

  /// The caller's matrix, and its joined graph.
  std::shared_ptr<Operator<Scalar>> product;
  std::optional<Graph> joined;
  int degree;
  /// The finest level's matrix is the caller's, maybe moved to the product's order and scaled.
  std::shared_ptr<const Pattern> rearranged_pattern;
  amg::Scaling scaling = amg::Scaling::none;
  std::shared_ptr<const Pattern> scaled_pattern;
  Array<Scalar> factors;
  Array<Scalar> scaled_r;
  /// Adding one moves no other.
  std::deque<Level> levels;
};

template <class Scalar>
Amg<Scalar>::Amg(const Matrix<Scalar>& matrix, std::shared_ptr<Operator<Scalar>> product,
                 const AmgSettings& settings, const NearNullspace<Scalar>& nullspace)
    : hierarchy_(std::make_unique<Hierarchy>(matrix, std::move(product), settings, nullspace)) {}

template <class Scalar>
Amg<Scalar>::~Amg() = default;

template <class Scalar>
void Amg<Scalar>::apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const {
  const Hierarchy& all = *hierarchy_;
  all.product->check_apart(r, z);
  if (all.scaling == amg::Scaling::none) {
    all.cycle(0, r, z);
    return;
  }
  amg::scale_vector(*all.product, all.factors.data(), r.data(), all.scaled_r.data());
  all.cycle(0, all.scaled_r, z);
  if (all.scaling == amg::Scaling::symmetric)
    amg::scale_vector(*all.product, all.factors.data(), z.data(), z.data());
}

template <class Scalar>
void Amg<Scalar>::update_values(const Matrix<Scalar>& matrix) {
  hierarchy_->update_values(matrix);
}

template <class Scalar>
bool Amg<Scalar>::is_recordable() const {
  return hierarchy_->product->is_recordable();
}

template <class Scalar>
std::vector<LevelSummary> Amg<Scalar>::summary() const {
  std::vector<LevelSummary> summaries;
  for (const auto& level : hierarchy_->levels) summaries.push_back(level.summary);
  return summaries;
}

#define POLYCHROME_INSTANTIATE(Scalar) template class Amg<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
