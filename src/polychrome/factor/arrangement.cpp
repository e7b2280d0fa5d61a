#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <polychrome/factor/arrangement.hpp>
#include <polychrome/factor/matching.hpp>

namespace polychrome::factor {
namespace {

/// Ruiz's iteration, which brings the largest entry of each row and column near 1. A first pass
/// divides each row by its largest, so that the result does not depend on the scales of the rows.
Arrangement equilibrate(io::HostCsr<double>& magnitudes) {
  constexpr int passes = 6;
  const Index size = magnitudes.rows;
  Arrangement scaling;
  for (Index i = 0; i < size; ++i) scaling.rows.push_back({i, 1});
  scaling.columns = scaling.rows;
  const auto visit_entries = [&](const auto& visit) {
    for (Index row = 0; row < size; ++row) {
      for (Offset entry = magnitudes.offsets[row]; entry < magnitudes.offsets[row + 1]; ++entry) {
        visit(row, magnitudes.columns[entry], magnitudes.values[entry]);
      }
    }
  };
  const auto step_for = [](double largest, double power) {
    return largest > 0 ? std::pow(std::max(largest, std::numeric_limits<double>::min()), -power)
                       : 1;
  };
  for (int pass = 0; pass < passes; ++pass) {
    std::vector<double> by_row(size);
    std::vector<double> by_column(size);
    visit_entries([&](Index row, Index column, double value) {
      by_row[row] = std::max(by_row[row], value);
      by_column[column] = std::max(by_column[column], value);
    });
    for (Index i = 0; i < size; ++i) {
      by_row[i] = step_for(by_row[i], pass == 0 ? 1 : 0.5);
      by_column[i] = step_for(by_column[i], pass == 0 ? 0 : 0.5);
      scaling.rows[i].scale *= by_row[i];
      scaling.columns[i].scale *= by_column[i];
    }
    visit_entries([&](Index row, Index column, double& value) {
      value = value * by_row[row] * by_column[column];
    });
  }
  return scaling;
}

/// A matching's scales can grow geometrically along a chain of entries, until they overflow.
bool are_moderate(const std::vector<double>& logs) {
  constexpr double largest = 40;
  return std::all_of(logs.begin(), logs.end(), [](double log) { return std::abs(log) < largest; });
}

Arrangement balance_magnitudes(io::HostCsr<double> magnitudes) {
  Arrangement balanced = equilibrate(magnitudes);
  const Matching matching = match_largest_product(std::move(magnitudes));
  balanced.unmatched_row = matching.unmatched_row;
  if (matching.unmatched_row == no_index && are_moderate(matching.row_logs) &&
      are_moderate(matching.column_logs)) {
    for (Line& row : balanced.rows) row.scale *= std::exp(matching.row_logs[row.index]);
    for (Line& column : balanced.columns) {
      column.scale *= std::exp(matching.column_logs[column.index]);
    }
  }
  balanced.rows = reordered(balanced.rows, matching.rows);
  return balanced;
}

}  // namespace

template <class Value>
Arrangement balance(const io::HostCsr<Value>& matrix) {
  std::vector<double> magnitudes(matrix.values.size());
  std::transform(matrix.values.begin(), matrix.values.end(), magnitudes.begin(),
                 [](const Value& value) { return std::abs(value); });
  return balance_magnitudes(
      {matrix.rows, matrix.rows, matrix.offsets, matrix.columns, std::move(magnitudes)});
}

std::vector<Line> reordered(const std::vector<Line>& lines, const std::vector<Index>& order) {
  std::vector<Line> picked(order.size());
  std::transform(order.begin(), order.end(), picked.begin(), [&](Index i) { return lines[i]; });
  return picked;
}

Arrangement reordered(const Arrangement& arrangement, const std::vector<Index>& order) {
  return {reordered(arrangement.rows, order), reordered(arrangement.columns, order),
          arrangement.unmatched_row};
}

template <class Value>
io::HostCsr<Value> arrange(const io::HostCsr<Value>& matrix, const Arrangement& arrangement) {
  const Index size = matrix.rows;
  std::vector<Index> column_places(size);
  for (Index place = 0; place < size; ++place) {
    column_places[arrangement.columns[place].index] = place;
  }
  io::HostCoo<Value> entries;
  for (Index place = 0; place < size; ++place) {
    const auto [row, scale] = arrangement.rows[place];
    for (Offset entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      if (matrix.values[entry] == Value{0}) continue;
      const Index column = column_places[matrix.columns[entry]];
      entries.add(place, column, matrix.values[entry] * scale * arrangement.columns[column].scale);
    }
  }
  return io::to_csr(size, size, std::move(entries));
}

template Arrangement balance(const io::HostCsr<double>&);
template Arrangement balance(const io::HostCsr<io::Complex>&);
template io::HostCsr<double> arrange(const io::HostCsr<double>&, const Arrangement&);
template io::HostCsr<io::Complex> arrange(const io::HostCsr<io::Complex>&, const Arrangement&);

}  // namespace polychrome::factor
