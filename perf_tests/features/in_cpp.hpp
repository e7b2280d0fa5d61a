// The library through its C++ interface.
#pragma once

#include <optional>

#include <polychrome/linalg/matrix_product.hpp>
#include <polychrome/linalg/transposition.hpp>
#include <polychrome/polychrome.hpp>

#include "interface.hpp"

namespace polychrome::bench {

template <class T>
Array<T> view_of(const polychrome_array& array) {
  return Array<T>(static_cast<T*>(const_cast<void*>(array.data)), array.length);
}

template <class Scalar>
class InCpp final : public Interface, public Algebra {
 public:
  /// `inputs` must outlive it.
  explicit InCpp(const Inputs& inputs) : inputs_(inputs) {}

  void make_matrix(Given given) override {
    product_.reset();
    const MatrixArrays& arrays = given == Given::host_coo ? inputs_.host_coo : inputs_.host_csr;
    const auto rows = static_cast<Index>(arrays.rows);
    const auto* const starts = static_cast<const Index*>(arrays.starts.data);
    const auto* const columns = static_cast<const Index*>(arrays.column_indices.data);
    const auto* const values = static_cast<const Scalar*>(arrays.values.data);
    if (given == Given::csr) {
      matrix_ = create(inputs_.csr);
    } else if (given == Given::host_csr) {
      matrix_ =
          matrix_from_host(comm_, HostCsrArrays<Scalar, Index>{rows, starts, columns, values});
    } else {
      matrix_ = matrix_from_host(
          comm_, HostCooArrays<Scalar, Index>{rows, arrays.values.length, starts, columns, values});
    }
  }

  void multiply() override {
    if (!product_) product_.emplace(*matrix_);
    product_->apply(b_, x_);
  }

  void update_matrix() override {
    matrix_ = matrix_->with_values(values_);
    if (product_) product_->update_values(*matrix_);
  }

  void make_solver(const OptionTexts& texts, Extra extra) override {
    Options options;
    for (const auto& [name, value] : texts) set_option(options, name, value);
    solver_ = create_solver(options, extra);
  }

  Outcome solve(polychrome_memory vectors) override {
    const Result result = vectors == POLYCHROME_HOST ? solve_from_host() : solver_->solve(b_, x_);
    return {result.iterations, result.relative_residual, result.converged()};
  }

  void update_solver() override { solver_->update_values(values_); }

  void clear() override {
    solver_.reset();
    product_.reset();
    matrix_.reset();
  }

  void test_symmetry() override {
    if (matrix_->is_hermitian() != inputs_.is_symmetric) throw Error("the answer is wrong");
  }
  void transpose() override { conjugate_transpose(*matrix_); }
  void multiply_matrices() override {
    const Matrix<Scalar> right = create(inputs_.prolongations.front());
    MatrixProduct(matrix_->pattern(), right.pattern())(*matrix_, right);
  }

 private:
  Matrix<Scalar> create(const MatrixArrays& arrays) const {
    return {comm_,
            view_of<const Index>(arrays.starts),
            view_of<const Index>(arrays.column_indices),
            view_of<const Scalar>(arrays.values),
            exec_,
            {0, static_cast<Index>(arrays.columns)}};
  }

  Solver<Scalar> create_solver(const Options& options, Extra extra) const {
    using Vector = Array<Scalar>;
    using ConstVector = ConstArray<Scalar>;
    switch (extra) {
      case Extra::preconditioner:
        return {*matrix_, options,
                [this](const ConstVector& r, const Vector& z) { Kokkos::deep_copy(exec_, z, r); }};
      case Extra::product: {
        const auto apply = [this](const ConstVector& x, const Vector& y) { product_->apply(x, y); };
        return Solver<Scalar>(MatrixFree<Scalar>{comm_, length(b_), apply}, options);
      }
      case Extra::levels: {
        std::vector<CoarseLevel<Scalar>> levels;
        levels.reserve(inputs_.prolongations.size());
        for (const MatrixArrays& arrays : inputs_.prolongations)
          levels.emplace_back(create(arrays));
        return {*matrix_, options, levels};
      }
      case Extra::constant_vector:
        return {*matrix_, options, NearNullspace<Scalar>{{view_of<const Scalar>(inputs_.ones)}}};
      case Extra::coordinates:
        return {
            *matrix_, options,
            rigid_body_modes<Scalar>(comm_, view_of<const Real<Scalar>>(inputs_.coordinates), 3)};
      default:
        return Solver<Scalar>(*matrix_, options);
    }
  }

  /// With the copies that a C++ program makes itself.
  Result solve_from_host() {
    const HostSpan<Scalar> b(view_of<Scalar>(inputs_.host_b).data(), b_.extent(0));
    const HostSpan<Scalar> x(view_of<Scalar>(inputs_.host_x).data(), x_.extent(0));
    Kokkos::deep_copy(exec_, b_, b);
    Kokkos::deep_copy(exec_, x_, x);
    Result result = solver_->solve(b_, x_);
    Kokkos::deep_copy(exec_, x, x_);
    return result;
  }

  const Inputs& inputs_;
  Communicator comm_;
  Execution exec_;
  Array<Scalar> b_ = view_of<Scalar>(inputs_.b);
  Array<Scalar> x_ = view_of<Scalar>(inputs_.x);
  ConstArray<Scalar> values_ = view_of<const Scalar>(inputs_.csr.values);
  std::optional<Matrix<Scalar>> matrix_;
  std::optional<Product<Scalar>> product_;
  std::optional<Solver<Scalar>> solver_;
};

}  // namespace polychrome::bench
