// The whole of A x = b, in the first rank's host memory.
#pragma once

#include <string>
#include <tuple>
#include <vector>

#include <polychrome/io/host_matrix.hpp>

#include "command_line.hpp"

namespace polychrome::cli {

template <class Value>
struct Numbers {
  std::vector<Value> matrix;
  std::vector<Value> b;
  /// The guess, and later the answer.
  std::vector<Value> x;
  /// One for each row, or none.
  std::vector<decltype(std::real(Value{}))> coordinates = {};
};

struct System {
  std::vector<Offset> offsets{0};
  std::vector<Index> columns;
  /// Whether any of the files is.
  bool is_complex = false;
  /// Those of the coordinates, or 0 if there are none.
  int dimensions = 0;
  /// Where b comes from: a file, or a formula.
  std::string rhs_source;
  /// One of the first two holds the files' values. A solve in single precision adds their rounded
  /// copy. The rest are empty.
  std::tuple<Numbers<double>, Numbers<io::Complex>, Numbers<float>, Numbers<std::complex<float>>>
      by_type;

  Index rows() const { return static_cast<Index>(offsets.size() - 1); }

  template <class Value>
  Numbers<Value>& numbers() {
    return std::get<Numbers<Value>>(by_type);
  }
};

/// Throws unless the files make a square system whose values fit the precision.
System read_system(const SolveRequest& request);

struct RowShare {
  Index rows = 0;
  Offset first_entry = 0;
  Offset entries = 0;
};

/// A run of rows for each rank, all with about as many entries. No node is split.
std::vector<RowShare> share_rows(const System& system, int ranks);

/// Takes over the answer of a solve in single precision, and returns its relative residual in the
/// system as it was before rounding.
double adopt_single_answer(System& system);

/// Moves x out of the system.
io::HostVector take_answer(System& system);

}  // namespace polychrome::cli
