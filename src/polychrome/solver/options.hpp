// The choices that steer a Solver. Their names are the same in C++, C, JSON and on the command
// line.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <polychrome/core/precision.hpp>
#include <polychrome/graph/row_order.hpp>
#include <polychrome/sparse/sweep_settings.hpp>

namespace polychrome {

enum class Method { automatic, cg, gmres, bicgstab, minres };

enum class Preconditioning {
  automatic,
  none,
  jacobi,
  chebyshev,
  symgs,
  ssor,
  ilu0,
  ic0,
  /// Scaling, a row matching, and an incomplete LU with fill.
  ilut,
  /// A complete sparse LU.
  direct,
  /// Algebraic multigrid, by smoothed aggregation.
  amg,
  /// Needs the caller's transfer operators.
  multigrid,
  /// Needs the caller's own preconditioner.
  user,
  /// An inner solve, which the options under `inner.` describe.
  krylov,
  /// Algebraic multigrid from coarse points, for strong convection.
  classical,
  /// For saddle points.
  schur,
  /// These three are for several unknowns in each cell. The last is constrained pressure residual.
  block_jacobi,
  block_ilu0,
  cpr,
  /// For edge elements. Needs the caller's gradient and coordinates.
  ams
};

/// Automatic is diagonal under minres, and otherwise triangular.
enum class SchurForm { automatic, triangular, diagonal };

/// What new values of the matrix change.
enum class Update {
  all,
  /// The preconditioner keeps the old values, which spares its set-up.
  keep_preconditioner
};

struct Options {
  Method solver = Method::automatic;
  Preconditioning preconditioner = Preconditioning::automatic;
  /// Relative to the 2-norm of b. Unset, it is 1e-8 in double precision and 1e-5 in single, and the
  /// estimated error of x has its say too.
  std::optional<double> tolerance = std::nullopt;
  /// For one solve, all the methods that it tries counted together.
  int max_iterations = 10000;
  /// The order in which symgs, ssor, ilu0, ic0 and multigrid sweep the rows.
  RowOrder ordering = RowOrder::automatic;
  int restart = 30;
  /// SSOR's omega.
  double relaxation = 1.2;
  int chebyshev_degree = 3;
  /// ilut drops entries below this share of their pivot.
  double drop_tolerance = 1e-4;
  /// ilut's factors have at most this many times the entries of the matrix.
  double fill = 10;
  /// The most entries that the factors of ilut or direct may have on one rank.
  int max_factor_entries = 100'000'000;
  /// amg aggregates along the entries that reach this share of their row's largest.
  double strength_threshold = 0.2;
  /// The unknowns of a node or cell, for amg, cpr and the block methods. With 0, the pattern tells.
  int block_size = 0;
  /// The Chebyshev steps of amg before each coarse correction, and after it. Coarse levels take
  /// one more. Also the steps of a named smoother.
  int smoother_degree = 2;
  /// Automatic is single for amg, and full for symgs, ssor, ilu0, ic0 and multigrid.
  Precision preconditioner_precision = Precision::automatic;
  /// These three apply to symgs, ssor, ilu0, ic0 and multigrid, as SweepSettings describes.
  ColumnStorage column_storage = ColumnStorage::automatic;
  bool carry_sums = true;
  bool compressible_memory = false;
  /// A solve also ends once the 2-norm of the true residual is at most this.
  double absolute_tolerance = 0;
  /// amg coarsens until a level has at most this many rows.
  int coarse_rows = 128;
  SchurForm schur_form = SchurForm::automatic;
  /// The options of the methods inside, by dotted names: {{"smoother.preconditioner", "ilu0"}}.
  std::map<std::string, std::string> nested = {};
};

/// What an unset tolerance stands for.
constexpr double default_tolerance(bool is_single_precision) {
  return is_single_precision ? 1e-5 : 1e-8;
}

/// The estimated relative errors that go with it.
struct ErrorBounds {
  /// Above this a solve goes on. It is below the next, since an estimate can fall short.
  double goal;
  /// Above this, x does not count as accurate.
  double accurate;
};

constexpr ErrorBounds error_bounds(bool is_single_precision) {
  return is_single_precision ? ErrorBounds{1e-3, 1e-2} : ErrorBounds{3e-6, 1e-4};
}

/// One option, for help texts and front ends.
struct OptionInfo {
  std::string name;
  /// Such as "auto, cg, gmres or bicgstab", or "1 to 1000".
  std::string allowed;
  std::string help;
};

const std::vector<OptionInfo>& option_table();

/// Throws for an unknown name, with the valid ones, or for a bad value, with the allowed ones.
void set_option(Options& options, std::string_view name, std::string_view value);
/// The text that set_option() would take. "auto" stands for automatic, and for unset.
std::string get_option(const Options& options, std::string_view name);
/// Every option of the table, and then the nested ones that are set, each with that text.
std::vector<std::pair<std::string, std::string>> list_options(const Options& options);
/// Takes `name=value` pairs between spaces, commas or semicolons, or a JSON object. If it throws,
/// nothing has changed.
void set_options(Options& options, std::string_view text);
/// The same, from a JSON file.
void read_options(Options& options, const std::filesystem::path& path);
/// Throws if a value is outside its range.
void check_options(const Options& options);

/// As options spell them.
std::string name_of(Method method);
std::string name_of(Preconditioning preconditioning);

}  // namespace polychrome
