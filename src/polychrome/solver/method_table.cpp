// The one table of methods: their names, traits and factories.
#include <tuple>

#include <polychrome/krylov/bicgstab.hpp>
#include <polychrome/krylov/cg.hpp>
#include <polychrome/krylov/gmres.hpp>
#include <polychrome/krylov/minres.hpp>
#include <polychrome/precond/amg/amg.hpp>
#include <polychrome/precond/auxiliary/ams.hpp>
#include <polychrome/precond/factor/incomplete_factors.hpp>
#include <polychrome/precond/multigrid/multigrid.hpp>
#include <polychrome/precond/order_choice.hpp>
#include <polychrome/precond/relaxation/chebyshev.hpp>
#include <polychrome/solver/block_methods.hpp>
#include <polychrome/solver/host_factors.hpp>
#include <polychrome/solver/nested_solver.hpp>

namespace polychrome {
namespace {

template <class Scalar>
struct KrylovRecipe {
  const SharedOperator<Scalar>& matrix;
  const Options& options;
};

template <class Scalar>
using KrylovPointer = std::unique_ptr<KrylovMethod<Scalar>>;

/// A generic lambda, compiled for each scalar type.
template <template <class> class From, template <class> class Made>
class Factory {
 public:
  template <class Lambda>
  Factory(Lambda /*lambda*/) {
#define POLYCHROME_COMPILE(Scalar) std::get<Maker<Scalar>>(makers_) = call<Lambda, Scalar>;
    POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_COMPILE)
#undef POLYCHROME_COMPILE
  }

  template <class Scalar>
  Made<Scalar> make(const From<Scalar>& recipe) const {
    return std::get<Maker<Scalar>>(makers_)(recipe);
  }

 private:
  template <class Scalar>
  using Maker = Made<Scalar> (*)(const From<Scalar>&);

  template <class Lambda, class Scalar>
  static Made<Scalar> call(const From<Scalar>& recipe) {
    return Lambda{}(recipe);
  }

  std::tuple<Maker<float>, Maker<double>, Maker<Kokkos::complex<float>>,
             Maker<Kokkos::complex<double>>>
      makers_;
};

/// The recipe only tells the scalar type.
template <template <class> class Class, template <class> class From, class Scalar,
          class... Arguments>
auto make(const From<Scalar>& /*recipe*/, const Arguments&... arguments) {
  return std::make_unique<Class<Scalar>>(arguments...);
}

template <class Info, class Maker>
struct Row {
  Info info;
  Maker factory;
};
using KrylovRow = Row<KrylovInfo, Factory<KrylovRecipe, KrylovPointer>>;
using PreconditionerRow = Row<PreconditionerInfo, Factory<Recipe, SharedOperator>>;

const std::vector<KrylovRow>& krylov_table() {
  static const std::vector<KrylovRow> table{
      {{Method::cg, "cg"}, [](const auto& r) { return make<ConjugateGradient>(r, r.matrix); }},
      {{Method::gmres, "gmres", {"restart"}},
       [](const auto& r) { return make<Gmres>(r, r.matrix, r.options.restart); }},
      {{Method::bicgstab, "bicgstab"}, [](const auto& r) { return make<BiCgStab>(r, r.matrix); }},
      {{Method::minres, "minres"}, [](const auto& r) { return make<Minres>(r, r.matrix); }}};
  return table;
}

/// With the options that all sweeps read.
std::vector<const char*> sweeping(std::vector<const char*> options = {}) {
  options.insert(options.end(),
                 {"ordering", "preconditioner_precision", "column_storage", "compressible_memory"});
  return options;
}

const std::vector<PreconditionerRow>& preconditioner_table() {
  using Id = Preconditioning;
  const auto host_factors = [](const auto& r) {
    return make<HostFactors>(r, *r.matrix, r.space, r.options, r.stage, r.held_rows);
  };
  const auto coupled_cells = [](const auto& r) { return make_coupled_cells(r); };
  static const std::vector<PreconditionerRow> table{
      {{Id::none, "none", Storage::any}, [](const auto& /*r*/) { return nullptr; }},
      {{Id::jacobi, "jacobi", Storage::any},
       [](const auto& r) { return make<Jacobi>(r, *r.matrix, r.space); }},
      {{Id::chebyshev, "chebyshev", Storage::product, {}, {"chebyshev_degree"}},
       [](const auto& r) {
         return make<Chebyshev>(r, *r.matrix, r.stored.product, r.options.chebyshev_degree);
       }},
      {{Id::symgs, "symgs", Storage::triangles, {}, sweeping()},
       [](const auto& r) { return make<SymmetricGaussSeidel>(r, *r.stored.triangles); }},
      {{Id::ssor, "ssor", Storage::triangles, {}, sweeping({"relaxation"})},
       [](const auto& r) {
         return make<SymmetricGaussSeidel>(r, *r.stored.triangles, r.options.relaxation);
       }},
      {{Id::ilu0, "ilu0", Storage::triangles, {Trait::factorises}, sweeping()},
       [](const auto& r) {
         return make<IncompleteFactors>(r, *r.matrix, *r.stored.triangles, Factorisation::lu);
       }},
      {{Id::ic0, "ic0", Storage::triangles, {Trait::factorises}, sweeping()},
       [](const auto& r) {
         return make<IncompleteFactors>(r, *r.matrix, *r.stored.triangles, Factorisation::cholesky);
       }},
      {{Id::ilut,
        "ilut",
        Storage::any,
        {Trait::factorises, Trait::runs_on_host, Trait::wants_gmres},
        {"drop_tolerance", "fill", "max_factor_entries"}},
       host_factors},
      {{Id::direct,
        "direct",
        Storage::any,
        {Trait::factorises, Trait::runs_on_host, Trait::wants_gmres},
        {"max_factor_entries"}},
       host_factors},
      {{Id::amg,
        "amg",
        Storage::sell,
        {Trait::has_levels, Trait::keeps_transfers},
        {"strength_threshold", "block_size", "smoother_degree", "coarse_rows",
         "preconditioner_precision"},
        {Part::smoother, Part::coarse}},
       [](const auto& r) { return make_amg(r); }},
      {{Id::multigrid,
        "multigrid",
        Storage::triangles,
        {Trait::has_levels, Trait::needs_caller},
        sweeping({"carry_sums"}),
        {Part::smoother, Part::coarse}},
       []<class Scalar>(const Recipe<Scalar>& r) {
         return make<Multigrid>(r, *r.matrix, *r.stored.triangles, *r.hints.levels,
                                r.options.ordering, named_parts<Scalar>(r.options));
       }},
      {{Id::user, "user", Storage::any, {Trait::wants_gmres, Trait::needs_caller}},
       [](const auto& r) {
         return make<CallbackOperator>(r, r.space, std::cref(r.hints.preconditioner));
       }},
      {{Id::krylov, "krylov", Storage::any, {Trait::wants_gmres}, {}, {Part::inner}},
       [](const auto& r) {
         return make<NestedSolver>(r, *r.matrix, r.space, options_of(Part::inner, r.options));
       }},
      {{Id::classical,
        "classical",
        Storage::sell,
        {Trait::has_levels, Trait::keeps_transfers},
        {"strength_threshold", "smoother_degree", "coarse_rows", "preconditioner_precision"},
        {Part::smoother, Part::coarse}},
       []<class Scalar>(const Recipe<Scalar>& r) {
         return make<Amg>(r, *r.matrix, r.stored.sell, amg_settings(r.options, true),
                          NearNullspace<Scalar>(), named_parts<Scalar>(r.options));
       }},
      {{Id::schur,
        "schur",
        Storage::any,
        {Trait::has_levels, Trait::keeps_transfers, Trait::needs_saddle_point},
        {"schur_form"},
        {Part::field0, Part::field1}},
       [](const auto& r) { return make_schur(r); }},
      {{Id::block_jacobi, "block_jacobi", Storage::any, {}, {"block_size"}}, coupled_cells},
      {{Id::block_ilu0,
        "block_ilu0",
        Storage::any,
        {Trait::factorises, Trait::is_unsymmetric},
        sweeping({"block_size"})},
       coupled_cells},
      {{Id::cpr,
        "cpr",
        Storage::any,
        {Trait::has_levels, Trait::keeps_transfers, Trait::is_unsymmetric},
        sweeping({"block_size"}),
        {Part::field0, Part::smoother}},
       coupled_cells},
      {{Id::ams,
        "ams",
        Storage::sell,
        {Trait::has_levels, Trait::keeps_transfers, Trait::needs_caller},
        {"smoother_degree"},
        {Part::field0}},
       []<class Scalar>(const Recipe<Scalar>& r) {
         return make<Ams>(r, *r.matrix, r.stored.sell, *r.hints.edges, r.options.smoother_degree,
                          field_maker<Scalar>(Part::field0, r.options));
       }}};
  return table;
}

template <class Info, class Maker>
std::vector<Info> infos_in(const std::vector<Row<Info, Maker>>& table) {
  std::vector<Info> infos;
  for (const auto& row : table) {
    infos.push_back(row.info);
    if (static_cast<std::size_t>(row.info.id) == infos.size()) continue;
    throw Error(message("The row of ", row.info.name, " is not where its enumerator is."));
  }
  return infos;
}

}  // namespace

const std::vector<PartInfo>& parts() {
  static const std::vector<PartInfo> table{
      {Part::smoother, "smoother", Method::automatic, Preconditioning::jacobi, 0, 2},
      {Part::coarse, "coarse", Method::automatic, Preconditioning::direct, 1e-3, 100},
      {Part::inner, "inner", Method::gmres, Preconditioning::jacobi, 0.1, 30},
      {Part::field0, "field0", Method::automatic, Preconditioning::amg, 1e-2, 30},
      {Part::field1, "field1", Method::automatic, Preconditioning::amg, 1e-2, 30}};
  return table;
}

const std::vector<KrylovInfo>& krylov_methods() {
  static const std::vector<KrylovInfo> infos = infos_in(krylov_table());
  return infos;
}

const std::vector<PreconditionerInfo>& preconditioners() {
  static const std::vector<PreconditionerInfo> infos = infos_in(preconditioner_table());
  return infos;
}

template <class Scalar>
StoredMatrix<Scalar> store_for(Preconditioning preconditioner, const Matrix<Scalar>& matrix,
                               const Options& options) {
  const PreconditionerInfo& info = info_of(preconditioner);
  if (info.storage != Storage::triangles) {
    const auto sell = make_product_operator(matrix);
    return {sell, sell, nullptr};
  }
  const RowOrder order = info.has(Trait::has_levels)
                             ? options.ordering
                             : choose_order(matrix, options.ordering, info.has(Trait::factorises));
  const auto triangles = std::make_shared<OrderedMatrix<Scalar>>(
      matrix, order,
      SweepSettings{options.column_storage, options.preconditioner_precision, options.carry_sums,
                    options.compressible_memory});
  return {triangles, nullptr, triangles};
}

template <class Scalar>
SharedOperator<Scalar> make_preconditioner(const Recipe<Scalar>& recipe) {
  const auto row = static_cast<std::size_t>(recipe.stage.preconditioner) - 1;
  return preconditioner_table().at(row).factory.make(recipe);
}

template <class Scalar>
std::unique_ptr<KrylovMethod<Scalar>> make_krylov_method(Method method,
                                                         const SharedOperator<Scalar>& matrix,
                                                         const Options& options) {
  const auto row = static_cast<std::size_t>(method) - 1;
  return krylov_table().at(row).factory.make(KrylovRecipe<Scalar>{matrix, options});
}

#define POLYCHROME_INSTANTIATE(Scalar)                                                             \
  template StoredMatrix<Scalar> store_for(Preconditioning, const Matrix<Scalar>&, const Options&); \
  template SharedOperator<Scalar> make_preconditioner(const Recipe<Scalar>&);                      \
  template std::unique_ptr<KrylovMethod<Scalar>> make_krylov_method(                               \
      Method, const SharedOperator<Scalar>&, const Options&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
