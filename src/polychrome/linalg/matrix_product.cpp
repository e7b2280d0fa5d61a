#include <polychrome/comm/local_numbers.hpp>
#include <polychrome/comm/row_exchange.hpp>
#include <polychrome/linalg/matrix_product.hpp>
#include <polychrome/linalg/pattern.hpp>
#include <polychrome/sparse/entry_loops.hpp>

namespace polychrome {
namespace {

// The kernels want whole rows. These three join a pattern's own and external blocks into them.

ConstArray<Offset> joined_offsets(const Pattern& pattern) {
  if (!pattern.is_split()) return pattern.own.offsets;
  const auto own = pattern.own.offsets;
  const auto external = pattern.external.offsets;
  const auto rows = pattern.external_rows;
  return tabulate<Offset>(
      pattern.exec, "polychrome::matrix_product::offsets", length(own),
      KOKKOS_LAMBDA(Index row) { return own(row) + external(count_below(rows, row)); });
}

/// The array of own(k) for each own entry and external(k) for each external one, row by row.
template <class T, class Own, class External>
Array<T> join(const Pattern& pattern, const Own& own, const External& external) {
  const char* const label = "polychrome::matrix_product::join";
  if (!pattern.is_split()) {
    const auto joined = tabulate<T, Offset>(pattern.exec, label, pattern.entries(), own);
    const auto places = pattern.external_sources;
    for_each(
        pattern.exec, label, length(places),
        KOKKOS_LAMBDA(Index k) { joined(places(k)) = external(k); });
    return joined;
  }
  const auto joined = allocate<T>(label, pattern.entries());
  const auto own_offsets = pattern.own.offsets;
  const auto offsets = pattern.external.offsets;
  const auto rows = pattern.external_rows;
  for_each(
      pattern.exec, label, pattern.own.rows(), KOKKOS_LAMBDA(Index row) {
        const Index i = count_below(rows, row);
        const Offset own_end = own_offsets(row + 1);
        for (Offset k = own_offsets(row); k < own_end; ++k) joined(offsets(i) + k) = own(k);
        if (i == length(rows) || rows(i) != row) return;
        for (Offset k = offsets(i); k < offsets(i + 1); ++k) joined(own_end + k) = external(k);
      });
  return joined;
}

/// Numbers a rank's own columns, and the others that it meets, in the order of the global ones,
/// so that the result's rows ascend. LocalNumbers would put all the others last.
struct Numbering {
  GlobalIndex first_own = 0;
  Index own_count = 0;
  /// Ascending. The first `below` of them come before the own columns.
  ConstArray<GlobalIndex> others = {};
  Index below = 0;

  Index count() const { return own_count + length(others); }

  KOKKOS_INLINE_FUNCTION bool is_own(GlobalIndex column) const {
    return column >= first_own && column < first_own + own_count;
  }

  KOKKOS_INLINE_FUNCTION Index local(GlobalIndex column) const {
    if (is_own(column)) return below + static_cast<Index>(column - first_own);
    return count_below(others, column) + (column < first_own ? 0 : own_count);
  }

  KOKKOS_INLINE_FUNCTION GlobalIndex global(Index column) const {
    if (column < below) return others(column);
    return column - below < own_count ? first_own + (column - below) : others(column - own_count);
  }
};

/// `fetched` holds the global columns of the rows that came from other ranks.
Numbering number_columns(const Pattern& right, const ConstArray<GlobalIndex>& fetched) {
  const Execution& exec = right.exec;
  const Numbering own{right.column_partition.first_row(), right.column_partition.own_rows()};
  const auto slots = right.halo.slot_rows;
  if (Offset{own.own_count} + length(slots) + length(fetched) >=
      std::numeric_limits<Index>::max()) {
    throw Error("A rank's share of a product of matrices must have fewer than 2^31 columns.");
  }
  const auto others =
      LocalNumbers(exec, right.column_partition)
          .unknown_among(exec, concatenate<GlobalIndex>(exec, "polychrome::matrix_product::others",
                                                        slots, fetched));
  const auto below = sum_of<Index>(
      exec, "polychrome::matrix_product::count_below", length(others),
      KOKKOS_LAMBDA(Index i) { return others(i) < own.first_own ? 1 : 0; });
  return {own.first_own, own.own_count, others, below};
}

/// The global column of each entry of a joined graph.
struct GlobalColumns {
  GlobalNumbers numbers;
  ConstArray<Index> columns;

  KOKKOS_INLINE_FUNCTION GlobalIndex operator()(Offset k) const { return numbers(columns(k)); }
};

/// Collective. Fetches the columns of the right-hand rows that `left` refers to, and numbers all.
StackedGraph stack_rows(const Pattern& left, const Pattern& right, RowExchange& exchange,
                        Numbering& numbering) {
  const Execution& exec = left.exec;
  const Communicator& comm = left.partition.comm();
  Graph own_rows;
  comm.all_or_none([&] { own_rows = joined_graph(right); });
  const GlobalColumns global{{right.column_partition, right.halo}, own_rows.columns};
  const HaloPlan& halo = left.halo;
  exchange = plan_row_exchange(exec, comm, own_rows.offsets, IndexMap(halo.send_rows),
                               length(halo.send_rows), halo.destinations, halo.sources);
  const auto fetched = send_entries<GlobalIndex>(exchange, exec, comm, global);
  StackedGraph stack;
  comm.all_or_none([&] {
    const Numbering numbers = number_columns(right, fetched);
    const auto top = tabulate<Index, Offset>(
        exec, "polychrome::matrix_product::own_columns", right.entries(),
        KOKKOS_LAMBDA(Offset k) { return numbers.local(global(k)); });
    const auto bottom = tabulate<Index>(
        exec, "polychrome::matrix_product::fetched_columns", length(fetched),
        KOKKOS_LAMBDA(Index k) { return numbers.local(fetched(k)); });
    stack = {{own_rows.offsets, top}, {exchange.offsets, bottom}, numbers.count()};
    numbering = numbers;
  });
  return stack;
}

IndexArray to_global(const Execution& exec, const Numbering& numbering,
                     const ConstArray<Index>& columns) {
  if (numbering.first_own == 0 && length(numbering.others) == 0) return columns;
  return tabulate<GlobalIndex, Offset>(
      exec, "polychrome::matrix_product::global_columns", static_cast<Offset>(columns.extent(0)),
      KOKKOS_LAMBDA(Offset k) { return numbering.global(columns(k)); });
}

}  // namespace

Graph joined_graph(const Pattern& pattern) {
  if (length(pattern.external_rows) == 0) return pattern.own;
  const auto slots = pattern.external.columns;
  const Index own_columns = pattern.column_partition.own_rows();
  const auto columns = join<Index>(
      pattern, pattern.own.columns, KOKKOS_LAMBDA(Offset k) { return own_columns + slots(k); });
  return {joined_offsets(pattern), columns};
}

template <class Scalar>
ConstArray<Scalar> joined_values(const Matrix<Scalar>& matrix) {
  if (!matrix.pattern()->is_split()) return matrix.own().values;
  return join<Scalar>(*matrix.pattern(), matrix.own().values, matrix.external().entries.values);
}

MatrixProduct::MatrixProduct(std::shared_ptr<const Pattern> left,
                             std::shared_ptr<const Pattern> right)
    : left_(std::move(left)), right_(std::move(right)) {
  const Execution& exec = left_->exec;
  const Communicator& comm = left_->partition.comm();
  comm.all_or_none([&] {
    check_same_shares(left_->column_partition, "columns of the left factor", right_->partition,
                      "rows of the right one");
  });
  const Index own_columns = right_->column_partition.own_rows();
  Numbering numbering;
  const StackedGraph stack = comm.size() > 1 ? stack_rows(*left_, *right_, exchange_, numbering)
                                             : StackedGraph{right_->own, {}, own_columns};
  IndexArray columns;
  comm.all_or_none([&] {
    local_ = product_pattern(exec, joined_graph(*left_), stack);
    columns = to_global(exec, numbering, local_.result.columns);
  });
  result_ = std::make_shared<Pattern>(exec, comm, local_.result.offsets, columns, std::nullopt,
                                      MatrixForm{0, own_columns});
}

template <class Scalar>
Matrix<Scalar> MatrixProduct::operator()(const Matrix<Scalar>& left,
                                         const Matrix<Scalar>& right) const {
  const Execution& exec = left_->exec;
  const Communicator& comm = left_->partition.comm();
  ConstArray<Scalar> own_rows;
  comm.all_or_none([&] { own_rows = joined_values(right); });
  const auto fetched = send_entries<Scalar>(exchange_, exec, comm, own_rows);
  Array<Scalar> values;
  comm.all_or_none([&] {
    values = product_values<Scalar>(exec, local_, joined_values(left), own_rows, fetched);
  });
  return {result_, values};
}

#define POLYCHROME_INSTANTIATE(Scalar)                                                            \
  template Matrix<Scalar> MatrixProduct::operator()(const Matrix<Scalar>&, const Matrix<Scalar>&) \
      const;                                                                                      \
  template ConstArray<Scalar> joined_values(const Matrix<Scalar>&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
