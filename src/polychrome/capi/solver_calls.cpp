// The entry points for solvers.
#include <algorithm>

#include <polychrome/capi/arguments.hpp>
#include <polychrome/capi/objects.hpp>
#include <polychrome/io/option_text.hpp>

namespace polychrome::capi {
namespace {

/// Collective. Ranks with different plans would go different ways, and wait for each other.
void agree_on(const Communicator& comm, const SolverPlan& plan) {
  const int kind = (plan.preconditioner ? 1 : 0) + (plan.levels ? 2 : 0) + (plan.modes ? 3 : 0) +
                   (plan.body ? 4 : 0) + (plan.preconditioner_matrix ? 5 : 0) +
                   (plan.edges ? 6 : 0) +
                   (plan.fields ? (plan.fields->schur_complement ? 8 : 7) : 0);
  agree(comm, kind, POLYCHROME_SIZE_MISMATCH, "the kind of solver");
  if (plan.modes) agree(comm, plan.modes->count, POLYCHROME_SIZE_MISMATCH, "vector_count");
  if (plan.body) agree(comm, plan.body->dimensions, POLYCHROME_SIZE_MISMATCH, "the dimensions");
  if (!plan.levels) return;
  agree(comm, static_cast<int>(plan.levels->size()), POLYCHROME_SIZE_MISMATCH,
        "the number of levels");
  for (const Level& level : *plan.levels) {
    agree(comm, (level.restriction ? 1 : 0) + (level.matrix ? 2 : 0), POLYCHROME_NULL_HANDLE,
          "which of a level's matrices are null");
  }
}

/// Collective. `complete` checks the other arguments, and adds them to the plan.
template <class Complete>
void create_solver(polychrome_matrix matrix, polychrome_options options, polychrome_solver* solver,
                   const Complete& complete) {
  const auto source = look_up<AnyMatrix>(matrix);
  const Communicator& comm = source->context->comm();
  SolverPlan plan;
  together(comm, [&] {
    if (options != nullptr) plan.options = look_up<OptionSet>(options)->options;
    check_given(solver, "solver");
    if (source->info.rows != source->info.columns) {
      throw Refusal(POLYCHROME_SIZE_MISMATCH, "A solver needs a square matrix, but this rank has ",
                    source->info.rows, " rows and ", source->info.columns, " columns.");
    }
    complete(*source, plan);
  });
  agree_on(comm, plan);
  const auto made = source->make_solver(plan);
  if (plan.preconditioner_matrix) made->separate_entries = plan.preconditioner_matrix->info.entries;
  hand_out(made, solver);
}

void check_has_entries(const AnyMatrix& matrix) {
  if (matrix.has_entries) return;
  throw Refusal(POLYCHROME_UNSUPPORTED, "Multigrid needs entries, not an operator callback.");
}

void check_body(const Body& body, const polychrome_matrix_info& info) {
  if (body.dimensions != 2 && body.dimensions != 3)
    throw Refusal(POLYCHROME_BAD_VALUE, "dimensions is ", body.dimensions, ", not 2 or 3.");
  if (info.rows % body.dimensions != 0) {
    throw Refusal(POLYCHROME_SIZE_MISMATCH, "A rank needs whole nodes of ", body.dimensions,
                  " unknowns, but this one has ", info.rows, " rows.");
  }
  const bool is_single = info.type == POLYCHROME_FLOAT || info.type == POLYCHROME_COMPLEX_FLOAT;
  check_values(body.coordinates, "coordinates");
  check_same_type(body.coordinates, is_single ? POLYCHROME_FLOAT : POLYCHROME_DOUBLE, "coordinates",
                  "the matrix's real parts");
  check_length(body.coordinates, info.rows, "coordinates");
}

/// A matrix with the context and the type of `finest`.
std::shared_ptr<const AnyMatrix> matrix_beside(const AnyMatrix& finest, polychrome_matrix handle,
                                               const std::string& name) {
  auto matrix = look_up<AnyMatrix>(handle, name.c_str());
  if (matrix->context != finest.context) {
    throw Refusal(POLYCHROME_INVALID_HANDLE, name, " is from another context than the matrix.");
  }
  if (matrix->info.type != finest.info.type) {
    throw Refusal(POLYCHROME_TYPE_MISMATCH, "The type of ", name, " is ",
                  name_of(matrix->info.type), ", but that of the matrix is ",
                  name_of(finest.info.type), ".");
  }
  return matrix;
}

Level look_up_level(const AnyMatrix& finest, const polychrome_level& given, int index) {
  const auto find = [&](polychrome_matrix handle, const char* member) {
    auto matrix = matrix_beside(finest, handle, message("levels[", index, "].", member));
    check_has_entries(finest);
    check_has_entries(*matrix);
    return matrix;
  };
  return {find(given.prolongation, "prolongation"),
          given.restriction == nullptr ? nullptr : find(given.restriction, "restriction"),
          given.matrix == nullptr ? nullptr : find(given.matrix, "matrix")};
}

/// A solver, held against the callbacks that it may make.
class SolverInUse {
 public:
  explicit SolverInUse(polychrome_solver handle) : solver_(look_up<AnySolver>(handle)) {
    solver_->check_idle();
    solver_->is_in_use = true;
  }
  SolverInUse(const SolverInUse&) = delete;
  SolverInUse& operator=(const SolverInUse&) = delete;
  ~SolverInUse() { solver_->is_in_use = false; }

  AnySolver& operator*() const { return *solver_; }
  AnySolver* operator->() const { return solver_.get(); }

 private:
  std::shared_ptr<AnySolver> solver_;
};

/// Collective.
void change_option(AnySolver& solver, const char* name, const char* value) {
  together(solver.context->comm(), [&] {
    check_given(name, "name");
    check_given(value, "value");
    blame(POLYCHROME_UNKNOWN_OPTION, [&] { get_option({}, name); });
  });
  blame(POLYCHROME_BAD_VALUE, [&] { solver.set_option(name, value); });
}

polychrome_reason reason_for_c(StopReason reason) {
  switch (reason) {
    case StopReason::converged:
      return POLYCHROME_CONVERGED;
    // A Solver tests the true residual, so it never gives the first of these.
    case StopReason::recurrence_met_tolerance:
    case StopReason::stagnated:
      return POLYCHROME_STAGNATED;
    case StopReason::iteration_limit:
      return POLYCHROME_ITERATION_LIMIT;
    case StopReason::indefinite:
      return POLYCHROME_INDEFINITE;
    case StopReason::breakdown:
      return POLYCHROME_BREAKDOWN;
    case StopReason::too_slow:
      return POLYCHROME_TOO_SLOW;
    case StopReason::rounding_limit:
      return POLYCHROME_ROUNDING_LIMIT;
    case StopReason::inconsistent:
      return POLYCHROME_INCONSISTENT;
    case StopReason::singular:
      return POLYCHROME_SINGULAR;
    case StopReason::not_hermitian:
      return POLYCHROME_NOT_HERMITIAN;
    case StopReason::not_finite:
      break;
  }
  return POLYCHROME_NOT_FINITE;
}

polychrome_attempt attempt_for_c(const Attempt& attempt) {
  return {attempt.solver.c_str(), attempt.preconditioner.c_str(), attempt.failure.c_str(),
          attempt.iterations, attempt.seconds};
}

polychrome_result result_for_c(KeptResult& kept) {
  const Result& result = kept.result;
  kept.description = explain(result);
  for (const Attempt& attempt : result.abandoned) kept.abandoned.push_back(attempt_for_c(attempt));
  for (const LevelSummary& level : result.levels)
    kept.levels.push_back({level.rows, level.entries, level.ranks, level.setup_seconds});
  const SolveTimes& times = result.seconds;
  return {reason_for_c(result.reason),
          result.iterations,
          result.relative_residual,
          result.rhs_norm,
          {result.setup_seconds, times.total, times.preconditioner, times.matrix, times.dots,
           times.updates, times.reductions},
          kept.description.c_str(),
          result.solver.c_str(),
          result.preconditioner.c_str(),
          result.history.data(),
          static_cast<int>(result.history.size()),
          static_cast<int>(kept.abandoned.size()),
          kept.abandoned.data(),
          static_cast<int>(kept.levels.size()),
          kept.levels.data(),
          operator_complexity(result.levels),
          result.scaled_residual,
          result.error_estimate,
          result.out_of_range,
          result.succeeded() ? 1 : 0};
}

/// Collective.
void solve(AnySolver& solver, int columns, const polychrome_array& b, const polychrome_array& x,
           polychrome_result* results) {
  together(solver.context->comm(), [&] {
    check_count(columns, "column_count");
    check_values(b, solver.info.type, columns * solver.info.rows, "b");
    check_values(x, solver.info.type, columns * solver.info.rows, "x");
    check_apart(b, x, "b and x");
    if (columns > 0) check_given(results, "result");
    solver.reserve(b, x);
  });
  std::vector<Result> found = solver.solve(columns, b, x);
  solver.results.clear();
  for (Result& result : found) solver.results.push_back({std::move(result)});
  std::ranges::transform(solver.results, results, result_for_c);
}

}  // namespace
}  // namespace polychrome::capi

using namespace polychrome::capi;

polychrome_status polychrome_solver_create(polychrome_matrix matrix, polychrome_options options,
                                           polychrome_solver* solver) {
  return guard(POLYCHROME_CALL(matrix, options, solver), [&] {
    create_solver(matrix, options, solver,
                  [](const AnyMatrix& /*source*/, SolverPlan& /*plan*/) {});
  });
}

polychrome_status polychrome_solver_create_preconditioned(
    polychrome_matrix matrix, polychrome_options options, polychrome_memory memory,
    polychrome_apply_callback apply, void* user_data, polychrome_solver* solver) {
  return guard(POLYCHROME_CALL(matrix, options, memory, apply, user_data, solver), [&] {
    create_solver(matrix, options, solver, [&](const AnyMatrix& /*source*/, SolverPlan& plan) {
      check_memory(memory, "the callback");
      check_given(apply, "apply");
      plan.preconditioner = Callback{memory, apply, user_data};
    });
  });
}

polychrome_status polychrome_solver_create_with_preconditioner_matrix(
    polychrome_matrix matrix, polychrome_matrix preconditioner_matrix, polychrome_options options,
    polychrome_solver* solver) {
  return guard(POLYCHROME_CALL(matrix, preconditioner_matrix, options, solver), [&] {
    create_solver(matrix, options, solver, [&](const AnyMatrix& source, SolverPlan& plan) {
      plan.preconditioner_matrix =
          matrix_beside(source, preconditioner_matrix, "preconditioner_matrix");
      const AnyMatrix& separate = *plan.preconditioner_matrix;
      if (!separate.has_entries) {
        throw Refusal(POLYCHROME_UNSUPPORTED, "preconditioner_matrix is an operator callback.");
      }
      if (separate.info.rows != source.info.rows || separate.info.columns != source.info.rows) {
        throw Refusal(POLYCHROME_SIZE_MISMATCH, "This rank has ", source.info.rows,
                      " rows of the matrix, but ", separate.info.rows, " rows and ",
                      separate.info.columns, " columns of preconditioner_matrix.");
      }
    });
  });
}

polychrome_status polychrome_solver_create_multigrid(polychrome_matrix matrix,
                                                     polychrome_options options, int level_count,
                                                     const polychrome_level* levels,
                                                     polychrome_solver* solver) {
  return guard(POLYCHROME_CALL(matrix, options, level_count, levels, solver), [&] {
    create_solver(matrix, options, solver, [&](const AnyMatrix& source, SolverPlan& plan) {
      check_count(level_count, "level_count");
      if (level_count == 0) throw Refusal(POLYCHROME_BAD_VALUE, "Multigrid needs a coarse level.");
      check_given(levels, "levels");
      auto& found = plan.levels.emplace();
      for (int i = 0; i < level_count; ++i) found.push_back(look_up_level(source, levels[i], i));
    });
  });
}

polychrome_status polychrome_solver_create_near_nullspace(polychrome_matrix matrix,
                                                          polychrome_options options,
                                                          int vector_count,
                                                          polychrome_array vectors,
                                                          polychrome_solver* solver) {
  return guard(POLYCHROME_CALL(matrix, options, vector_count, vectors, solver), [&] {
    create_solver(matrix, options, solver, [&](const AnyMatrix& source, SolverPlan& plan) {
      check_has_entries(source);
      check_count(vector_count, "vector_count");
      if (vector_count == 0)
        throw Refusal(POLYCHROME_BAD_VALUE, "A near-nullspace needs a vector.");
      check_values(vectors, source.info.type, vector_count * source.info.rows, "vectors");
      plan.modes = Modes{vector_count, vectors};
    });
  });
}

polychrome_status polychrome_solver_create_rigid_body(polychrome_matrix matrix,
                                                      polychrome_options options, int dimensions,
                                                      polychrome_array coordinates,
                                                      polychrome_solver* solver) {
  return guard(POLYCHROME_CALL(matrix, options, dimensions, coordinates, solver), [&] {
    create_solver(matrix, options, solver, [&](const AnyMatrix& source, SolverPlan& plan) {
      check_has_entries(source);
      check_body(plan.body.emplace(Body{dimensions, coordinates}), source.info);
    });
  });
}

polychrome_status polychrome_solver_create_saddle_point(polychrome_matrix matrix,
                                                        polychrome_options options,
                                                        const polychrome_array* fields,
                                                        polychrome_matrix schur_complement,
                                                        polychrome_solver* solver) {
  return guard(POLYCHROME_CALL(matrix, options, fields, schur_complement, solver), [&] {
    create_solver(matrix, options, solver, [&](const AnyMatrix& source, SolverPlan& plan) {
      check_has_entries(source);
      Fields& given = plan.fields.emplace();
      if (fields != nullptr) {
        check_indices(*fields, "fields");
        check_same_type(*fields, POLYCHROME_INT32, "fields", "a field");
        check_length(*fields, source.info.rows, "fields");
        given.of_rows = *fields;
      }
      if (schur_complement == nullptr) return;
      given.schur_complement = matrix_beside(source, schur_complement, "schur_complement");
      check_has_entries(*given.schur_complement);
    });
  });
}

polychrome_status polychrome_solver_create_edge_elements(polychrome_matrix matrix,
                                                         polychrome_options options,
                                                         polychrome_matrix gradient, int dimensions,
                                                         polychrome_array coordinates,
                                                         polychrome_solver* solver) {
  return guard(POLYCHROME_CALL(matrix, options, gradient, dimensions, coordinates, solver), [&] {
    create_solver(matrix, options, solver, [&](const AnyMatrix& source, SolverPlan& plan) {
      const Edges& edges = plan.edges.emplace(
          Edges{matrix_beside(source, gradient, "gradient"), {dimensions, coordinates}});
      check_has_entries(source);
      check_has_entries(*edges.gradient);
      polychrome_matrix_info nodal = source.info;
      nodal.rows = edges.gradient->info.columns * dimensions;
      check_body(edges.nodes, nodal);
    });
  });
}

polychrome_status polychrome_solver_destroy(polychrome_solver solver) {
  return guard(POLYCHROME_CALL(solver), [&] { destroy<AnySolver>(solver); });
}

polychrome_status polychrome_solver_solve(polychrome_solver solver, polychrome_array b,
                                          polychrome_array x, polychrome_result* result) {
  return guard(POLYCHROME_CALL(solver, b, x, result),
               [&] { solve(*SolverInUse(solver), 1, b, x, result); });
}

polychrome_status polychrome_solver_solve_columns(polychrome_solver solver, int column_count,
                                                  polychrome_array b, polychrome_array x,
                                                  polychrome_result* results) {
  return guard(POLYCHROME_CALL(solver, column_count, b, x, results), [&] {
    const SolverInUse self(solver);
    agree(self->context->comm(), column_count, POLYCHROME_SIZE_MISMATCH, "column_count");
    solve(*self, column_count, b, x, results);
  });
}

polychrome_status polychrome_solver_update_values(polychrome_solver solver,
                                                  polychrome_array values) {
  return guard(POLYCHROME_CALL(solver, values),
               [&] { check_and_update(*SolverInUse(solver), values); });
}

polychrome_status polychrome_solver_update_operator_values(polychrome_solver solver,
                                                           polychrome_array values) {
  return guard(POLYCHROME_CALL(solver, values), [&] {
    const SolverInUse self(solver);
    check_update(*self, values);
    self->update_operator_values(values);
  });
}

polychrome_status polychrome_solver_update_preconditioner_values(polychrome_solver solver,
                                                                 polychrome_array values) {
  return guard(POLYCHROME_CALL(solver, values), [&] {
    const SolverInUse self(solver);
    together(self->context->comm(), [&] {
      if (!self->separate_entries) {
        throw Refusal(POLYCHROME_UNSUPPORTED,
                      "The solver has no separate matrix for its preconditioner.");
      }
      check_values(values, self->info.type, *self->separate_entries, "values");
    });
    self->update_preconditioner_values(values);
  });
}

polychrome_status polychrome_solver_set_option(polychrome_solver solver, const char* name,
                                               const char* value) {
  return guard(POLYCHROME_CALL(solver, name, value),
               [&] { change_option(*SolverInUse(solver), name, value); });
}

polychrome_status polychrome_solver_set_option_number(polychrome_solver solver, const char* name,
                                                      double value) {
  return guard(POLYCHROME_CALL(solver, name, value), [&] {
    change_option(*SolverInUse(solver), name, polychrome::io::text_of(value).c_str());
  });
}

polychrome_status polychrome_solver_precondition(polychrome_solver solver, polychrome_array r,
                                                 polychrome_array z) {
  return guard(POLYCHROME_CALL(solver, r, z), [&] {
    const SolverInUse self(solver);
    together(self->context->comm(), [&] {
      check_values(r, self->info.type, self->info.rows, "r");
      check_values(z, self->info.type, self->info.rows, "z");
      self->reserve(r, z);
    });
    self->precondition(r, z);
  });
}

polychrome_status polychrome_solver_write_system(polychrome_solver solver, polychrome_array b,
                                                 const char* matrix_path, const char* rhs_path) {
  return guard(POLYCHROME_CALL(solver, b, matrix_path, rhs_path), [&] {
    const SolverInUse self(solver);
    together(self->context->comm(), [&] {
      if (!self->has_entries) {
        throw Refusal(POLYCHROME_UNSUPPORTED, "An operator callback has no entries to write.");
      }
      check_values(b, self->info.type, self->info.rows, "b");
      check_given(matrix_path, "matrix_path");
      check_given(rhs_path, "rhs_path");
    });
    self->write_system(b, matrix_path, rhs_path);
  });
}

polychrome_status polychrome_solver_set_null_space(polychrome_solver solver, int vector_count,
                                                   polychrome_array vectors,
                                                   const polychrome_array* left_vectors) {
  return guard(POLYCHROME_CALL(solver, vector_count, vectors, left_vectors), [&] {
    const SolverInUse self(solver);
    const bool has_left = left_vectors != nullptr;
    together(self->context->comm(), [&] {
      check_count(vector_count, "vector_count");
      const std::int64_t length = vector_count * self->info.rows;
      check_values(vectors, self->info.type, length, "vectors");
      if (has_left) check_values(*left_vectors, self->info.type, length, "left_vectors");
    });
    self->set_null_space({vector_count, vectors},
                         has_left ? Modes{vector_count, *left_vectors} : Modes{});
  });
}

polychrome_status polychrome_solver_get_method(polychrome_solver solver, const char** method,
                                               const char** preconditioner) {
  return guard(POLYCHROME_CALL(solver, method, preconditioner), [&] {
    const SolverInUse self(solver);
    check_given(method, "method");
    check_given(preconditioner, "preconditioner");
    self->names = self->method_names();
    *method = self->names.first.c_str();
    *preconditioner = self->names.second.c_str();
  });
}

polychrome_status polychrome_solver_get_method_tree(polychrome_solver solver, const char** tree) {
  return guard(POLYCHROME_CALL(solver, tree), [&] {
    const SolverInUse self(solver);
    check_given(tree, "tree");
    self->tree = self->method_tree();
    *tree = self->tree.c_str();
  });
}

polychrome_status polychrome_solver_on_progress(polychrome_solver solver,
                                                polychrome_progress_callback callback,
                                                void* user_data) {
  return guard(POLYCHROME_CALL(solver, callback, user_data), [&] {
    const SolverInUse self(solver);
    if (callback == nullptr) return self->on_progress({});
    self->on_progress([callback, user_data](int iteration, double residual) {
      callback(user_data, iteration, residual);
    });
  });
}

polychrome_status polychrome_solver_on_fallback(polychrome_solver solver,
                                                polychrome_fallback_callback callback,
                                                void* user_data) {
  return guard(POLYCHROME_CALL(solver, callback, user_data), [&] {
    const SolverInUse self(solver);
    if (callback == nullptr) return self->on_fallback({});
    self->on_fallback([callback, user_data](const polychrome::Attempt& attempt) {
      const polychrome_attempt plain = attempt_for_c(attempt);
      callback(user_data, &plain);
    });
  });
}
