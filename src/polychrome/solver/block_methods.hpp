// Makes the preconditioners for several fields from options, with the methods inside them. All is
// collective.
#pragma once

#include <polychrome/precond/amg/amg.hpp>
#include <polychrome/precond/amg/suitability.hpp>
#include <polychrome/precond/block/coupled_cells.hpp>
#include <polychrome/precond/block/node_by_node.hpp>
#include <polychrome/precond/block/schur.hpp>
#include <polychrome/solver/nested_solver.hpp>

namespace polychrome {

/// What the options name for a field, or else the multigrid that suits its matrix.
template <class Scalar>
InverseMaker<Scalar> field_maker(Part part, const Options& options) {
  return [inside = options_of(part, options), is_free = !is_named(part, options)](
             const Matrix<Scalar>& matrix, const VectorSpace<Scalar>& space) {
    Options chosen = inside;
    constexpr double strong_convection = 0.2;
    if (is_free && matrix.partition().global_rows() > 0 &&
        amg::typical_asymmetry(*matrix.pattern(), RowSample(matrix)) > strong_convection) {
      chosen.preconditioner = Preconditioning::classical;
    }
    return nested_maker<Scalar>(chosen)(matrix, space);
  };
}

template <class Scalar>
SharedOperator<Scalar> make_schur(const Recipe<Scalar>& recipe) {
  const Options options = recipe.stage.applied_to(recipe.options);
  return std::make_shared<Schur<Scalar>>(
      *recipe.matrix, recipe.space, recipe.hints.saddle_point.value_or(SaddlePoint<Scalar>()),
      options.schur_form != SchurForm::diagonal, field_maker<Scalar>(Part::field0, options),
      field_maker<Scalar>(Part::field1, options));
}

template <class Scalar>
SharedOperator<Scalar> make_coupled_cells(const Recipe<Scalar>& recipe) {
  const Options& options = recipe.options;
  const Preconditioning method = recipe.stage.preconditioner;
  const bool is_cpr = method == Preconditioning::cpr;
  Options of_whole = options;
  of_whole.solver = Method::automatic;
  of_whole.preconditioner = Preconditioning::ilu0;
  if (is_cpr && is_named(Part::smoother, options)) of_whole = options_of(Part::smoother, options);
  const Nodes cells = find_nodes(*recipe.matrix->pattern(), options.block_size);
  return make_node_by_node<Scalar>(
      *recipe.matrix, recipe.space, cells, [&](const auto& matrix, const auto& space) {
        return std::make_shared<CoupledCells<Scalar>>(
            matrix, space, cells.size,
            method != Preconditioning::block_jacobi ? nested_maker<Scalar>(of_whole) : nullptr,
            is_cpr ? field_maker<Scalar>(Part::field0, options) : nullptr);
      });
}

inline AmgSettings amg_settings(const Options& options, bool is_classical = false) {
  return {options.strength_threshold,       options.block_size,  options.smoother_degree,
          options.preconditioner_precision, options.coarse_rows, is_classical};
}

/// Displacements that are numbered axis by axis are renumbered first.
template <class Scalar>
SharedOperator<Scalar> make_amg(const Recipe<Scalar>& recipe) {
  const Matrix<Scalar>& matrix = *recipe.matrix;
  const Options& options = recipe.options;
  AmgSettings settings = amg_settings(options);
  if (!recipe.hints.nullspace) {
    const Nodes nodes = find_displacements(matrix, options.block_size);
    if (nodes.is_by_field) {
      const Hints<Scalar> hints{.nullspace = NearNullspace<Scalar>{{}, nodes.size}};
      return make_node_by_node<Scalar>(matrix, recipe.space, nodes,
                                       [&](const auto& renumbered, const auto& space) {
                                         return std::make_shared<NestedSolver<Scalar>>(
                                             renumbered, space, options, recipe.stage, hints);
                                       });
    }
    settings.block_size = nodes.size;
  }
  return std::make_shared<Amg<Scalar>>(matrix, recipe.stored.sell, settings,
                                       recipe.hints.nullspace.value_or(NearNullspace<Scalar>()),
                                       named_parts<Scalar>(options));
}

}  // namespace polychrome
