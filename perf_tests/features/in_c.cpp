#include "in_c.hpp"

#include <array>

#include <polychrome/polychrome.h>

#include "common/c_calls.hpp"

namespace polychrome::bench {
namespace {

class InC final : public Interface {
 public:
  explicit InC(const Inputs& inputs) : inputs_(inputs) {}

  void make_matrix(Given given) override {
    matrix_ = given == Given::host_coo
                  ? create(inputs_.host_coo, polychrome_matrix_create_coo)
                  : create(given == Given::csr ? inputs_.csr : inputs_.host_csr);
  }

  void multiply() override { check(multiply(inputs_.b, inputs_.x)); }

  void update_matrix() override {
    check(polychrome_matrix_update_values(matrix_.get(), inputs_.csr.values));
  }

  void make_solver(const OptionTexts& texts, Extra extra) override {
    polychrome_options options = nullptr;
    check(polychrome_options_create(&options));
    const Owned<polychrome_options> owned(options, polychrome_options_destroy);
    for (const auto& [name, value] : texts)
      check(polychrome_options_set(options, name.c_str(), value.c_str()));
    polychrome_solver made = nullptr;
    check(create_solver(options, extra, &made));
    solver_ = {made, polychrome_solver_destroy};
  }

  Outcome solve(polychrome_memory vectors) override {
    const bool on_host = vectors == POLYCHROME_HOST;
    polychrome_result result;
    check(polychrome_solver_solve(solver_.get(), on_host ? inputs_.host_b : inputs_.b,
                                  on_host ? inputs_.host_x : inputs_.x, &result));
    return {result.iterations, result.relative_residual, result.reason == POLYCHROME_CONVERGED};
  }

  void update_solver() override {
    check(polychrome_solver_update_values(solver_.get(), inputs_.csr.values));
  }

  void clear() override {
    solver_.reset();
    matrix_.reset();
  }

 private:
  Owned<polychrome_matrix> create(
      const MatrixArrays& arrays,
      decltype(polychrome_matrix_create_csr)* call = polychrome_matrix_create_csr) const {
    polychrome_matrix made = nullptr;
    check(call(context_.get(), arrays.rows, arrays.columns, 0, arrays.starts, arrays.column_indices,
               arrays.values, &made));
    return {made, polychrome_matrix_destroy};
  }

  polychrome_status multiply(polychrome_array x, polychrome_array y) const {
    // Each reads as a real number or as a complex one.
    constexpr std::array<float, 2> single_one{1};
    constexpr std::array<double, 2> one{1};
    constexpr std::array<double, 2> zero{};
    const bool is_single = x.type == POLYCHROME_FLOAT || x.type == POLYCHROME_COMPLEX_FLOAT;
    const void* const alpha = is_single ? static_cast<const void*>(single_one.data()) : one.data();
    return polychrome_matrix_multiply(matrix_.get(), alpha, x, zero.data(), y);
  }

  polychrome_array vector_at(const void* data) const {
    return polychrome_device_array(inputs_.b.type, inputs_.b.length, data);
  }

  static int apply_matrix(void* data, std::int64_t /*rows*/, const void* x, void* y,
                          void* /*stream*/) {
    const auto* self = static_cast<const InC*>(data);
    return self->multiply(self->vector_at(x), self->vector_at(y));
  }

  static int apply_identity(void* data, std::int64_t /*rows*/, const void* x, void* y,
                            void* /*stream*/) {
    const auto* self = static_cast<const InC*>(data);
    return polychrome_array_copy(self->context_.get(), self->vector_at(x), self->vector_at(y));
  }

  polychrome_status create_solver(polychrome_options options, Extra extra,
                                  polychrome_solver* made) {
    switch (extra) {
      case Extra::preconditioner:
        return polychrome_solver_create_preconditioned(matrix_.get(), options, POLYCHROME_DEVICE,
                                                       apply_identity, this, made);
      case Extra::product: {
        polychrome_matrix product = nullptr;
        check(polychrome_matrix_create_operator(context_.get(), inputs_.b.length, inputs_.b.type,
                                                POLYCHROME_DEVICE, apply_matrix, this, &product));
        const Owned<polychrome_matrix> owned(product, polychrome_matrix_destroy);
        return polychrome_solver_create(product, options, made);
      }
      case Extra::levels: {
        std::vector<Owned<polychrome_matrix>> owned;
        std::vector<polychrome_level> levels;
        levels.reserve(inputs_.prolongations.size());
        for (const MatrixArrays& arrays : inputs_.prolongations)
          levels.push_back({owned.emplace_back(create(arrays)).get(), nullptr, nullptr});
        return polychrome_solver_create_multigrid(
            matrix_.get(), options, static_cast<int>(levels.size()), levels.data(), made);
      }
      case Extra::constant_vector:
        return polychrome_solver_create_near_nullspace(matrix_.get(), options, 1, inputs_.ones,
                                                       made);
      case Extra::coordinates:
        return polychrome_solver_create_rigid_body(matrix_.get(), options, 3, inputs_.coordinates,
                                                   made);
      default:
        return polychrome_solver_create(matrix_.get(), options, made);
    }
  }

  const Inputs& inputs_;
  Owned<polychrome_context> context_ = world_context();
  Owned<polychrome_matrix> matrix_;
  Owned<polychrome_solver> solver_;
};

}  // namespace

std::unique_ptr<Interface> open_c_interface(const Inputs& inputs) {
  return std::make_unique<InC>(inputs);
}

}  // namespace polychrome::bench
