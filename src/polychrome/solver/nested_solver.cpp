#include <algorithm>

#include <polychrome/solver/nested_solver.hpp>
#include <polychrome/solver/null_space.hpp>

namespace polychrome {
namespace {

/// Whether the method, with all inside it, only queues kernels.
bool only_queues(const Options& options) {
  const PreconditionerInfo& info = info_of(options.preconditioner);
  return options.solver == Method::automatic && !info.has(Trait::runs_on_host) &&
         std::ranges::all_of(info.parts, [&](Part part) {
           return !is_named(part, options) || only_queues(options_of(part, options));
         });
}

}  // namespace

template <class Scalar>
NestedSolver<Scalar>::NestedSolver(const Matrix<Scalar>& matrix, const VectorSpace<Scalar>& vectors,
                                   const Options& options)
    : LinearOperator<Scalar>(vectors),
      stopping_{options.tolerance.value_or(0), options.max_iterations, ResidualTest::recurrence},
      absolute_tolerance_(options.absolute_tolerance) {
  set_up(matrix, options, {options.solver, options.preconditioner}, {});
}

template <class Scalar>
NestedSolver<Scalar>::NestedSolver(const Matrix<Scalar>& matrix, const VectorSpace<Scalar>& vectors,
                                   const Options& options, const Stage& stage,
                                   const Hints<Scalar>& hints)
    : LinearOperator<Scalar>(vectors) {
  Stage alone = stage;
  alone.is_definite = stage.needs_definite();
  alone.method = Method::automatic;
  set_up(matrix, options, alone, hints);
}

template <class Scalar>
void NestedSolver<Scalar>::set_up(const Matrix<Scalar>& matrix, const Options& options,
                                  const Stage& stage, const Hints<Scalar>& hints) {
  pattern_ = matrix.pattern();
  const PreconditionerInfo& info = info_of(stage.preconditioner);
  const bool iterates = stage.method != Method::automatic;
  if (!iterates && stage.preconditioner == Preconditioning::none) {
    throw CollectiveError("A part whose preconditioner is none needs a solver.");
  }
  if (iterates || info.storage != Storage::any) {
    stored_ = store_for(stage.preconditioner, matrix, options);
  }
  holds_rows_ = info.has(Trait::runs_on_host);
  find_held_rows(matrix);
  preconditioner_ = make_preconditioner<Scalar>(
      {&matrix, stored_, inner_space(), options, stage, hints, held_rows_});
  if (iterates) {
    method_ = make_krylov_method<Scalar>(stage.method, stored_.product, options);
    method_->check_only_once();
  }
  this->comm().all_or_none([&] {
    if (inner_space().has_layout_of(*this)) return;
    inner_r_ = inner_space().make_vector();
    inner_z_ = inner_space().make_vector();
  });
}

/// The coarse levels of a pure Neumann problem are singular too.
template <class Scalar>
void NestedSolver<Scalar>::find_held_rows(const Matrix<Scalar>& matrix) {
  if (!holds_rows_) return;
  NullSpace<Scalar> null_space(matrix.exec(), matrix.partition());
  null_space.find(matrix, survey_rows(matrix), [] { return false; });
  held_rows_ = null_space.held_rows();
}

template <class Scalar>
void NestedSolver<Scalar>::apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const {
  apply_to_block(r, z, {}, {});
}

template <class Scalar>
void NestedSolver<Scalar>::reserve_columns(int count) const {
  if (!takes_blocks()) return;
  preconditioner_->reserve_columns(count);
  if (inner_r_.is_empty()) return;
  inner_r_.reserve(this->exec(), count);
  inner_z_.reserve(this->exec(), count);
}

template <class Scalar>
void NestedSolver<Scalar>::apply_to_block(const ConstBlock<Scalar>& r, const Block<Scalar>& z,
                                          const ConstBlock<Scalar>& with,
                                          const Block<Wide<Scalar>>& dots) const {
  if (with.count > 0 || (r.count > 1 && !takes_blocks()))
    return LinearOperator<Scalar>::apply_to_block(r, z, with, dots);
  if (inner_r_.is_empty()) return apply_inside(r, z);
  for (int j = 0; j < r.count; ++j) this->copy_to(inner_space(), r[j], inner_r_[j]);
  apply_inside(inner_r_.first(r.count).as_const(), inner_z_.first(r.count));
  for (int j = 0; j < r.count; ++j) inner_space().copy_to(*this, inner_z_[j], z[j]);
}

template <class Scalar>
void NestedSolver<Scalar>::apply_inside(const ConstBlock<Scalar>& r, const Block<Scalar>& z) const {
  if (!method_) return preconditioner_->apply_to_block(r, z, {}, {});
  Stopping stopping = stopping_;
  stopping.tolerance =
      std::max(stopping.tolerance,
               relative_to<Scalar>(absolute_tolerance_, {this->exec(), this->comm()}, r[0]));
  Kokkos::deep_copy(this->exec(), z[0], Scalar{0});
  method_->solve(r[0], z[0], preconditioner_.get(), stopping);
}

template <class Scalar>
void NestedSolver<Scalar>::update_values(const Matrix<Scalar>& matrix) {
  if (stored_.product) stored_.product->update_values(matrix);
  find_held_rows(matrix);
  if (preconditioner_) preconditioner_->update_values(matrix);
}

template <class Scalar>
bool NestedSolver<Scalar>::is_capturable() const {
  return !method_ && preconditioner_->is_capturable();
}

template <class Scalar>
std::vector<LevelSummary> NestedSolver<Scalar>::levels() const {
  return preconditioner_ ? preconditioner_->levels() : std::vector<LevelSummary>();
}

template <class Scalar>
NamedParts<Scalar> named_parts(const Options& options) {
  NamedParts<Scalar> named{.smoothing_steps = options.smoother_degree};
  for (const Part part : {Part::smoother, Part::coarse}) {
    if (!is_named(part, options)) continue;
    const Options inside = options_of(part, options);
    (part == Part::smoother ? named.smoother : named.coarse_solver) = nested_maker<Scalar>(inside);
    named.are_capturable = named.are_capturable && only_queues(inside);
    if (part == Part::smoother) named.is_smoother_linear = inside.solver == Method::automatic;
  }
  return named;
}

#define POLYCHROME_INSTANTIATE(Scalar) \
  template class NestedSolver<Scalar>; \
  template NamedParts<Scalar> named_parts(const Options&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
