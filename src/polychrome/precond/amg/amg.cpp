#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include <polychrome/core/stopwatch.hpp>
#include <polychrome/linalg/transposition.hpp>
#include <polychrome/precond/amg/amg.hpp>
#include <polychrome/precond/amg/block_size.hpp>
#include <polychrome/precond/amg/finest_level.hpp>
#include <polychrome/precond/amg/galerkin.hpp>
#include <polychrome/precond/amg/level.hpp>
#include <polychrome/precond/multigrid/richardson.hpp>
#include <polychrome/precond/relaxation/jacobi.hpp>

namespace polychrome {
namespace amg {

/// A level that would keep more than this share of its rows is the last, and is only smoothed.
constexpr double least_useful_coarsening = 0.85;
/// The entries of a coarse row vary widely even where the problem is uniform, so the threshold of
/// strength falls to this share.
constexpr double coarse_threshold_share = 0.4;
/// A second visit to the small levels keeps the iterations from growing with their number. Their
/// launches and messages vanish beside a first coarse level with this many entries a rank,
/// and their work if it has this many times the entries of the next.
constexpr GlobalIndex least_twice_corrected_entries = 1 << 22;
constexpr GlobalIndex least_twice_corrected_ratio = 10;

/// Collective. Whether a coarse matrix has more entries than any mesh would give it.
inline bool fills_in(const LevelGraph& coarse, GlobalIndex fine_entries,
                     const CoarseningRule& rule) {
  const double growth =
      static_cast<double>(coarse.global_entries()) / static_cast<double>(fine_entries);
  if (rule.is_classical) return growth > 4;
  const double widening = std::max(1.0, 1.0 * rule.vectors / rule.block_size);
  return growth > 1.25 * widening * widening;
}

}  // namespace amg

template <class Scalar>
struct Amg<Scalar>::Hierarchy {
  using Level = amg::Level<Scalar>;
  using Rows = amg::LevelRows<Scalar>;
  using MeasuredRows = amg::MeasuredRows<Scalar>;

  /// What the next level is made from, during the first set-up.
  struct Recipe {
    amg::CoarseningRule rule;
    Array<Wide<Scalar>> vectors;
    /// Whether R^H interpolates for A^H, which follows the flow the other way.
    bool restricts_by_adjoint = false;
  };

  Hierarchy(const Matrix<Scalar>& matrix, std::shared_ptr<SellOperator<Scalar>> given,
            const AmgSettings& chosen, const NearNullspace<Scalar>& nullspace,
            NamedParts<Scalar> named)
      : product(std::move(given)), settings(chosen), parts(std::move(named)) {
    MeasuredRows finest(amg::rows_of(matrix));
    Recipe recipe{{settings.strength_threshold, 1, static_cast<int>(nullspace.vectors.size()),
                   settings.is_classical},
                  checked_vectors(matrix, nullspace)};
    // Coarse points want fewer strong entries than aggregates do.
    if (settings.is_classical)
      recipe.rule.strength_threshold = std::min(1.5 * settings.strength_threshold, 1.0);
    const int block_size = settings.block_size > 0 ? settings.block_size : nullspace.block_size;
    if (!settings.is_classical) recipe.rule.block_size = amg::settle_block_size(matrix, block_size);
    recipe.restricts_by_adjoint = settings.is_classical && !matrix.is_hermitian();
    is_scalar = recipe.rule.is_scalar();
    // Scattered nodes would fall apart, and named parts and A^H need the global numbers of the
    // rows.
    rearranges = is_scalar && length(product->positions()) > 0 && !parts.has_any() &&
                 !recipe.restricts_by_adjoint &&
                 finest.partition.global_rows() > settings.coarse_rows;
    measure_finest(matrix, finest);
    levels.emplace_back(
        finest,
        rearranges ? VectorSpace<Scalar>(matrix.exec(), matrix.partition()) : product->space(),
        settings);
    if (levels.front().smoother) scaling = amg::suggested_scaling(finest);
    // The caller's vectors already say how the columns are scaled.
    if (scaling == amg::Scaling::symmetric && recipe.rule.vectors > 0) scaling = amg::Scaling::none;
    if (scaling == amg::Scaling::rows && matrix.is_hermitian()) scaling = amg::Scaling::none;
    descend(matrix, finest, &recipe);
  }

  void measure_finest(const Matrix<Scalar>& matrix, MeasuredRows& rows) const {
    const auto& positions = product->positions();
    matrix.comm().all_or_none([&] {
      if (rearranges) rows = MeasuredRows(amg::rearranged<Scalar>(rows, positions));
    });
    rows = amg::measured<Scalar>(rows, is_scalar);
    matrix.comm().all_or_none([&] {
      const auto natural =
          rearranges ? gather(rows.exec, "polychrome::amg::diagonal", rows.diagonal, positions)
                     : rows.diagonal;
      check_diagonal<Scalar>(matrix, natural, "AMG");
    });
  }

  void scale(MeasuredRows& rows) {
    const VectorSpace<Scalar>& space = levels.front().space;
    Array<Scalar> natural;
    rows.comm().all_or_none([&] {
      natural = allocate<Scalar>("polychrome::amg::factors", rows.extent());
      if (length(factors) == 0) factors = space.make_vector();
    });
    rows.scaled.values = {};
    const Rows scaled = amg::scaled(rows, scaling, natural);
    space.to_ordered(part(natural, 0, rows.rows()), factors);
    rows = MeasuredRows(scaled);
    rows = amg::measured(scaled, is_scalar);
  }

  /// Gives every level its values. With a recipe, it also adds the levels. `rows` are those of the
  /// finest level, and give way to each coarser one.
  void descend(const Matrix<Scalar>& matrix, MeasuredRows& rows, Recipe* recipe) {
    if (scaling != amg::Scaling::none) scale(rows);
    for (std::size_t index = 0; index < levels.size(); ++index) {
      const Stopwatch watch;
      Level& level = levels[index];
      if (level.smoother) {
        const auto* pattern = index == 0 && !rearranges ? &product->own_pattern() : nullptr;
        rows.comm().all_or_none([&] { level.smoother->fill(rows, pattern); });
        if (const auto coarse = coarser_rows(index, rows, recipe)) {
          name_smoother(level, rows);
          rows = settle_coarser(index, *coarse);
        } else if (parts.coarse_solver) {
          name_coarse_solver(level, rows);
        } else {
          name_smoother(level, rows);
        }
      } else if (parts.coarse_solver) {
        name_coarse_solver(level, rows);
      } else if (index == 0) {
        level.invert(matrix, rows.diagonal);
      } else {
        level.invert(amg::as_matrix<Scalar>(rows), level.r);
      }
      product->exec().fence();
      level.summary.setup_seconds = watch.seconds();
    }
    fit_smoothers();
    link_cycle();
  }

  void name_smoother(Level& level, const Rows& rows) const {
    if (!parts.smoother) return;
    level.named_smoother =
        std::make_shared<Richardson<Scalar>>(amg::as_matrix<Scalar>(rows), level.smoother, parts);
  }

  void name_coarse_solver(Level& level, const Rows& rows) const {
    level.inverse = parts.coarse_solver(amg::as_matrix<Scalar>(rows), level.space);
  }

  /// Frees each of the measures as soon as it has served, since this is where memory peaks.
  std::optional<Rows> coarser_rows(std::size_t index, MeasuredRows& rows, Recipe* recipe) {
    rows.diagonal = rows.divisors = {};
    if (recipe != nullptr) return add_coarser(rows, *recipe);
    rows = MeasuredRows(Rows(rows));
    if (!levels[index].transfer) return {};
    return amg::galerkin_product<Scalar>(rows, levels[index].transfer->pair());
  }

  /// Returns the rows of a new level below the last, unless that would hardly be smaller.
  std::optional<Rows> add_coarser(MeasuredRows& rows, Recipe& recipe) {
    const Rows fine = rows;
    Level& level = levels.back();
    amg::CoarseningRule& rule = recipe.rule;
    const auto vectors = amg::with_slots(fine, recipe.vectors, rule.vectors);
    Array<Index> order;
    fine.comm().all_or_none([&] { order = places_in(fine.exec, level.space.positions()); });
    // If the coarse matrix fills in, each row refers to its own aggregate alone.
    for (int reach = amg::full_reach;; reach = 1) {
      std::optional coarsening = amg::coarsen(rows.scaled, rule, order);
      const auto kept = static_cast<double>(coarsening->coarse.global_rows());
      if (kept == 0 ||
          kept > amg::least_useful_coarsening * static_cast<double>(level.summary.rows))
        return {};
      const auto prolongation =
          amg::make_prolongation(rows.scaled, rule, *coarsening, reach, vectors, recipe.vectors);
      amg::TransferPair<Single<Scalar>> pair{prolongation, prolongation};
      if (recipe.restricts_by_adjoint)
        pair.left = prolongation_of_adjoint(fine, rule, *coarsening, reach);
      coarsening.reset();
      rows = MeasuredRows(fine);
      amg::add_adjoint(fine, pair.left);
      Rows coarse = amg::galerkin_product(fine, pair);
      if (reach == 1 || !amg::fills_in(coarse, level.summary.entries, rule)) {
        Level& next =
            levels.emplace_back(coarse, VectorSpace<Scalar>(fine.exec, coarse.partition), settings);
        fine.comm().all_or_none([&] { level.link_to(next, fine, pair); });
        rule.block_size = rule.coarse_block_size();
        if (!rule.is_classical)
          rule.strength_threshold = amg::coarse_threshold_share * settings.strength_threshold;
        return coarse;
      }
      rows = amg::measured(fine, is_scalar);
      // Links that run one way leave the aggregates small, so more of them count as strong.
      if (!rule.is_classical && !amg::as_matrix<Scalar>(fine).is_hermitian())
        rule.strength_threshold = amg::coarse_threshold_share * settings.strength_threshold;
    }
  }

  static auto prolongation_of_adjoint(const Rows& fine, const amg::CoarseningRule& rule,
                                      const amg::Coarsening& chosen, int reach) {
    const Matrix<Scalar> adjoint = conjugate_transpose(amg::as_matrix<Scalar>(fine));
    const auto rows = amg::measured(amg::rows_of(adjoint), /*is_scalar=*/true).scaled;
    Array<Wide<Scalar>> no_vectors;
    return amg::make_prolongation(rows, rule, amg::coarsen_like(chosen, rows, rule), reach, {},
                                  no_vectors);
  }

  MeasuredRows settle_coarser(std::size_t index, const Rows& coarse) const {
    const Level& level = levels[index];
    const Level& next = levels[index + 1];
    level.transfer->restrict_to(index == 0 ? level.smoother->divisors() : level.r, next.r);
    amg::clear_cancelled_rows(coarse, next.r.data());
    return next.smoother ? amg::measured(coarse, is_scalar) : MeasuredRows(coarse);
  }

  /// Convection counts for more on each coarser level, so once one has none, the finer have none.
  void fit_smoothers() {
    double skew = 1;
    for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
      if (!level->smoother) continue;
      amg::ChebyshevSmoother<Scalar>& smoother = *level->smoother;
      if (skew >= amg::negligible_skew)
        skew = amg::estimate_skew<Scalar>(smoother, smoother.divisors());
      // A coarse step costs little, and saves iterations.
      const int degree = settings.smoother_degree + (&*level == &levels.front() ? 0 : 1);
      smoother.comm().all_or_none([&] { smoother.fit(amg::step_sizes(degree, skew)); });
    }
  }

  void link_cycle() {
    cycle = {{}, levels.back().inverse};
    for (std::size_t index = 0; index < levels.size() && !levels[index].inverse; ++index) {
      const Level& level = levels[index];
      auto& linked = cycle.levels.emplace_back();
      linked.smoother = level.named_smoother ? level.named_smoother : level.smoother;
      if (!level.transfer) continue;
      linked.transfer = level.transfer;
      linked.coarse_r = levels[index + 1].r;
      linked.coarse_z = levels[index + 1].z;
    }
    if (levels.size() <= 2 || !levels[2].smoother) return;
    const LevelSummary& second = levels[1].summary;
    if (second.entries >= amg::least_twice_corrected_entries * second.ranks &&
        second.entries >= amg::least_twice_corrected_ratio * levels[2].summary.entries) {
      cycle.levels[1].corrections = 2;
    }
  }

  void apply(const ConstBlock<Scalar>& r, const Block<Scalar>& z) const {
    for (int j = 0; j < r.count; ++j) product->check_apart(r[j], z[j]);
    if (scaling == amg::Scaling::none) return cycle.apply(r, z);
    const Block<Scalar> scaled_r = levels.front().smoother->spare(r.count);
    amg::for_each_element(product->space(), amg::Scale<Scalar>{1, factors.data(), r, scaled_r});
    cycle.apply(scaled_r.as_const(), z);
    if (scaling != amg::Scaling::symmetric) return;
    amg::for_each_element(product->space(), amg::Scale<Scalar>{1, factors.data(), z.as_const(), z});
  }

  std::shared_ptr<SellOperator<Scalar>> product;
  AmgSettings settings;
  NamedParts<Scalar> parts;
  bool is_scalar = true;
  /// Whether the finest level's rows are moved to where the product has their elements.
  bool rearranges = false;
  amg::Scaling scaling = amg::Scaling::none;
  Array<Scalar> factors;
  /// Adding one moves no other.
  std::deque<Level> levels;
  Cycle<Scalar> cycle;
};

template <class Scalar>
Amg<Scalar>::Amg(const Matrix<Scalar>& matrix, std::shared_ptr<SellOperator<Scalar>> product,
                 const AmgSettings& settings, const NearNullspace<Scalar>& nullspace,
                 const NamedParts<Scalar>& parts)
    : LinearOperator<Scalar>(product->space()),
      hierarchy_(
          std::make_unique<Hierarchy>(matrix, std::move(product), settings, nullspace, parts)) {}

template <class Scalar>
Amg<Scalar>::~Amg() = default;

template <class Scalar>
void Amg<Scalar>::apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const {
  hierarchy_->apply(r, z);
}

template <class Scalar>
bool Amg<Scalar>::takes_blocks() const {
  return !hierarchy_->parts.smoother;
}

template <class Scalar>
void Amg<Scalar>::reserve_columns(int count) const {
  if (!takes_blocks()) return;
  for (const auto& level : hierarchy_->levels) {
    if (level.smoother) level.smoother->reserve_columns(count);
  }
  hierarchy_->cycle.reserve_columns(this->exec(), count);
}

template <class Scalar>
void Amg<Scalar>::apply_to_block(const ConstBlock<Scalar>& r, const Block<Scalar>& z,
                                 const ConstBlock<Scalar>& with,
                                 const Block<Wide<Scalar>>& dots) const {
  if (takes_blocks() && with.count == 0) return hierarchy_->apply(r, z);
  LinearOperator<Scalar>::apply_to_block(r, z, with, dots);
}

template <class Scalar>
void Amg<Scalar>::update_values(const Matrix<Scalar>& matrix) {
  amg::MeasuredRows<Scalar> rows(amg::rows_of(matrix));
  hierarchy_->measure_finest(matrix, rows);
  hierarchy_->descend(matrix, rows, nullptr);
}

template <class Scalar>
bool Amg<Scalar>::is_capturable() const {
  return hierarchy_->product->is_capturable() && hierarchy_->parts.are_capturable;
}

template <class Scalar>
std::vector<LevelSummary> Amg<Scalar>::levels() const {
  std::vector<LevelSummary> summaries;
  for (const auto& level : hierarchy_->levels) summaries.push_back(level.summary);
  return summaries;
}

#define POLYCHROME_INSTANTIATE(Scalar) template class Amg<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
