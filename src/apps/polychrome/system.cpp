#include "system.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <new>

#include <polychrome/core/error.hpp>
#include <polychrome/io/large_vector.hpp>
#include <polychrome/io/matrix_file.hpp>

namespace polychrome::cli {
namespace {

using io::Complex;

constexpr io::Sharing all_cores;

template <class Value>
std::vector<Value> as(io::HostVector vector) {
  if (auto* const same = std::get_if<std::vector<Value>>(&vector)) return std::move(*same);
  const auto& real = std::get<std::vector<double>>(vector);
  return io::vector_of<Value>(all_cores, real.size(), [&](Offset i) { return real[i]; });
}

template <class Value, class Element>
std::vector<Value> product(const System& system, const std::vector<Value>& values,
                           const Element& element) {
  return io::vector_of<Value>(all_cores, system.rows(), [&](Offset row) {
    const Value sum = row_product(system, values, row, element);
    if (!io::is_finite(sum))
      throw Error(message("The default b overflows in row ", row + 1, ". Give one with --rhs."));
    return sum;
  });
}

template <class Value>
bool are_only_rounding(const std::vector<Value>& row_sums, const System& system,
                       const std::vector<Value>& values) {
  constexpr double rounding = 1e-12;
  std::atomic are_small = true;
  io::for_each_run_of_rows(all_cores, system.offsets, [&](Index first_row, Index end_row) {
    for (Index row = first_row; row < end_row && are_small; ++row) {
      if (std::abs(row_sums[row]) > rounding * largest_in_row(system, values, row))
        are_small = false;
    }
  });
  return are_small;
}

template <class Value>
void set_default_rhs(System& system) {
  Numbers<Value>& numbers = system.numbers<Value>();
  system.rhs_source = "A*1";
  system.known_x = KnownX::ones;
  numbers.b = product(system, numbers.matrix, [](Index) { return 1.0; });
  if (system.columns.empty() || !are_only_rounding(numbers.b, system, numbers.matrix)) return;
  // As for a graph's Laplacian. Solving for zero, or for rounding errors, would tell nothing.
  system.rhs_source = "A*v with v(i) = sin(i), since A*1 is zero";
  system.known_x = KnownX::sines;
  const auto v = io::vector_of<double>(all_cores, system.rows(), known_sine);
  numbers.b = product(system, numbers.matrix, [&](Index column) { return v[column]; });
}

template <class Value>
std::vector<Rounded<Value>> rounded(const std::vector<Value>& values, const char* name) {
  return io::vector_of<Rounded<Value>>(all_cores, values.size(), [&](Offset i) {
    const Value& value = values[i];
    if (std::max(std::abs(std::real(value)), std::abs(std::imag(value))) >
        std::numeric_limits<float>::max()) {
      throw Error(message(name, " holds ", value, ", which is too large for single precision."));
    }
    return static_cast<Rounded<Value>>(value);
  });
}

/// Gives `system` its gradient.
io::Coordinates read_edge_mesh(const SolveRequest& request, System& system) {
  const std::string& file = request.gradient.value();
  io::HostMatrix matrix = io::read_matrix(file);
  auto* const gradient = std::get_if<io::HostCsr<double>>(&matrix);
  if (gradient == nullptr) throw Error(message(file, ": the gradient must be real."));
  io::Coordinates nodes = io::read_coordinates(request.coordinates.value());
  const Offset count = std::ssize(nodes.values) / nodes.dimensions;
  if (gradient->rows != system.rows() || gradient->column_count != count) {
    throw Error(message(file, ": expected ", system.rows(), " edges by ", count,
                        " nodes, but its size is ", gradient->rows, " by ", gradient->column_count,
                        "."));
  }
  system.gradient = std::move(*gradient);
  return nodes;
}

std::vector<int> read_fields(const std::string& file, Index rows) {
  const auto values = as<Complex>(io::read_vector(file, rows));
  return io::vector_of<int>(all_cores, rows, [&](Offset row) {
    if (values[row] != 0.0 && values[row] != 1.0)
      throw Error(message(file, ": the field of row ", row + 1, " is not 0 or 1."));
    return values[row] == 0.0 ? 0 : 1;
  });
}

template <class Value>
void set_numbers(System& system, const SolveRequest& request, io::HostVector matrix,
                 io::HostVector b, io::HostVector guess) {
  Numbers<Value>& numbers = system.numbers<Value>();
  numbers = {as<Value>(std::move(matrix)), as<Value>(std::move(b)), as<Value>(std::move(guess))};
  if (!request.guess)
    numbers.x = io::zero_vector<Value>(all_cores, Offset{system.rows()} * system.rhs_count);
  if (request.rhs) {
    system.rhs_source = *request.rhs;
  } else {
    set_default_rhs<Value>(system);
  }
  if (request.coordinates) {
    io::Coordinates nodes = request.gradient
                                ? read_edge_mesh(request, system)
                                : io::read_coordinates(*request.coordinates, system.rows());
    system.hint = request.gradient ? Hint::edge_elements : Hint::rigid_body;
    system.dimensions = nodes.dimensions;
    numbers.coordinates = std::move(nodes.values);
  }
  if (!request.single_precision) return;
  system.numbers<Rounded<Value>>() = {rounded(numbers.matrix, "The matrix"),
                                      rounded(numbers.b, "b"), rounded(numbers.x, "The guess"),
                                      rounded(numbers.coordinates, "The file of coordinates")};
}

io::HostVector read_guess(const std::string& file, const System& system) {
  if (system.rhs_count == 1) return io::read_vector(file, system.rows());
  io::HostColumns guess = io::read_columns(file, system.rows());
  if (guess.count == system.rhs_count) return std::move(guess.values);
  throw Error(message(file, ": b has ", system.rhs_count, " columns, but the guess has ",
                      guess.count, "."));
}

}  // namespace

System read_system(const SolveRequest& request) try {
  System system;
  io::HostMatrix matrix = io::read_matrix(request.matrix);
  io::HostVector values = std::visit(
      [&](auto& csr) -> io::HostVector {
        if (csr.rows != csr.column_count) {
          throw Error(message(request.matrix, ": the matrix must be square, but its size is ",
                              csr.rows, " by ", csr.column_count, "."));
        }
        system.offsets = std::move(csr.offsets);
        system.columns = std::move(csr.columns);
        return std::move(csr.values);
      },
      matrix);
  io::HostColumns rhs =
      request.rhs ? io::read_columns(*request.rhs, system.rows()) : io::HostColumns();
  system.rhs_count = rhs.count;
  if (request.fields) {
    system.hint = Hint::fields;
    system.fields = read_fields(*request.fields, system.rows());
  }
  io::HostVector& b = rhs.values;
  io::HostVector guess = request.guess ? read_guess(*request.guess, system) : io::HostVector();
  for (const io::HostVector* part : {&values, &b, &guess})
    system.is_complex |= std::holds_alternative<std::vector<Complex>>(*part);
  (system.is_complex ? set_numbers<Complex> : set_numbers<double>)(system, request,
                                                                   std::move(values), std::move(b),
                                                                   std::move(guess));
  return system;
} catch (const std::bad_alloc&) {
  throw Error(message("There is not enough memory for the system of '", request.matrix, "'."));
}

std::vector<RowShare> share_rows(const System& system, int ranks) {
  // A row counts as one entry more, for its part in the vector work.
  const std::vector<Offset>& offsets = system.offsets;
  const Offset work = offsets.back() + system.rows();
  const int rows_of_node = system.hint == Hint::rigid_body ? system.dimensions : 1;
  std::vector<RowShare> shares;
  Index row = 0;
  for (int rank = 1; rank <= ranks; ++rank) {
    const Index first = row;
    const Offset work_to_here = work * rank / ranks;
    while (offsets[row] + row < work_to_here) row += rows_of_node;
    shares.push_back({row - first, offsets[first], offsets[row] - offsets[first]});
  }
  return shares;
}

io::HostVector take_answer(System& system) {
  if (system.is_complex) return std::move(system.numbers<Complex>().x);
  return std::move(system.numbers<double>().x);
}

}  // namespace polychrome::cli
