// What is known of each method, and of the places where one method stands inside another.
// method_table.cpp has a row for each.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <polychrome/solver/options.hpp>

namespace polychrome {

/// The form in which a preconditioner needs its matrix.
enum class Storage {
  /// None but the CSR arrays.
  any,
  /// Any operator that multiplies by it.
  product,
  sell,
  /// Split into L, D and U.
  triangles
};

enum class Trait {
  runs_on_host,
  /// It treats the smooth modes on coarse levels.
  has_levels,
  /// It eliminates, so the order of the rows decides what fill it drops.
  factorises,
  /// Only GMRES allows a preconditioner that varies, and it gains most from a nearly exact one.
  wants_gmres,
  /// It is made from the caller's function, levels or mesh.
  needs_caller,
  /// An update keeps its transfers between levels, which may no longer suit.
  keeps_transfers,
  needs_saddle_point,
  /// Even for a Hermitian matrix, so CG cannot take it.
  is_unsymmetric
};

/// Where a method can stand inside another.
enum class Part { smoother, coarse, inner, field0, field1 };

struct KrylovInfo {
  Method id;
  const char* name;
  /// The names of the options that it reads.
  std::vector<const char*> options = {};
};

struct PreconditionerInfo {
  Preconditioning id;
  const char* name;
  Storage storage;
  std::vector<Trait> traits = {};
  std::vector<const char*> options = {};
  std::vector<Part> parts = {};

  bool has(Trait trait) const { return std::ranges::count(traits, trait) > 0; }
};

struct PartInfo {
  Part id;
  /// What its options begin with.
  const char* name;
  /// What `auto` stands for in it. With no Krylov method, the preconditioner is applied once.
  Method solver;
  Preconditioning preconditioner;
  double tolerance;
  int max_iterations;
};

/// Each is in the order of its enumerators, without `automatic`.
const std::vector<KrylovInfo>& krylov_methods();
const std::vector<PreconditionerInfo>& preconditioners();
const std::vector<PartInfo>& parts();

const KrylovInfo& info_of(Method method);
const PreconditionerInfo& info_of(Preconditioning preconditioner);
const PartInfo& info_of(Part part);

/// Whether `options` put a method of their own in that place.
bool is_named(Part part, const Options& options);
/// The part's own options: those under its name, over its defaults.
Options options_of(Part part, const Options& options);

/// Whether the preconditioner, or any method inside it, wants GMRES.
bool wants_gmres(Preconditioning preconditioner, const Options& options);

/// A line for the Krylov method, and an indented one for each method inside, with their options.
std::string method_tree(Method method, Preconditioning preconditioner, const Options& options);

}  // namespace polychrome
