#include <algorithm>
#include <limits>

#include <polychrome/backend/device.hpp>
#include <polychrome/backend/scratch.hpp>
#include <polychrome/sparse/entry_loops.hpp>
#include <polychrome/sparse/spgemm/triple_product_kernel.hpp>

namespace polychrome {
namespace triple {

/// The most scratch memory of a team, and of all the tables that are too large for that.
constexpr Offset team_bytes = 44 << 10;
constexpr Offset spilled_bytes = Offset{1} << 28;

/// A table for a row of `wanted` entries, out of `columns` that there are.
template <class Shape>
Shape shape_for(double wanted, Index columns) {
  constexpr double load = 0.75;
  // A CPU's table is sparse enough that columns seldom collide.
  constexpr double least_slots = tuning::on_gpu ? 32 : 16384;
  constexpr double most_slots = 1 << 30;
  const double ample = std::min(columns / load + 2, most_slots);
  const double needed = std::min(std::max(wanted / load, least_slots), ample);
  Index slots = tuning::on_gpu ? static_cast<Index>(needed / 2 + 1) * 2 : 2;
  while (slots < needed) slots *= 2;
  Shape shape{slots, slots > columns ? std::numeric_limits<Index>::max()
                                     : static_cast<Index>(load * slots)};
  if (load * slots > columns) shape.keep_order();
  return shape;
}

template <class Scalar>
Array<double> row_bounds(const Execution& exec, const Csr<Scalar>& rows, double factor) {
  if (!tuning::on_gpu) return {};
  const auto bounds = allocate<double>("polychrome::triple::bounds", rows.rows());
  const Scalar* const values = rows.values.data();
  sum_rows<double>(
      exec, "polychrome::triple::bounds", rows.graph(),
      KOKKOS_LAMBDA(Index, Offset k) { return magnitude_bound(values[k]); },
      KOKKOS_LAMBDA(Index row, double sum) { bounds(row) = factor * sum; });
  return bounds;
}

template <class Scalar>
Tally run(const Execution& exec, Kernel<Scalar> kernel) {
  // A multiprocessor is full at about this much scratch memory for each thread.
  constexpr Offset thread_bytes = 200;
  constexpr Index few_rows = 1024;
  const Offset bytes = kernel.table_bytes();
  const bool spills = !tuning::on_gpu || bytes > team_bytes;
  // The largest teams have so few tables in the device's memory that those stay in its cache. But
  // Kokkos takes 8 bytes of a team's own memory for each thread.
  const int most_threads = spills ? largest_team : largest_team / 4;
  int team_size = tuning::warp_size;
  while (team_size < most_threads && (team_size * thread_bytes < bytes || kernel.rows < few_rows))
    team_size *= 2;

  Offset most_teams = tuning::on_gpu ? 128 * few_rows : host_thread_count();
  if (spills) most_teams = std::clamp<Offset>(spilled_bytes / bytes, 1, most_teams);
  kernel.rows_per_team = static_cast<Index>(divide_up<Offset>(kernel.rows, most_teams));
  const Index teams = divide_up(kernel.rows, kernel.rows_per_team);
  const Scratch<char> spilled(exec, spills ? teams * bytes : 0);
  const Scratch<Tally> tally(exec, 1);
  zero_bytes(exec, tally.data(), sizeof(Tally));
  kernel.spilled = spills ? spilled.data() : nullptr;
  kernel.tally = tally.data();
  const auto scratch = static_cast<int>(spills ? 0 : bytes + sizeof(double));
  Kokkos::parallel_for(
      kernel.capacity > 0 ? "polychrome::triple::rows" : "polychrome::triple::probe",
      Teams(exec, teams, team_size).set_scratch_size(0, Kokkos::PerTeam(scratch)), kernel);
  return read_element(exec, tally.view(), 0);
}

template <class Scalar>
Csr<Scalar> collect(const Execution& exec, const Array<Index>& lengths,
                    const StoredRow<Scalar>* stored) {
  const Index rows = length(lengths);
  const auto offsets = offsets_of<Offset>(exec, "polychrome::triple::offsets", rows, lengths);
  const Offset entries = read_element(exec, offsets, rows);
  const auto columns = allocate<Index>("polychrome::triple::columns", entries);
  const auto values = allocate<Scalar>("polychrome::triple::values", entries);
  const Graph graph{offsets, columns};
  for_each_row(
      exec, "polychrome::triple::collect", graph,
      KOKKOS_LAMBDA(Index row, const Subgroup& subgroup) {
        const StoredRow<Scalar> source = stored[row];
        const Offset first = offsets(row);
        graph.for_each_entry(row, subgroup, [&](Offset k) {
          columns(k) = source.columns[k - first];
          values(k) = source.values[k - first];
        });
      });
  return {offsets, columns, values};
}

}  // namespace triple

// A sample of the rows tells how large the tables and the store must be. The rows that do not fit
// are left for further passes.
template <class Scalar>
Csr<Scalar> TripleProduct<Scalar>::compute(const Execution& exec) const {
  using Shape = typename triple::Kernel<Scalar>::Table::Shape;
  constexpr double probe_entries = 4096;
  // Sparse tables are quicker, and rows vary.
  constexpr double table_margin = 3;
  constexpr double least_table_margin = 1.2;
  constexpr double store_margin = 1.12;
  const Index rows = left.rows();
  const Index columns = right.width > 0 ? right_columns : middle_columns;
  const auto lengths = allocate<Index>("polychrome::triple::lengths", rows);
  const auto stored = allocate<triple::StoredRow<Scalar>>("polychrome::triple::stored", rows);
  if (rows == 0) return triple::collect(exec, lengths, stored.data());
  const auto bounds = triple::row_bounds(exec, middle, std::max(right.largest, 1.0));
  triple::Kernel<Scalar> kernel{
      {{triple::CsrPointers(left), triple::CsrPointers(middle), right.columns.data(),
        right.values.data(), right.width, bounds.data()}},
      lengths.data(),
      stored.data()};
  Array<Index> pending;
  const auto pass = [&](Index count, double inner, double outer) {
    const auto left_rows = allocate<Index>("polychrome::triple::left_rows", count);
    kernel.rows = count;
    kernel.left_rows = left_rows.data();
    kernel.inner = triple::shape_for<Shape>(inner, middle_columns);
    kernel.outer = triple::shape_for<Shape>(outer, columns);
    const triple::Tally tally = triple::run(exec, kernel);
    pending = part(left_rows, 0, tally.left);
    return tally;
  };

  const Index samples = std::clamp(rows / 32, 1, 256);
  kernel.stride = rows / samples;

  const triple::Tally sample = pass(samples, probe_entries, probe_entries / 4);
  const double row_entries = static_cast<double>(sample.entries) / samples;
  double inner = table_margin * static_cast<double>(sample.inner_entries) / samples;
  double outer = table_margin * row_entries;
  // Tables in a team's memory are so much faster that they are worth some rows that overflow.
  const double excess =
      static_cast<double>(triple::shape_for<Shape>(inner, middle_columns).bytes() +
                          triple::shape_for<Shape>(outer, columns).bytes()) /
      (triple::team_bytes - 256);
  if (tuning::on_gpu && excess > 1 && excess * least_table_margin < table_margin) {
    inner /= excess;
    outer /= excess;
  }

  std::vector<Csr<Scalar>> stores;
  kernel.stride = 1;
  kernel.capacity = static_cast<Offset>(store_margin * row_entries * rows) + (1 << 15);
  for (Index count = rows; count > 0; count = length(pending)) {
    const auto store_columns = allocate<Index>("polychrome::triple::store", kernel.capacity);
    const auto store_values = allocate<Scalar>("polychrome::triple::store", kernel.capacity);
    stores.push_back({{}, store_columns, store_values});
    kernel.store = {store_columns.data(), store_values.data()};
    const triple::Tally tally = pass(count, inner, outer);
    kernel.listed = IndexMap(pending);
    if (tally.overflowed > 0) {
      inner = 3.0 * kernel.inner.slots;
      outer = 3.0 * kernel.outer.slots;
    }
    // The row that crossed the end of the store is counted in part.
    kernel.capacity = std::max<Offset>(tally.entries - kernel.capacity, 0) + kernel.outer.slots +
                      tally.overflowed * static_cast<Offset>(4 * row_entries);
  }
  return triple::collect(exec, lengths, stored.data());
}

#define POLYCHROME_INSTANTIATE(Scalar) template struct TripleProduct<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
