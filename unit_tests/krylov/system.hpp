// A textbook system, spread over the ranks in one of the four scalar types. Tests see only complex
// doubles, so that each is compiled once.
#pragma once

#include <memory>

#include <polychrome/krylov/bicgstab.hpp>
#include <polychrome/krylov/cg.hpp>
#include <polychrome/krylov/gmres.hpp>
#include <polychrome/linalg/ordered_matrix.hpp>
#include <polychrome/precond/relaxation/chebyshev.hpp>

#include "support/fixtures.hpp"
#include "textbook.hpp"

namespace polychrome::test {

enum class Krylov { cg, gmres, bicgstab };

class System {
 public:
  virtual ~System() = default;

  virtual void use_method(Krylov method, int restart) = 0;
  virtual void use_jacobi() = 0;
  /// Returns the ends of its interval.
  virtual std::pair<double, double> use_chebyshev(int degree) = 0;
  /// Jacobi in every other call, and Chebyshev in the rest.
  virtual void use_changing_preconditioner() = 0;
  virtual void update_values(const textbook::Matrix& whole) = 0;

  virtual textbook::Vector precondition(const textbook::Vector& r) = 0;
  /// No guess means zero.
  virtual Result solve(const textbook::Vector& b, const Stopping& stopping,
                       const textbook::Vector& guess = {}) = 0;

  /// What the latest solve left: all ranks' rows of x, and how often it allocated.
  textbook::Vector answer;
  std::size_t allocations = 0;
};

template <class Scalar>
class SystemOf final : public System {
 public:
  explicit SystemOf(const textbook::Matrix& whole)
      : starts_(serial::uneven_starts(static_cast<int>(whole.size()), world().size())),
        matrix_(matrix_of(whole)),
        ordered_(std::make_shared<OrderedMatrix<Scalar>>(matrix_, RowOrder::colour)) {}

  void use_method(Krylov method, int restart) override {
    if (method == Krylov::cg) method_ = std::make_unique<ConjugateGradient<Scalar>>(ordered_);
    if (method == Krylov::gmres) method_ = std::make_unique<Gmres<Scalar>>(ordered_, restart);
    if (method == Krylov::bicgstab) method_ = std::make_unique<BiCgStab<Scalar>>(ordered_);
  }

  void use_jacobi() override {
    preconditioner_ = std::make_shared<Jacobi<Scalar>>(matrix_, *ordered_);
  }

  std::pair<double, double> use_chebyshev(int degree) override {
    const auto chebyshev = std::make_shared<Chebyshev<Scalar>>(matrix_, ordered_, degree);
    preconditioner_ = chebyshev;
    return {chebyshev->lowest(), chebyshev->highest()};
  }

  void use_changing_preconditioner() override {
    const auto changing = std::make_shared<TakingTurns>(ordered_->space());
    use_jacobi();
    changing->next = preconditioner_;
    use_chebyshev(2);
    changing->other = preconditioner_;
    preconditioner_ = changing;
  }

  void update_values(const textbook::Matrix& whole) override {
    matrix_ = matrix_of(whole);
    ordered_->update_values(matrix_);
    preconditioner_->update_values(matrix_);
  }

  textbook::Vector precondition(const textbook::Vector& r) override {
    const auto z = spread(textbook::Vector(r.size(), std::nan("")));
    preconditioner_->apply(spread(r), z);
    return collect(z);
  }

  Result solve(const textbook::Vector& b, const Stopping& stopping,
               const textbook::Vector& guess) override {
    const auto rhs = spread(b);
    const auto x = guess.empty() ? ordered_->make_vector() : spread(guess);
    Result result;
    allocations = allocations_during([&] {
                    result = method_->solve(rhs, x, preconditioner_.get(), stopping);
                  }).count;
    answer = collect(x);
    return result;
  }

 private:
  struct TakingTurns final : LinearOperator<Scalar> {
    using LinearOperator<Scalar>::LinearOperator;
    void apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const override {
      next->apply(r, z);
      next.swap(other);
    }
    mutable std::shared_ptr<LinearOperator<Scalar>> next;
    mutable std::shared_ptr<LinearOperator<Scalar>> other;
  };

  static Scalar narrowed(textbook::Number value) {
    return from_parts<Scalar>(value.real(), value.imag());
  }
  int first_row() const { return starts_[world().rank()]; }
  int end_row() const { return starts_[world().rank() + 1]; }

  Matrix<Scalar> matrix_of(const textbook::Matrix& whole) const {
    std::vector<Offset> offsets{0};
    std::vector<GlobalIndex> columns;
    std::vector<Scalar> values;
    for (int row = first_row(); row < end_row(); ++row) {
      for (const auto& [column, value] : whole[row]) {
        columns.push_back(column);
        values.push_back(narrowed(value));
      }
      offsets.push_back(static_cast<Offset>(columns.size()));
    }
    return {world(), on_device(offsets), on_device(columns), on_device(values)};
  }

  Array<Scalar> spread(const textbook::Vector& whole) const {
    std::vector<Scalar> own;
    for (int row = first_row(); row < end_row(); ++row) own.push_back(narrowed(whole[row]));
    return ordered_->to_ordered(on_device(own));
  }

  textbook::Vector collect(const Array<Scalar>& ordered) const {
    textbook::Vector whole(starts_.back());
    int row = first_row();
    for (const Scalar& value : on_host(ordered_->to_natural(ordered))) {
      whole[row++] = {real_part(value), imaginary_part(value)};
    }
    world().reduce(Reduction::sum, reinterpret_cast<double*>(whole.data()), 2 * starts_.back());
    return whole;
  }

  serial::Starts starts_;
  Matrix<Scalar> matrix_;
  std::shared_ptr<OrderedMatrix<Scalar>> ordered_;
  std::shared_ptr<LinearOperator<Scalar>> preconditioner_;
  std::unique_ptr<KrylovMethod<Scalar>> method_;
};

/// A scalar type, as a value that a test can take.
struct ScalarType {
  const char* name;
  bool is_complex;
  double epsilon;
  std::unique_ptr<System> (*make)(const textbook::Matrix&);
};

template <class Scalar>
ScalarType scalar_type(const char* name) {
  return {name, is_complex<Scalar>, std::numeric_limits<Real<Scalar>>::epsilon(),
          [](const textbook::Matrix& whole) -> std::unique_ptr<System> {
            return std::make_unique<SystemOf<Scalar>>(whole);
          }};
}

}  // namespace polychrome::test
