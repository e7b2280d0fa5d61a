// A system on the ranks and their devices, brought there from the first rank's host memory.
#pragma once

#include <optional>

#include <polychrome/linalg/pattern.hpp>
#include <polychrome/linalg/transfer.hpp>

#include "system.hpp"

namespace polychrome::cli {

/// Collective. Passes each of `count` columns through `move`, and joins what that gives.
template <class Value, class Move>
std::vector<Value> by_columns(const std::vector<Value>& columns, int count, const Move& move) {
  if (count == 1) return move(columns);
  const Offset rows = std::ssize(columns) / count;
  std::vector<Value> joined;
  for (int j = 0; j < count; ++j) {
    const auto first = columns.begin() + j * rows;
    const std::vector<Value> moved = move(std::vector<Value>(first, first + rows));
    joined.insert(joined.end(), moved.begin(), moved.end());
  }
  return joined;
}

/// Collective. This rank's rows of the first rank's system.
template <class Value>
System scatter_rows(const Communicator& comm, System& whole) {
  const RowShare share = comm.scatter(share_rows(whole, comm.size()), 1).front();
  const Numbers<Value>& numbers = whole.numbers<Value>();
  System own;
  own.offsets = comm.scatter(whole.offsets, share.rows + (comm.rank() + 1 == comm.size() ? 1 : 0));
  own.offsets.resize(share.rows);
  for (Offset& offset : own.offsets) offset -= share.first_entry;
  own.offsets.push_back(share.entries);
  own.columns = comm.scatter(whole.columns, share.entries);
  const auto scatter = [&](const std::vector<Value>& column) {
    return comm.scatter(column, share.rows);
  };
  own.numbers<Value>() = {comm.scatter(numbers.matrix, share.entries),
                          by_columns(numbers.b, whole.rhs_count, scatter),
                          by_columns(numbers.x, whole.rhs_count, scatter)};
  return own;
}

template <class Value>
struct InKokkos {
  using Type = Value;
};
template <class Part>
struct InKokkos<std::complex<Part>> {
  using Type = Kokkos::complex<Part>;
};

/// On a CPU, the vector's own memory.
template <class Value>
auto on_device(const Execution& exec, std::vector<Value>& values) {
  using Element = typename InKokkos<Value>::Type;
  static_assert(alignof(Element) <= __STDCPP_DEFAULT_NEW_ALIGNMENT__);
  auto* const data = reinterpret_cast<Element*>(values.data());
  if (!POLYCHROME_GPU) return Array<Element>(data, values.size());
  return upload(exec, "polychrome::system", data, static_cast<Offset>(values.size()));
}

/// Every call is collective. `whole` has its arrays on the first rank alone, and must outlive this.
template <class Value>
class PlacedSystem {
 public:
  using Scalar = typename InKokkos<Value>::Type;
  using Table = Kokkos::View<Scalar**, Kokkos::LayoutLeft, MemorySpace>;

  PlacedSystem(const Communicator& comm, System& whole) : comm_(comm), whole_(&whole) {
    if (comm.size() > 1) part_ = scatter_rows<Value>(comm, whole);
    Array<Offset> offsets;
    Array<Index> columns;
    ConstArray<Scalar> values;
    comm.all_or_none([&] {
      Numbers<Value>& numbers = own().template numbers<Value>();
      offsets = on_device(exec_, own().offsets);
      columns = on_device(exec_, own().columns);
      values = on_device(exec_, numbers.matrix);
      b_ = on_device(exec_, numbers.b);
      x_ = on_device(exec_, numbers.x);
    });
    const auto pattern =
        std::make_shared<Pattern>(exec_, comm, offsets, columns, ValueReader(values), MatrixForm{});
    // Messages number the rows from 1, as the file does.
    pattern->base = 1;
    matrix_.emplace(pattern, values);
  }

  const Matrix<Scalar>& matrix() const { return *matrix_; }
  Table b() const { return Table(b_.data(), matrix_->rows(), whole_->rhs_count); }
  Table x() const { return Table(x_.data(), matrix_->rows(), whole_->rhs_count); }

  /// Brings x back into the whole system.
  void collect_answer() {
    std::vector<Value>& x = own().template numbers<Value>().x;
    if (POLYCHROME_GPU) copy_bytes(exec_, x_.data(), x.data(), bytes_of(x_), Route::to_host);
    exec_.fence();
    if (comm_.size() == 1) return;
    whole_->numbers<Value>().x =
        by_columns(x, whole_->rhs_count,
                   [&](const std::vector<Value>& column) { return comm_.gather(column); });
  }

 private:
  System& own() { return comm_.size() > 1 ? part_ : *whole_; }

  Execution exec_;
  Communicator comm_;
  System* whole_;
  System part_;
  std::optional<Matrix<Scalar>> matrix_;
  Array<Scalar> b_;
  Array<Scalar> x_;
};

}  // namespace polychrome::cli
