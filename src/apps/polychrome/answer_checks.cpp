#include "answer_checks.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <polychrome/io/large_vector.hpp>

namespace polychrome::cli {
namespace {

/// Adds up the squares of two vectors. Long doubles, so that none is lost for being tiny.
class NormRatio {
 public:
  void add(const io::Complex& above, const io::Complex& below) {
    above_ += std::norm(std::complex<long double>(above));
    below_ += std::norm(std::complex<long double>(below));
  }
  double value() const { return above_ == 0 ? 0 : static_cast<double>(std::sqrt(above_ / below_)); }

 private:
  long double above_ = 0;
  long double below_ = 0;
};

template <class Value>
std::vector<Residuals> adopt_answer(System& system) {
  Numbers<Value>& numbers = system.numbers<Value>();
  const auto& answer = system.numbers<Rounded<Value>>().x;
  numbers.x.assign(answer.begin(), answer.end());
  const auto sizes = io::vector_of<double>(io::Sharing{}, system.rows(), [&](Offset row) {
    const double largest = largest_in_row(system, numbers.matrix, row);
    return largest > 0 ? largest : 1;
  });
  std::vector<Residuals> residuals;
  for (Offset j = 0; j < system.rhs_count; ++j) {
    const Value* const b = numbers.b.data() + j * system.rows();
    const Value* const x = numbers.x.data() + j * system.rows();
    const auto sums = io::vector_of<Value>(io::Sharing{}, system.rows(), [&](Offset row) {
      return row_product(system, numbers.matrix, row, [&](Index column) { return x[column]; });
    });
    NormRatio plain;
    NormRatio scaled;
    for (Index row = 0; row < system.rows(); ++row) {
      const Value residual = b[row] - sums[row];
      plain.add(residual, b[row]);
      scaled.add(residual / sizes[row], b[row] / sizes[row]);
    }
    residuals.push_back({plain.value(), scaled.value()});
  }
  return residuals;
}

/// Each row's component, named by one of its rows.
template <class Value>
std::vector<Index> components_of(const System& system, const std::vector<Value>& values) {
  std::vector<Index> parents(system.rows());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root_of = [&](Index row) {
    while (parents[row] != row) row = parents[row] = parents[parents[row]];
    return row;
  };
  for (Index row = 0; row < system.rows(); ++row) {
    for (Offset entry = system.offsets[row]; entry < system.offsets[row + 1]; ++entry) {
      if (values[entry] != Value{0}) parents[root_of(row)] = root_of(system.columns[entry]);
    }
  }
  for (Index row = 0; row < system.rows(); ++row) parents[row] = root_of(row);
  return parents;
}

template <class Value>
double error_of(System& system) {
  const Numbers<Value>& numbers = system.numbers<Value>();
  NormRatio error;
  if (system.known_x == KnownX::ones) {
    for (const Value& value : numbers.x) error.add(value - 1.0, 1);
    return error.value();
  }
  const std::vector<Index> components = components_of(system, numbers.matrix);
  std::vector<Value> shifts(system.rows());
  std::vector<double> counts(system.rows());
  for (Index row = 0; row < system.rows(); ++row) {
    shifts[components[row]] += numbers.x[row] - known_sine(row);
    ++counts[components[row]];
  }
  for (Index row = 0; row < system.rows(); ++row) {
    const Value shift = shifts[components[row]] / counts[components[row]];
    error.add(numbers.x[row] - known_sine(row) - shift, known_sine(row));
  }
  return error.value();
}

}  // namespace

std::vector<Residuals> adopt_single_answer(System& system) {
  return system.is_complex ? adopt_answer<io::Complex>(system) : adopt_answer<double>(system);
}

std::optional<double> true_error(System& system) {
  if (system.known_x == KnownX::none) return std::nullopt;
  return system.is_complex ? error_of<io::Complex>(system) : error_of<double>(system);
}

}  // namespace polychrome::cli
