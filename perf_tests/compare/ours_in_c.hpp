// Polychrome as a library through its C interface, on the same device arrays.
#pragma once

#include <polychrome/polychrome.h>

#include "common/c_calls.hpp"
#include "common/system.hpp"
#include "library_under_test.hpp"

namespace polychrome::bench {

class OursInC final : public Library {
 public:
  OursInC(const System& system, const ConstArray<double>& input, const Array<double>& output)
      : system_(system),
        input_(lent(POLYCHROME_DOUBLE, input)),
        output_(lent(POLYCHROME_DOUBLE, output)) {}

  LibrariesUnderTest products(const Problem& /*problem*/) override {
    return {{"ours-c", [this](const SolveTask&) { return product(); }}};
  }

  LibrariesUnderTest solvers(const Problem& /*problem*/, Preconditioning /*kind*/) override {
    return {{"ours-c", [this](const SolveTask& task) { return solver(task); }}};
  }

 private:
  template <class View>
  static polychrome_array lent(polychrome_type type, const View& array) {
    return polychrome_device_array(type, static_cast<std::int64_t>(array.extent(0)), array.data());
  }

  /// A program makes its context once, so only the first set-up pays for it.
  polychrome_context context() {
    if (!context_) context_ = world_context();
    return context_.get();
  }

  Owned<polychrome_matrix> matrix() {
    const Index rows = system_.csr.rows();
    polychrome_matrix made = nullptr;
    check(polychrome_matrix_create_csr(context(), rows, rows, 0,
                                       lent(POLYCHROME_INT32, system_.narrow_offsets),
                                       lent(POLYCHROME_INT32, system_.csr.columns),
                                       lent(POLYCHROME_DOUBLE, system_.csr.values), &made));
    return {made, polychrome_matrix_destroy};
  }

  Prepared product() {
    const auto multiply = [this, made = matrix()] {
      const double alpha = 1;
      const double beta = 0;
      check(polychrome_matrix_multiply(made.get(), &alpha, input_, &beta, output_));
    };
    // The first product packs the matrix.
    multiply();
    return {single_step(multiply)};
  }

  Prepared solver(const SolveTask& task) {
    polychrome_options options = nullptr;
    check(polychrome_options_create(&options));
    const Owned<polychrome_options> owned_options(options, polychrome_options_destroy);
    check(polychrome_options_set(options, "solver", name_of(task.method).c_str()));
    check(polychrome_options_set(options, "preconditioner", name_of(task.preconditioner).c_str()));
    check(polychrome_options_set_number(options, "tolerance", task.tolerance));
    check(polychrome_options_set_number(options, "max_iterations", task.max_iterations));
    check(polychrome_options_set_number(options, "restart", task.restart));
    polychrome_solver made = nullptr;
    check(polychrome_solver_create(matrix().get(), options, &made));
    return {[this, owned = Owned<polychrome_solver>(made, polychrome_solver_destroy)] {
      polychrome_result result;
      check(polychrome_solver_solve(owned.get(), input_, output_, &result));
      return Progress{result.iterations, result.reason == POLYCHROME_ITERATION_LIMIT};
    }};
  }

  const System& system_;
  polychrome_array input_;
  polychrome_array output_;
  Owned<polychrome_context> context_;
};

}  // namespace polychrome::bench
