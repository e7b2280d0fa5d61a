// A step reads the basis twice, as classical Gram-Schmidt does: once for all the dot products, and
// once to subtract. The first pass also measures how far the newest basis vector is from orthogonal
// to the others. Correcting for that makes it modified Gram-Schmidt, with which GMRES is backward
// stable (Swirydowicz, Langou, Ananthan, Yang and Thomas, 2021).
//
// Basis vectors keep whatever length the subtraction leaves them, which saves a pass to normalise.
#include <polychrome/krylov/driver.hpp>
#include <polychrome/krylov/gmres.hpp>

namespace polychrome {
namespace {

/// Vectors that lie in one array.
template <class Scalar>
struct Columns {
  Scalar* first;
  Offset stride;

  KOKKOS_FORCEINLINE_FUNCTION Scalar* operator[](int column) const {
    return first + column * stride;
  }
};

template <class Scalar>
struct Rotation {
  Wide<Scalar> cosine;
  double sine;

  KOKKOS_FORCEINLINE_FUNCTION void apply(Wide<Scalar>& upper, Wide<Scalar>& lower) const {
    const Wide<Scalar> turned = conjugate(cosine) * upper + sine * lower;
    lower = cosine * lower - sine * upper;
    upper = turned;
  }
};

/// The small arrays of a pass, on the device.
template <class Scalar>
struct Arnoldi {
  /// Row i of the inverse of the lower triangle of the basis vectors' dot products.
  Columns<Wide<Scalar>> inverse_rows;
  /// The Hessenberg matrix, which the rotations make triangular.
  Columns<Wide<Scalar>> triangle;
  Rotation<Scalar>* rotations;
  /// The right-hand side of the least-squares problem, rotated likewise.
  Wide<Scalar>* target;
  /// The basis vectors' lengths. The next one's place first holds that of A z, which it comes from.
  double* lengths;
  /// The factors of the next sum of vectors.
  Scalar* weights;
  /// `target` with zeros before the last step's element, and the weights that follow from it.
  Wide<Scalar>* last_target;
  Scalar* last_weights;
};

constexpr int vectors_per_group = 4;

/// For the basis vectors of a step's dot products, and for A z.
int groups_for(int basis_vectors) {
  return basis_vectors / vectors_per_group + 1;
}

/// Sums 2i and 2i + 1 are the dot products of vector i with vector step + 1, which holds A z, and
/// with vector `step`. They give the step's column of the Hessenberg matrix.
template <class Scalar>
struct Project : RowKernel {
  static constexpr int sum_count = 2 * vectors_per_group;
  static constexpr bool concludes = true;

  Watch watch;
  Arnoldi<Scalar> small;
  Columns<Scalar> basis;
  int step;
  const Scalar* vectors[vectors_per_group] = {};

  KOKKOS_FORCEINLINE_FUNCTION bool start(int group) {
    POLYCHROME_UNROLL
    for (int k = 0; k < vectors_per_group; ++k) {
      const int column = group * vectors_per_group + k;
      vectors[k] = basis[column <= step ? column : step + 1];
    }
    return watch.is_running();
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, LaneSums<Scalar>* sums) const {
    const auto product = load_item(basis[step + 1] + i);
    const auto newest = load_item(basis[step] + i);
    add_pair(sums, load_item(vectors[0] + i), product, newest);
    add_pair(sums + 2, load_item(vectors[1] + i), product, newest);
    add_pair(sums + 4, load_item(vectors[2] + i), product, newest);
    add_pair(sums + 6, load_item(vectors[3] + i), product, newest);
  }

  static KOKKOS_FORCEINLINE_FUNCTION void add_pair(LaneSums<Scalar>* sums,
                                                   const ItemValues<Scalar>& vector,
                                                   const ItemValues<Scalar>& product,
                                                   const ItemValues<Scalar>& newest) {
    add_dot(sums[0], vector, product);
    add_dot(sums[1], vector, newest);
  }

  KOKKOS_FUNCTION void conclude(const SumTeam& team, const Wide<Scalar>* totals) const {
    if (!watch.is_running()) return;
    const double newest_squared = real_part(totals[2 * step + 1]);
    const double product_norm = ::sqrt(real_part(totals[2 * step + 2]));
    for (int k = team.rank(); k <= step; k += SumTeam::size) {
      Wide<Scalar> entry{k == step ? 1.0 : 0.0};
      for (int i = k; i < step; ++i)
        entry -= conjugate(totals[2 * i + 1]) * small.inverse_rows[i][k];
      small.inverse_rows[step][k] = entry / newest_squared;
    }
    if (team.leads()) small.lengths[step] = ::sqrt(newest_squared);
    team.barrier();

    // The next vector is divided by the length of A z, so that lengths neither grow nor dwindle.
    for (int i = team.rank(); i <= step; i += SumTeam::size) {
      Wide<Scalar> share{0};
      for (int k = 0; k <= i; ++k) share += small.inverse_rows[i][k] * totals[2 * k];
      small.triangle[step][i] = share * small.lengths[i];
      small.weights[i] = scalar_cast<Scalar>(-share / product_norm);
    }
    if (!team.leads()) return;
    small.lengths[step + 1] = product_norm;
    small.weights[step + 1] = scalar_cast<Scalar>(1 / product_norm);
    if (product_norm == 0) watch.end_pass(PassState::breakdown);
    if (!is_finite(product_norm) || !is_finite(small.weights[step + 1])) {
      watch.end_pass(PassState::not_finite);
    }
  }
};

/// Makes the next basis vector out of A z. Its length completes the column, which is then rotated.
template <class Scalar>
struct Subtract : RowKernel {
  static constexpr int sum_count = 1;
  static constexpr bool concludes = true;

  Watch watch;
  Arnoldi<Scalar> small;
  Columns<Scalar> basis;
  int step;
  bool is_last;

  KOKKOS_FORCEINLINE_FUNCTION bool start(int /*group*/) { return watch.is_running(); }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, LaneSums<Scalar>* sums) const {
    ItemValues<Scalar> next;
    for (int k = 0; k < step + 2; ++k) {
      prefetch_ahead(basis[k] + i);
      next = plus_scaled(next, small.weights[k], load_item(basis[k] + i));
    }
    store_item(basis[step + 1] + i, next);
    add_dot(sums[0], next, next);
  }

  KOKKOS_FUNCTION void conclude(const SumTeam& team, const Wide<Scalar>* totals) const {
    constexpr double noise = 4 * epsilon_of<Scalar>;
    if (!team.leads() || !watch.is_running()) return;
    Wide<Scalar>* const column = small.triangle[step];
    Wide<Scalar> diagonal = column[0];
    for (int i = 0; i < step; ++i) {
      Wide<Scalar> lower = column[i + 1];
      small.rotations[i].apply(diagonal, lower);
      column[i] = diagonal;
      diagonal = lower;
    }
    const double product_norm = small.lengths[step + 1];
    const double below = product_norm * ::sqrt(real_part(totals[0]));
    const double pivot = ::hypot(magnitude(diagonal), below);
    if (!is_finite(pivot)) watch.end_pass(PassState::not_finite);
    // Then A z lies among the earlier products: the matrix or the preconditioner is singular.
    if (pivot <= noise * product_norm) watch.end_pass(PassState::breakdown);
    if (!watch.is_running()) return;

    column[step] = Wide<Scalar>{pivot};
    small.rotations[step] = {diagonal / pivot, below / pivot};
    if (step == 0) small.target[0] = Wide<Scalar>{small.lengths[0]};
    small.target[step + 1] = Wide<Scalar>{0};
    small.rotations[step].apply(small.target[step], small.target[step + 1]);
    watch.count_step(squared_magnitude(small.target[step + 1]));
    if (is_last || below <= noise * product_norm) watch.end_pass(PassState::full);
  }
};

/// Solves the triangular system for the weights by which x gains the preconditioned vectors, and
/// for the part of them that is due to the last step.
template <class Scalar>
struct BackSubstitute {
  Arnoldi<Scalar> small;
  int steps;
  double unscale;

  KOKKOS_FUNCTION void conclude(const SumTeam& team, const Wide<Scalar>* /*totals*/) const {
    for (int i = team.rank(); i < steps; i += SumTeam::size) {
      small.last_target[i] = i == steps - 1 ? small.target[i] : Wide<Scalar>{0};
    }
    team.barrier();
    for (int k = steps - 1; k >= 0; --k) {
      const Wide<Scalar>* const column = small.triangle[k];
      const Wide<Scalar> unknown = small.target[k] / real_part(column[k]);
      const Wide<Scalar> last_unknown = small.last_target[k] / real_part(column[k]);
      for (int i = team.rank(); i < k; i += SumTeam::size) {
        small.target[i] -= column[i] * unknown;
        small.last_target[i] -= column[i] * last_unknown;
      }
      // An overflow must not reach x. The true residual will show that the pass gained nothing.
      const auto weight = scalar_cast<Scalar>(unknown * unscale);
      if (team.leads()) {
        small.weights[k] = is_finite(weight) ? weight : Scalar{0};
        small.last_weights[k] = scalar_cast<Scalar>(last_unknown);
      }
      team.barrier();
    }
  }
};

template <class Scalar>
struct Improve : RowKernel {
  static constexpr int sum_count = 1;
  static constexpr bool concludes = true;

  Progress* progress;
  const Scalar* weights;
  const Scalar* last_weights;
  Columns<Scalar> vectors;
  int steps;
  Scalar* x;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, LaneSums<Scalar>* sums) const {
    ItemValues<Scalar> change;
    ItemValues<Scalar> last_move;
    for (int k = 0; k < steps; ++k) {
      prefetch_ahead(vectors[k] + i);
      const auto direction = load_item(vectors[k] + i);
      change = plus_scaled(change, weights[k], direction);
      last_move = plus_scaled(last_move, last_weights[k], direction);
    }
    store_item(x + i, plus_scaled(load_item(x + i), Real<Scalar>{1}, change));
    add_dot(sums[0], last_move, last_move);
  }

  KOKKOS_FUNCTION void conclude(const SumTeam& team, const Wide<Scalar>* totals) const {
    if (team.leads()) progress->move_dot_move = real_part(totals[0]);
  }
};

/// Ordered vectors in one array. Each is zeroed when first asked for, since many solves use few.
template <class Scalar>
class VectorBlock {
 public:
  VectorBlock() = default;
  VectorBlock(const VectorSpace<Scalar>& space, int count)
      : exec_(space.exec()),
        length_(space.size() + 1),
        stride_(Offset{space.size()} + tuning::slice_width),
        values_(allocate<Scalar>("polychrome::gmres::vectors", stride_ * count)) {}

  Columns<Scalar> columns() const { return {values_.data(), stride_}; }

  Array<Scalar> vector(int index) {
    for (; zeroed_ <= index; ++zeroed_) {
      Kokkos::deep_copy(exec_, part(values_, zeroed_ * stride_, length_), Scalar{0});
    }
    return part(values_, index * stride_, length_);
  }

 private:
  Execution exec_;
  Index length_ = 0;
  Offset stride_ = 0;
  Array<Scalar> values_;
  int zeroed_ = 0;
};

template <class Scalar>
class GmresDriver final : public Driver<Scalar> {
 public:
  // Restarts tend to slow it down as it goes, so a poor rate over two passes is reason enough.
  GmresDriver(std::shared_ptr<const LinearOperator<Scalar>> product, int length)
      : Driver<Scalar>(std::move(product), {2 * std::clamp(length, 30, 1 << 29), 0, 3}, length,
                       groups_for) {
    this->matrix().comm().all_or_none([&] {
      const Offset steps = this->restart();
      basis_ = VectorBlock<Scalar>(this->matrix(), this->restart() + 1);
      squares_ = allocate<Wide<Scalar>>("polychrome::gmres::squares", 2 * steps * steps);
      rotations_ = allocate<Rotation<Scalar>>("polychrome::gmres::rotations", steps);
      target_ = allocate<Wide<Scalar>>("polychrome::gmres::target", 2 * steps + 1);
      lengths_ = allocate<double>("polychrome::gmres::lengths", steps + 1);
      weights_ = allocate<Scalar>("polychrome::gmres::weights", 2 * steps + 1);
    });
  }

 private:
  Arnoldi<Scalar> small() const {
    const Offset steps = this->restart();
    return {{squares_.data(), steps},
            {squares_.data() + steps * steps, steps},
            rotations_.data(),
            target_.data(),
            lengths_.data(),
            weights_.data(),
            target_.data() + steps + 1,
            weights_.data() + steps + 1};
  }

  void allocate_for_preconditioner() override {
    preconditioned_ = VectorBlock<Scalar>(this->matrix(), this->restart());
  }
  Array<Scalar> residual() override { return basis_.vector(0); }
  VectorBlock<Scalar>& directions() {
    return this->has_preconditioner() ? preconditioned_ : basis_;
  }

  // Beside the preconditioner and the matrix, a step with k basis vectors makes 2 k + 3 passes.
  void queue_step(int step) override {
    const Array<Scalar> next = basis_.vector(step + 1);
    this->multiply(this->precondition(basis_.vector(step), directions().vector(step)), next);
    this->sum("polychrome::gmres::project",
              Project<Scalar>{{}, this->watch(), small(), basis_.columns(), step},
              this->seconds().dots, groups_for(step + 1));
    const bool is_last = step + 1 == this->restart();
    this->sum("polychrome::gmres::subtract",
              Subtract<Scalar>{{}, this->watch(), small(), basis_.columns(), step, is_last},
              this->seconds().updates);
  }

  void end_pass(int steps) override {
    this->conclude("polychrome::gmres::back_substitute",
                   BackSubstitute<Scalar>{small(), steps, this->unscale()});
    this->sum("polychrome::gmres::improve",
              Improve<Scalar>{{},
                              this->watch().progress,
                              small().weights,
                              small().last_weights,
                              directions().columns(),
                              steps,
                              this->solution()},
              this->seconds().updates);
  }

  VectorBlock<Scalar> basis_;
  VectorBlock<Scalar> preconditioned_;
  Array<Wide<Scalar>> squares_;
  Array<Rotation<Scalar>> rotations_;
  Array<Wide<Scalar>> target_;
  Array<double> lengths_;
  Array<Scalar> weights_;
};

}  // namespace

template <class Scalar>
Gmres<Scalar>::Gmres(std::shared_ptr<const LinearOperator<Scalar>> matrix, int restart)
    : KrylovMethod<Scalar>([matrix = std::move(matrix), restart] {
        return std::make_unique<GmresDriver<Scalar>>(matrix, restart);
      }) {}

#define POLYCHROME_INSTANTIATE(Scalar) template class Gmres<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
