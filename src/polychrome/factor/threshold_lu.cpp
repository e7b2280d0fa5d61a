#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>
#include <queue>
#include <utility>

#include <polychrome/factor/complete_lu.hpp>
#include <polychrome/factor/minimum_degree.hpp>

namespace polychrome::factor {
namespace {

/// L holds the pivots, and U has a unit diagonal. Both store only their other entries, unsorted.
template <class Value>
struct Triangles {
  io::HostCsr<Value> lower;
  io::HostCsr<Value> upper;
  std::vector<Value> inverse_pivots;
  /// The column that each row took its pivot from.
  std::vector<Index> pivot_columns;
};

/// Eliminates one row after another of a matrix whose largest entries are about 1. With no
/// dropping, the factors are complete.
template <class Value>
class Elimination {
 public:
  Elimination(const io::HostCsr<Value>& matrix, const std::optional<Dropping>& dropping)
      : matrix_(matrix),
        dropping_(dropping),
        tolerance_(dropping ? dropping->tolerance : 0),
        places_(matrix.rows),
        values_(matrix.rows),
        last_row_with_(matrix.rows, no_index) {
    std::iota(places_.begin(), places_.end(), 0);
    made_.pivot_columns = places_;
  }

  Triangles<Value> run(const CostCheck& check) {
    for (row_ = 0; row_ < matrix_.rows; ++row_) {
      eliminate();
      store(take_pivot());
      check({static_cast<double>(entries()), 2 * work_});
    }
    for (Index& column : made_.upper.columns) column = places_[column];
    return std::move(made_);
  }

 private:
  struct Kept {
    double weight;
    Index column;
  };

  /// With the pivot of the working row.
  Offset entries() const { return made_.lower.entries() + made_.upper.entries() + row_ + 1; }

  /// The working row's entry, which is made if it is new.
  Value& at(Index column) {
    if (last_row_with_[column] != row_) {
      last_row_with_[column] = row_;
      values_[column] = 0;
      if (places_[column] < row_) {
        to_eliminate_.push(places_[column]);
      } else {
        remaining_.push_back(column);
      }
    }
    return values_[column];
  }

  /// Keeps an entry, for now, unless it is small beside both its pivot and the matrix.
  bool keep(Index column, double pivot_size) {
    const double weight = std::abs(values_[column]) / std::min(1.0, pivot_size);
    if (weight > tolerance_) kept_.push_back({weight, column});
    return weight > tolerance_;
  }

  void eliminate() {
    remaining_.clear();
    kept_.clear();
    for (Offset entry = matrix_.offsets[row_]; entry < matrix_.offsets[row_ + 1]; ++entry) {
      at(matrix_.columns[entry]) = matrix_.values[entry];
    }
    const auto& upper = made_.upper;
    while (!to_eliminate_.empty()) {
      const Index above = to_eliminate_.top();
      to_eliminate_.pop();
      const Index column = made_.pivot_columns[above];
      if (!keep(column, pivot_sizes_[above])) continue;
      const Value multiple = values_[column];
      for (Offset entry = upper.offsets[above]; entry < upper.offsets[above + 1]; ++entry) {
        at(upper.columns[entry]) -= multiple * upper.values[entry];
      }
      work_ += static_cast<double>(upper.offsets[above + 1] - upper.offsets[above]);
    }
  }

  /// Leaves the planned order only for a much larger entry, since that makes more fill.
  Value take_pivot() {
    constexpr double much_larger = 10;
    constexpr double rounding_noise = 1e-14;
    const Index planned = made_.pivot_columns[row_];
    Index chosen = planned;
    double to_beat = much_larger * std::abs(at(planned));
    for (const Index column : remaining_) {
      if (std::abs(values_[column]) <= to_beat) continue;
      to_beat = std::abs(values_[column]);
      chosen = column;
    }
    std::swap(made_.pivot_columns[row_], made_.pivot_columns[places_[chosen]]);
    std::swap(places_[planned], places_[chosen]);
    if (!dropping_) {
      if (values_[chosen] == Value{0}) throw_singular();
      return values_[chosen];
    }
    // A row that has vanished depends on earlier ones. A pivot of 1 magnifies nothing.
    return std::abs(values_[chosen]) > rounding_noise ? values_[chosen] : Value{1};
  }

  /// A row may use the room that earlier ones left.
  void keep_largest(double fill) {
    const auto allowed = static_cast<Offset>(fill * static_cast<double>(matrix_.offsets[row_ + 1]));
    const Offset room = std::max<Offset>(0, allowed - entries());
    if (static_cast<Offset>(kept_.size()) <= room) return;
    std::nth_element(kept_.begin(), kept_.begin() + room, kept_.end(),
                     [](const Kept& a, const Kept& b) { return a.weight > b.weight; });
    kept_.resize(room);
  }

  void store(const Value& pivot) {
    made_.inverse_pivots.push_back(Value{1} / pivot);
    pivot_sizes_.push_back(std::abs(pivot));
    for (const Index column : remaining_) {
      if (places_[column] != row_) keep(column, pivot_sizes_.back());
    }
    if (dropping_) keep_largest(dropping_->fill);
    for (const Kept& entry : kept_) {
      const bool is_lower = places_[entry.column] < row_;
      const Value value = values_[entry.column];
      auto& triangle = is_lower ? made_.lower : made_.upper;
      // A later row may still move one of U's columns.
      triangle.columns.push_back(is_lower ? places_[entry.column] : entry.column);
      triangle.values.push_back(is_lower ? value : value * made_.inverse_pivots.back());
    }
    for (auto* triangle : {&made_.lower, &made_.upper}) {
      triangle->offsets.push_back(static_cast<Offset>(triangle->columns.size()));
    }
  }

  const io::HostCsr<Value>& matrix_;
  std::optional<Dropping> dropping_;
  double tolerance_;
  Triangles<Value> made_;
  std::vector<double> pivot_sizes_;
  /// The inverse of made_.pivot_columns.
  std::vector<Index> places_;
  double work_ = 0;

  Index row_ = 0;
  std::vector<Value> values_;
  std::vector<Index> last_row_with_;
  std::priority_queue<Index, std::vector<Index>, std::greater<>> to_eliminate_;
  std::vector<Index> remaining_;
  std::vector<Kept> kept_;
};

template <class Value>
class ThresholdLu final : public Factors<Value> {
 public:
  ThresholdLu(const io::HostCsr<Value>& matrix, const Arrangement& lines,
              const std::optional<Dropping>& dropping, const CostCheck& check)
      : triangles_(Elimination<Value>(arrange(matrix, lines), dropping).run(check)) {
    this->arrangement = {lines.rows, reordered(lines.columns, triangles_.pivot_columns)};
  }

  void substitute(std::vector<Value>& vector) override {
    const auto remainder = [&](const io::HostCsr<Value>& triangle, Index row) {
      Value rest = vector[row];
      for (Offset entry = triangle.offsets[row]; entry < triangle.offsets[row + 1]; ++entry) {
        rest -= triangle.values[entry] * vector[triangle.columns[entry]];
      }
      return rest;
    };
    const auto size = static_cast<Index>(vector.size());
    for (Index row = 0; row < size; ++row) {
      vector[row] = remainder(triangles_.lower, row) * triangles_.inverse_pivots[row];
    }
    for (Index row = size; row-- > 0;) vector[row] = remainder(triangles_.upper, row);
  }

 private:
  Triangles<Value> triangles_;
};

}  // namespace

template <class Value>
std::unique_ptr<Factors<Value>> factor_incompletely(const io::HostCsr<Value>& matrix,
                                                    const Dropping& dropping) {
  const Arrangement balanced = balance(matrix);
  const auto order = minimum_degree_order(nonzeros_of(arrange(matrix, balanced)));
  const double most_operations = 2e9 + 400 * dropping.fill * static_cast<double>(matrix.entries());
  return std::make_unique<ThresholdLu<Value>>(
      matrix, reordered(balanced, order), dropping, [&](const Cost& spent) {
        if (spent.operations > most_operations)
          throw TooLarge("The incomplete factors take too long to compute.");
      });
}

template <class Value>
std::unique_ptr<Factors<Value>> factor_by_rows(const io::HostCsr<Value>& matrix,
                                               const Arrangement& lines, const CostCheck& check) {
  return std::make_unique<ThresholdLu<Value>>(matrix, lines, std::nullopt, check);
}

template std::unique_ptr<Factors<double>> factor_by_rows(const io::HostCsr<double>&,
                                                         const Arrangement&, const CostCheck&);
template std::unique_ptr<Factors<io::Complex>> factor_by_rows(const io::HostCsr<io::Complex>&,
                                                              const Arrangement&, const CostCheck&);
template std::unique_ptr<Factors<double>> factor_incompletely(const io::HostCsr<double>&,
                                                              const Dropping&);
template std::unique_ptr<Factors<io::Complex>> factor_incompletely(const io::HostCsr<io::Complex>&,
                                                                   const Dropping&);

}  // namespace polychrome::factor
