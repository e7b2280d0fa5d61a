#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <polychrome/comm/sum_across_ranks.hpp>
#include <polychrome/core/hash.hpp>
#include <polychrome/linalg/entrywise.hpp>
#include <polychrome/linalg/matrix_rows.hpp>
#include <polychrome/linalg/transposition.hpp>
#include <polychrome/linalg/vector_ops.hpp>
#include <polychrome/precond/amg/suitability.hpp>
#include <polychrome/precond/block/schur_complement.hpp>

namespace polychrome {
namespace {

const char* const label = "polychrome::schur";

template <class Scalar>
KOKKOS_INLINE_FUNCTION Scalar reciprocal_or_zero(Scalar value) {
  return value != Scalar{0} ? Scalar{1} / value : value;
}

/// Finds a row's diagonal, and copies it to `free` unless the row is fixed or penalised.
template <class Scalar>
struct PrimalDiagonal {
  Array<Scalar> diagonal;
  Array<Scalar> reciprocals;
  Array<Scalar> free;

  KOKKOS_INLINE_FUNCTION void operator()(const MatrixRows<Scalar>& rows, Index row,
                                         const Subgroup& subgroup) const {
    constexpr double negligible = 1e-4;
    Scalar own{0};
    double rest = 0;
    rows.for_each_entry(row, subgroup, [&](Index column, Scalar value) {
      own += column == row ? value : Scalar{0};
      rest += column == row ? 0 : magnitude_bound(value);
    });
    own = subgroup.sum(own);
    rest = subgroup.sum(rest);
    if (!subgroup.leads()) return;
    diagonal(row) = own;
    reciprocals(row) = reciprocal_or_zero(own);
    free(row) = rest > negligible * magnitude(own) ? own : Scalar{0};
  }
};

/// Collective. The sum of weights(i) |x(i)|^2.
template <class Scalar>
Wide<Scalar> weighted_square(const VectorSpace<Scalar>& space, const ConstArray<Scalar>& weights,
                             const ConstArray<Scalar>& x) {
  auto sum = sum_of<Wide<Scalar>>(
      space.exec(), label, space.rows(), KOKKOS_LAMBDA(Index i) {
        return scalar_cast<Wide<Scalar>>(weights(i)) * squared_magnitude(x(i));
      });
  sum_across_ranks(space.comm(), &sum);
  return sum;
}

/// Random, and scaled so that each row counts alike in a matrix with this diagonal.
template <class Scalar>
void draw_probe(const VectorSpace<Scalar>& space, const ConstArray<Scalar>& diagonal,
                const Array<Scalar>& probe) {
  const GlobalIndex first = space.first_row();
  for_each(
      space.exec(), label, space.rows(), KOKKOS_LAMBDA(Index i) {
        const double scale = reciprocal_or_zero(::sqrt(magnitude(diagonal(i))));
        probe(i) = scalar_cast<Scalar>((uniform_random(0, first + i) - 0.5) * scale);
      });
}

/// result = factor / (c + of_l l).
template <class Scalar>
void invert_diagonal(const VectorSpace<Scalar>& space, Real<Scalar> factor,
                     const ConstArray<Scalar>& c, Real<Scalar> of_l, const ConstArray<Scalar>& l,
                     const Array<Scalar>& result) {
  for_each(
      space.exec(), label, space.rows(),
      KOKKOS_LAMBDA(Index i) { result(i) = factor * reciprocal_or_zero(c(i) + of_l * l(i)); });
}

/// Collective. Queues the sum of x over all ranks into total(0).
template <class Scalar>
void add_up(const VectorSpace<Scalar>& space, const Scalar* x, const Array<Wide<Scalar>>& total) {
  sum_into(
      space.exec(), label, space.rows(),
      KOKKOS_LAMBDA(Index i) { return scalar_cast<Wide<Scalar>>(x[i]); }, total);
  if (space.comm().size() == 1) return;
  auto sum = read_element(space.exec(), total, 0);
  sum_across_ranks(space.comm(), &sum);
  Kokkos::deep_copy(space.exec(), total, sum);
}

/// z = factor z + rough r + of_total total.
template <class Scalar>
void add_other_terms(const VectorSpace<Scalar>& space, Real<Scalar> factor, const Scalar* rough,
                     const Scalar* r, double of_total, const Wide<Scalar>* total, Scalar* z) {
  for_each(
      space.exec(), label, space.rows(), KOKKOS_LAMBDA(Index i) {
        z[i] = factor * z[i] + rough[i] * r[i] + scalar_cast<Scalar>(of_total * *total);
      });
}

}  // namespace

template <class Scalar>
SchurComplement<Scalar>::SchurComplement(const SaddleBlocks<Scalar>& blocks,
                                         const std::optional<Matrix<Scalar>>& given,
                                         InverseMaker<Scalar> make_inverse, bool is_definite)
    : space_(blocks.c.exec(), blocks.c.partition()),
      make_inverse_(std::move(make_inverse)),
      is_definite_(is_definite) {
  space_.comm().all_or_none([&] {
    rough_ = space_.make_vector();
    work_ = space_.make_vector();
    total_ = allocate_filled(space_.exec(), label, 1, Wide<Scalar>{0});
    if (!given) return;
    check_same_shares(given->partition(), "rows of the Schur complement", blocks.c.partition(),
                      "multipliers");
    check_same_shares(given->column_partition(), "columns of the Schur complement",
                      blocks.c.partition(), "multipliers");
  });
  if (!given) return;
  given_ = given->on(space_.exec());
  inverse_ = make_inverse_(*given_, space_);
}

/// Gives the last two terms their values, and returns X - C.
template <class Scalar>
Matrix<Scalar> SchurComplement<Scalar>::find_smooth_part(const SaddleBlocks<Scalar>& blocks,
                                                         const ConstArray<Scalar>& reciprocals,
                                                         double theta) {
  const auto& [f, g, b, c] = blocks;
  const auto scale = static_cast<Real<Scalar>>(1 / theta);
  const Matrix<Scalar> w = map_entries(g, Scaled<Scalar>{-scale, reciprocals.data()});
  if (!laplacian_) laplacian_.emplace(b.pattern(), w.pattern());
  Matrix<Scalar> laplacian = (*laplacian_)(b, w);
  const bool has_c = space_.comm().reduce(Reduction::max, GlobalIndex{c.entries()}) > 0;
  const Matrix<Scalar> x = has_c ? sum_of_matrices(laplacian, c) : laplacian;
  if (inverse_) {
    inverse_->update_values(x);
  } else {
    inverse_ = make_inverse_(x, space_);
  }
  convection_.clear();
  // The two sides go as the Peclet number of a cell, and as its share of the domain's width.
  if (is_definite_ || amg::typical_asymmetry(*f.pattern(), RowSample(f)) < std::sqrt(theta))
    return laplacian;
  if (!left_commutator_) left_commutator_.emplace(b.pattern(), f.pattern());
  if (!commutator_) commutator_.emplace(left_commutator_->pattern(), w.pattern());
  const auto of_columns = with_halo<Scalar>(*b.pattern(), reciprocals);
  const Matrix<Scalar> v = map_entries(b, Scaled<Scalar>{scale / 2, nullptr, of_columns.data()});
  const Matrix<Scalar> k = (*commutator_)((*left_commutator_)(v, f), w);
  convection_ = {{k, space_, space_}, {conjugate_transpose(k), space_, space_}};
  return laplacian;
}

// theta and kappa are Rayleigh quotients: after one step of inverse iteration, and of a random
// vector.
template <class Scalar>
void SchurComplement<Scalar>::take_values(const SaddleBlocks<Scalar>& blocks,
                                          const LinearOperator<Scalar>& primal_inverse,
                                          const Product<Scalar>& gradient) {
  const VectorOps<Scalar> ops{space_.exec(), space_.comm()};
  PrimalDiagonal<Scalar> d;
  Array<Scalar> solved;
  Array<Scalar> of_c;
  ops.comm.all_or_none([&] {
    for (Array<Scalar>* vector : {&d.diagonal, &d.reciprocals, &d.free, &solved})
      *vector = primal_inverse.make_vector();
    for_each_matrix_row(label, blocks.f, d);
    of_c = blocks.c.diagonal();
  });
  double theta = 1;
  if (!given_) {
    primal_inverse.apply(d.free, solved);
    const double quotient = magnitude(ops.dot(solved, d.free)) /
                            magnitude(weighted_square<Scalar>(primal_inverse, d.diagonal, solved));
    if (quotient > 0 && std::isfinite(quotient)) theta = quotient;
  }
  const Matrix<Scalar> model = given_ ? *given_ : find_smooth_part(blocks, d.reciprocals, theta);
  Array<Scalar> of_model;
  ops.comm.all_or_none([&] { of_model = model.diagonal(); });

  const Product<Scalar> divergence(blocks.b, primal_inverse, space_);
  // -p^H B F^-1 G p, for the p in work_.
  const auto coupling = [&] {
    gradient.apply(work_, d.free);
    primal_inverse.apply(d.free, solved);
    divergence.apply(solved, rough_);
    return -ops.dot(work_, rough_);
  };
  const auto ones = part(work_, 0, space_.rows());
  Kokkos::deep_copy(ops.exec, ones, Scalar{1});
  Wide<Scalar> of_ones = coupling();
  Product<Scalar>(blocks.c, space_, space_).apply(work_, rough_);
  of_ones += ops.dot(work_, rough_);
  const double of_one_row = magnitude(weighted_square<Scalar>(space_, of_model, work_)) /
                            static_cast<double>(blocks.c.partition().global_rows());

  draw_probe<Scalar>(space_, of_model, work_);
  const Wide<Scalar> coupled = coupling();
  const Wide<Scalar> whole = coupled + weighted_square<Scalar>(space_, of_c, work_);
  const Wide<Scalar> modelled = weighted_square<Scalar>(space_, of_model, work_);
  const bool has_sign_of_f = (real_part(whole) > 0) == (real_part(ops.dot(solved, d.free)) > 0);
  const double sign = is_definite_ && !has_sign_of_f ? -1 : 1;
  const auto real = [](double value) { return static_cast<Real<Scalar>>(value); };
  const bool is_singular =
      !(magnitude(of_ones) > std::sqrt(std::numeric_limits<Real<Scalar>>::epsilon()) * of_one_row *
                                 magnitude(whole / modelled));
  of_mean_ = is_singular ? 0 : sign / std::copysign(magnitude(of_ones), real_part(whole));
  if (given_) {
    const auto ratio = modelled / whole;
    factor_ = real(sign * std::copysign(magnitude(ratio), real_part(ratio)));
    Kokkos::deep_copy(ops.exec, rough_, Scalar{0});
  } else {
    factor_ = real(sign);
    const double share = magnitude(modelled) > 0 ? magnitude(coupled) / magnitude(modelled) : 0;
    invert_diagonal<Scalar>(space_, real(sign * std::max(1 - theta, 0.0)), of_c, real(share),
                            of_model, rough_);
  }
  ops.exec.fence();
}

template <class Scalar>
void SchurComplement<Scalar>::invert(const ConstArray<Scalar>& r, const Array<Scalar>& z) const {
  inverse_->apply(r, z);
  if (!convection_.empty()) {
    VectorOps<Scalar>{space_.exec(), space_.comm()}.waxpby(1, r, 0, r, work_);
    convection_[0].apply(z, work_, 1, 1);
    convection_[1].apply(z, work_, -1, 1);
    inverse_->apply(work_, z);
  }
  if (of_mean_ != 0) add_up<Scalar>(space_, r.data(), total_);
  add_other_terms<Scalar>(space_, factor_, rough_.data(), r.data(), of_mean_, total_.data(),
                          z.data());
}

#define POLYCHROME_INSTANTIATE(Scalar) template class SchurComplement<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
