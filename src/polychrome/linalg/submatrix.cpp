#include <utility>

#include <polychrome/graph/graph.hpp>
#include <polychrome/linalg/entrywise.hpp>
#include <polychrome/linalg/submatrix.hpp>

namespace polychrome {
namespace {

const char* const submatrix_label = "polychrome::submatrix";

/// Counts the kept entries of each row, or with `kept` stores value(entry) for each.
template <class T, class Value>
struct KeepEntries {
  Graph graph;
  IndexMap whole_row;
  const GlobalIndex* numbers;
  Index* counts;
  const Offset* offsets;
  T* kept;
  Value value;

  KOKKOS_INLINE_FUNCTION Offset operator()(Index row) const {
    return RowLengths{graph.offsets.data()}(whole_row(row));
  }

  KOKKOS_INLINE_FUNCTION void operator()(Index row, const Subgroup& subgroup) const {
    Offset next = counts != nullptr ? 0 : offsets[row];
    const Offset end = graph.offsets(whole_row(row) + 1);
    for (Offset first = graph.offsets(whole_row(row)); first < end; first += subgroup.size()) {
      const Offset entry = first + subgroup.member();
      const bool stays = entry < end && numbers[graph.columns(entry)] != no_index;
      const std::uint64_t staying = subgroup.votes(stays);
      if (stays && counts == nullptr)
        kept[next + subgroup.count_before(staying)] = static_cast<T>(value(entry));
      next += count_bits(staying);
    }
    if (counts != nullptr && subgroup.leads()) counts[row] = static_cast<Index>(next);
  }
};

struct NewColumn {
  const GlobalIndex* numbers;
  const Index* columns;

  KOKKOS_INLINE_FUNCTION GlobalIndex operator()(Offset entry) const {
    return numbers[columns[entry]];
  }
};

template <class T, class Value>
Array<T> keep_entries(const Execution& exec, const Submatrix::Plan& plan, Index rows,
                      const Value& value, Index* counts = nullptr) {
  const auto kept = allocate<T>(submatrix_label, plan.entries);
  const KeepEntries<T, Value> kernel{plan.graph, IndexMap(plan.rows), plan.numbers.data(),
                                     counts,     plan.offsets.data(), kept.data(),
                                     value};
  for_each_row(exec, submatrix_label, rows, subgroup_size_for(plan.graph), kernel, kernel);
  return kept;
}

Array<GlobalIndex> numbers_of(const Execution& exec, const Field& field, Index columns) {
  const auto numbers = allocate_filled(exec, submatrix_label, columns, GlobalIndex{no_index});
  const IndexMap member(field.members);
  const GlobalIndex first = field.partition.first_row();
  for_each(
      exec, submatrix_label, field.partition.own_rows(),
      KOKKOS_LAMBDA(Index i) { numbers(member(i)) = first + i; });
  return numbers;
}

}  // namespace

Submatrix::Submatrix(std::shared_ptr<const Pattern> whole, const Field& rows, const Field& columns)
    : whole_(std::move(whole)) {
  const Execution& exec = whole_->exec;
  const Communicator& comm = whole_->partition.comm();
  const Index count = rows.partition.own_rows();
  Array<GlobalIndex> numbers;
  comm.all_or_none(
      [&] { numbers = numbers_of(exec, columns, whole_->column_partition.own_rows()); });
  plan_ = {{}, rows.members, with_halo<GlobalIndex>(*whole_, numbers)};
  IndexArray new_columns;
  comm.all_or_none([&] {
    plan_.graph = joined_graph(*whole_);
    const NewColumn column{plan_.numbers.data(), plan_.graph.columns.data()};
    const auto counts = allocate<Index>(submatrix_label, count);
    keep_entries<Index>(exec, plan_, count, column, counts.data());
    plan_.offsets = offsets_of<Offset>(exec, submatrix_label, count, counts);
    plan_.entries = read_element(exec, plan_.offsets, count);
    // One rank's pattern can then share the columns.
    new_columns = comm.size() == 1
                      ? IndexArray(keep_entries<Index>(exec, plan_, count, column))
                      : IndexArray(keep_entries<GlobalIndex>(exec, plan_, count, column));
  });
  result_ = std::make_shared<Pattern>(exec, comm, plan_.offsets, new_columns, std::nullopt,
                                      MatrixForm{0, columns.partition.own_rows()});
}

template <class Scalar>
Matrix<Scalar> Submatrix::operator()(const Matrix<Scalar>& matrix) const {
  Array<Scalar> values;
  matrix.comm().all_or_none([&] {
    values = keep_entries<Scalar>(matrix.exec(), plan_, result_->partition.own_rows(),
                                  joined_values(matrix));
  });
  return {result_, values};
}

#define POLYCHROME_INSTANTIATE(Scalar) \
  template Matrix<Scalar> Submatrix::operator()(const Matrix<Scalar>&) const;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
