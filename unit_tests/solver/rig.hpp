// Spreads a whole system over the ranks, solves it, and brings the whole answer back to each.
#pragma once

#include <optional>

#include "support/fixtures.hpp"
#include "systems.hpp"

namespace polychrome::test {

struct Answer : Result {
  systems::Vector x;
};

template <class Scalar = double>
class Rig {
 public:
  explicit Rig(const systems::Entries& whole)
      : size_(whole.rows),
        starts_(serial::uneven_starts(whole.rows, world().size())),
        first_(starts_[world().rank()]),
        end_(starts_[world().rank() + 1]),
        matrix_(own_rows(whole)) {}

  const Matrix<Scalar>& matrix() const { return matrix_; }

  Array<Scalar> own(const systems::Vector& whole) const { return slice(whole, first_, end_); }

  Array<Scalar> own_values(const systems::Entries& whole) const {
    return slice(whole.values, whole.offsets[first_], whole.offsets[end_]);
  }

  systems::Vector whole(const ConstArray<Scalar>& own_part) const {
    systems::Vector all(size_);
    Index row = first_;
    for (const Scalar& value : on_host(own_part))
      all[row++] = {real_part(value), imaginary_part(value)};
    world().reduce(Reduction::sum, reinterpret_cast<double*>(all.data()), 2 * size_);
    return all;
  }

  Answer solve(Solver<Scalar>& solver, const systems::Vector& b,
               const std::optional<systems::Vector>& guess = std::nullopt) const {
    const auto x = own(guess.value_or(systems::Vector(size_)));
    return {solver.solve(own(b), x), whole(x)};
  }

  Answer solve(const Options& options, const systems::Vector& b,
               const std::optional<systems::Vector>& guess = std::nullopt) const {
    Solver<Scalar> solver(matrix_, options);
    return solve(solver, b, guess);
  }

  /// Multiplies by `by` on the host, as a caller's own code might.
  LinearMap<Scalar> map_of(const systems::Entries& by) const {
    return [this, by](const ConstArray<Scalar>& x, const Array<Scalar>& y) {
      EXPECT_EQ(length(x), end_ - first_);
      Kokkos::deep_copy(y, own(systems::product_of(by, whole(x))));
    };
  }

 private:
  static Array<Scalar> slice(const systems::Vector& all, Offset begin, Offset end) {
    std::vector<Scalar> values;
    for (Offset i = begin; i < end; ++i)
      values.push_back(from_parts<Scalar>(all[i].real(), all[i].imag()));
    return on_device(values);
  }

  Matrix<Scalar> own_rows(const systems::Entries& all) const {
    std::vector<Offset> offsets;
    for (Index row = first_; row <= end_; ++row)
      offsets.push_back(all.offsets[row] - all.offsets[first_]);
    const std::vector<Index> columns(all.columns.begin() + all.offsets[first_],
                                     all.columns.begin() + all.offsets[end_]);
    return {world(), on_device(offsets), on_device(columns), own_values(all)};
  }

  Index size_;
  serial::Starts starts_;
  Index first_;
  Index end_;
  Matrix<Scalar> matrix_;
};

}  // namespace polychrome::test
