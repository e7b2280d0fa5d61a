// The whole of A x = b, in the first rank's host memory.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <tuple>
#include <vector>

#include <polychrome/io/host_matrix.hpp>

#include "command_line.hpp"

namespace polychrome::cli {

template <class Value>
struct Numbers {
  std::vector<Value> matrix;
  /// Column after column, as x is.
  std::vector<Value> b;
  /// The guess, and later the answer.
  std::vector<Value> x;
  /// Node by node, or none.
  std::vector<decltype(std::real(Value{}))> coordinates = {};
};

template <class Value>
using Rounded = std::conditional_t<std::is_same_v<Value, io::Complex>, std::complex<float>, float>;

/// The x from which the default b was made.
enum class KnownX { none, ones, sines };

inline double known_sine(Offset row) {
  return std::sin(row + 1);
}

/// What the files tell of the system's structure.
enum class Hint { none, rigid_body, edge_elements, fields };

struct System {
  std::vector<Offset> offsets{0};
  std::vector<Index> columns;
  /// Whether any of the files is.
  bool is_complex = false;
  Hint hint = Hint::none;
  io::HostCsr<double> gradient;
  std::vector<int> fields;
  /// Those of the coordinates, or 0 if there are none.
  int dimensions = 0;
  int rhs_count = 1;
  /// Where b comes from: a file, or a formula.
  std::string rhs_source;
  KnownX known_x = KnownX::none;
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

/// Row `row` of A times the vector whose elements `element` gives. It adds up in long double, since
/// an ill-conditioned A magnifies any error in the default b.
template <class Value, class Element>
Value row_product(const System& system, const std::vector<Value>& values, Offset row,
                  const Element& element) {
  using Long =
      std::conditional_t<std::is_same_v<Value, double>, long double, std::complex<long double>>;
  Long sum = 0;
  for (Offset entry = system.offsets[row]; entry < system.offsets[row + 1]; ++entry)
    sum += Long(values[entry]) * Long(element(system.columns[entry]));
  return static_cast<Value>(sum);
}

template <class Value>
double largest_in_row(const System& system, const std::vector<Value>& values, Offset row) {
  double largest = 0;
  for (Offset entry = system.offsets[row]; entry < system.offsets[row + 1]; ++entry)
    largest = std::max(largest, std::abs(values[entry]));
  return largest;
}

/// Throws unless the files make a square system whose values fit the precision.
System read_system(const SolveRequest& request);

struct RowShare {
  Index rows = 0;
  Offset first_entry = 0;
  Offset entries = 0;
};

/// A run of rows for each rank, all with about as many entries. No node is split.
std::vector<RowShare> share_rows(const System& system, int ranks);

/// Moves x out of the system.
io::HostVector take_answer(System& system);

}  // namespace polychrome::cli
