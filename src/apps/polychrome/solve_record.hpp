// All that is told of a solve: on the terminal, in JSON and in HTML.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <polychrome/core/index.hpp>
#include <polychrome/krylov/result.hpp>
#include <polychrome/solver/options.hpp>

namespace polychrome::cli {

/// The first rank's seconds outside the solver.
struct ProgramTimes {
  /// Starting MPI and the device, as far as the reading does not hide it.
  double start = 0;
  double read = 0;
  /// Bringing A, b and the guess to the ranks and their devices.
  double distribute = 0;
  double write = 0;
  double total = 0;
};

struct SolveRecord {
  std::string matrix_file;
  std::string rhs_source;
  Index rows = 0;
  Offset entries = 0;
  bool is_complex = false;
  bool single_precision = false;
  int ranks = 1;
  std::string device;
  Options options;
  double tolerance = 0;
  /// One for each right-hand side.
  std::vector<Result> columns;
  /// That of the worst column, with the times of all.
  Result result;
  /// Of x, where b was made from a known one.
  std::optional<double> true_error;
  ProgramTimes seconds;

  void take_results(std::vector<Result> results);
  const char* field() const { return is_complex ? "complex" : "real"; }
  const char* precision() const { return single_precision ? "single" : "double"; }
};

struct Phase {
  const char* key;
  const char* label;
  double seconds;
};

/// Parts of the total time, in their order, that do not overlap.
std::vector<Phase> phases_of(const SolveRecord& record);

/// Such as "1 rank" and "12,000 rows".
std::string counted(Offset count, const char* one, const char* many);
std::string size_text(Index rows, Offset entries);
/// Such as "1.25 ms" and "3.40 s".
std::string duration_text(double seconds);
/// Such as "3.2e-09", or "unknown".
std::string estimate_text(double error_estimate);
/// Such as "cg with ic0".
std::string method_text(const std::string& solver, const std::string& preconditioner);
/// Such as "converged after 9 iterations of cg with amg, at a residual of 3.20e-09".
std::string column_text(const Result& result);

}  // namespace polychrome::cli
