// Polychrome as a library. Every set-up starts from the application's arrays.
#pragma once

#include <polychrome/linalg/product.hpp>
#include <polychrome/precond/relaxation/gauss_seidel.hpp>
#include <polychrome/solver/plan.hpp>
#include <polychrome/solver/solver.hpp>

#include "common/system.hpp"
#include "library_under_test.hpp"

namespace polychrome::bench {

class Ours final : public Library {
 public:
  Ours(const System& system, const ConstArray<double>& input, const Array<double>& output)
      : system_(system), input_(input), output_(output) {}

  LibrariesUnderTest products(const Problem& /*problem*/) override {
    return {{"ours", [this](const SolveTask&) { return product(); }}};
  }

  LibrariesUnderTest sweeps(const Problem& /*problem*/) override {
    return {{"ours", [this](const SolveTask&) { return sweep(); }}};
  }

  LibrariesUnderTest solvers(const Problem& /*problem*/, Preconditioning kind) override {
    const auto in_order = [this](const char* name, RowOrder order) {
      return LibraryUnderTest{name,
                              [this, order](const SolveTask& task) { return solver(task, order); }};
    };
    if (kind == Preconditioning::automatic || info_of(kind).storage != Storage::triangles) {
      return {in_order("ours", RowOrder::automatic)};
    }
    return {in_order("default", RowOrder::automatic), in_order("natural", RowOrder::natural)};
  }

 private:
  Prepared product() const {
    const Product<double> made(system_.matrix());
    return {single_step([this, made] { made.apply(input_, output_); }), {}, made.bytes()};
  }

  Prepared sweep() const {
    const OrderedMatrix<double> matrix(system_.matrix(), RowOrder::colour);
    const auto smoother = std::make_shared<SymmetricGaussSeidel<double>>(matrix);
    const auto b = matrix.make_vector();
    const auto guess = matrix.make_vector();
    const auto x = matrix.make_vector();
    const auto improve = [=] { smoother->improve(b, guess, x); };
    return {single_step([this, matrix, b, guess, x, improve] {
              matrix.to_ordered(input_, b);
              matrix.to_ordered(output_, guess);
              improve();
              matrix.to_natural(x, output_);
            }),
            improve, matrix.bytes() + smoother->bytes()};
  }

  Prepared solver(const SolveTask& task, RowOrder order) const {
    Options options;
    options.solver = task.method;
    options.preconditioner = task.preconditioner;
    options.tolerance = task.tolerance;
    options.max_iterations = task.max_iterations;
    options.restart = task.restart;
    options.ordering = order;
    const auto made = std::make_shared<Solver<double>>(system_.matrix(), options);
    return {[this, made] {
      const Result result = made->solve(input_, output_);
      const bool was_cut_short = result.reason == StopReason::iteration_limit;
      if (!result.converged() && !was_cut_short) {
        throw CollectiveError(message(name_of(result.reason), " at iteration ", result.iterations));
      }
      return Progress{result.iterations, was_cut_short};
    }};
  }

  const System& system_;
  ConstArray<double> input_;
  Array<double> output_;
};

}  // namespace polychrome::bench
