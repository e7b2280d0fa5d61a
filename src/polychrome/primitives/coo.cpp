#include <polychrome/primitives/coo.hpp>
#include <polychrome/primitives/expansion.hpp>
#include <polychrome/primitives/faults.hpp>
#include <polychrome/primitives/segment_sort.hpp>
#include <polychrome/primitives/write_offsets.hpp>

namespace polychrome::primitives {
namespace {

/// The entries whose rows one thread checks, or finds, each from the row of the one before.
constexpr Offset entries_per_thread = tuning::on_gpu ? 8 : 4096;

void check_sortable(Offset entries) {
  check_dimension(entries, "The number of entries");
}

void check_offsets(const ConstIndices& offsets, Offset count, Offset entries, int base,
                   const char* name) {
  check_array(offsets, count > 0 || offsets.size() != 0 ? count + 1 : 0, name);
  check_fits(entries + base, offsets, name);
}

void check_rows(Offset rows, const ConstIndices& row_indices, const ConstIndices& row_offsets,
                int base) {
  check_dimension(rows, "rows");
  check_base(base);
  check_array(row_indices, rows > 0 ? row_indices.size() : 0, "row_indices");
  check_offsets(row_offsets, rows, row_indices.size(), base, "row_offsets");
}

template <class Span>
void check_triplets(const BasicCooPattern<Span>& coo) {
  check_dimension(coo.rows, "rows");
  check_dimension(coo.columns, "columns");
  check_base(coo.base);
  const bool has_room = coo.rows > 0 && coo.columns > 0;
  check_array(coo.column_indices, has_room ? coo.entries() : 0, "column_indices");
  check_array(coo.row_indices, coo.entries(), "row_indices");
  check_sortable(coo.entries());
}

void check_permutation(const Indices& permutation, Offset entries) {
  check_array(permutation, permutation.size() != 0 ? entries : 0, "permutation");
}

template <class Queue>
void with_flaws_if(Contents contents, const Execution& exec, Primitive primitive,
                   const Queue& queue) {
  if (contents == Contents::checked) return with_flaws(exec, primitive, queue);
  queue(Flaws());
}

/// Entries in any order.
struct Triplets {
  Offset major_count;
  Offset minor_count;
  ConstIndices majors;
  ConstIndices minors;
  ValueWords<const void> values;
  int base;
  Flaws flaws;
};

/// Room for two keys an entry. Until the sort, the second half is two arrays of indices.
class KeyMemory {
 public:
  KeyMemory(const Execution& exec, Offset entries) : keys_(exec, 2 * entries), entries_(entries) {}

  SortKey* keys() const { return keys_.data(); }
  SortKey* spare_keys() const { return keys_.data() + entries_; }
  Index* tickets() const { return reinterpret_cast<Index*>(spare_keys()); }
  Indices row_indices() const { return {tickets() + entries_, entries_}; }

 private:
  Scratch<SortKey> keys_;
  Offset entries_;
};

/// Deals the entries out to their segments, whose offsets it writes, and then sorts each. An entry
/// whose major index is out of range is left out.
void sort_triplets(const Execution& exec, const Triplets& triplets, const KeyMemory& memory,
                   const Indices& offsets, const SortedEntries& sorted, KeyFormat format = {}) {
  if (offsets.size() == 0) return;
  const Offset entries = triplets.minors.size();
  const Offset segment_count = offsets.size() - 1;
  const Scratch<Index> size_memory(exec, segment_count);
  zero_bytes(exec, size_memory.data(), bytes_of(size_memory.view()));
  Index* const sizes = size_memory.data();
  Index* const tickets = memory.tickets();
  for_whole_teams(
      exec, "polychrome::sort_triplets::count", entries, KOKKOS_LAMBDA(Offset k) {
        const Offset major = k < entries ? triplets.majors[k] : -1;
        const bool is_valid = k < entries && triplets.flaws.check_index(major, triplets.base,
                                                                        triplets.major_count, k);
        const Index segment =
            is_valid ? static_cast<Index>(major - triplets.base) >> format.shift : no_index;
        // Neighbours in one segment take their tickets together, which spares a hub's counter.
        const Subgroup warp = Subgroup::warp();
        const int lane = warp.member();
        const Index before = warp.value_of(segment, larger(lane - 1, 0));
        const std::uint64_t heads = warp.votes(lane == 0 || before != segment);
        const int head = highest_bit(heads << (63 - lane)) - (63 - lane);
        const Index count = smaller(lowest_bit(heads >> lane >> 1) + 1, warp.size() - lane);
        Index first = 0;
        if (is_valid && lane == head) first = Kokkos::atomic_fetch_add(sizes + segment, count);
        first = warp.value_of(first, head);
        if (k < entries) tickets[k] = is_valid ? first + lane - head : no_index;
      });
  write_offsets(exec, "polychrome::sort_triplets::offsets", segment_count, Sizes{sizes}, offsets,
                triplets.base);
  if (entries == 0) return;

  SortKey* const keys = memory.keys();
  for_whole_teams(
      exec, "polychrome::sort_triplets::deal", entries, KOKKOS_LAMBDA(Offset k) {
        if (k >= entries) return;
        const Index ticket = tickets[k];
        const Offset major = Offset{low_bits(triplets.majors, k)} - triplets.base;
        const Offset minor = triplets.minors[k];
        const SortKey key = format.key(major, static_cast<std::uint32_t>(minor), k);
        if (ticket != no_index) keys[offsets[major >> format.shift] - triplets.base + ticket] = key;
        triplets.flaws.check_index(minor, triplets.base, triplets.minor_count, k);
      });
  sort_segments(exec, {{offsets, entries, triplets.base},
                       static_cast<Index>(segment_count),
                       format,
                       keys,
                       memory.spare_keys(),
                       false,
                       triplets.values,
                       {},
                       sorted});
}

void sort_rows(const Execution& exec, const MutableCsrPattern& csr, const Indices& permutation,
               const ValueWords<void>& values) {
  const Offset entries = csr.column_indices.size();
  if (entries == 0) return;
  const KeyMemory memory(exec, entries);
  const auto saved = borrow_bytes(exec, values.bytes());
  with_flaws(exec, Primitive::sort_csr, [&](const Flaws& flaws) {
    sort_segments(exec, {{csr.row_offsets, entries, csr.base},
                         static_cast<Index>(csr.rows),
                         {},
                         memory.keys(),
                         memory.spare_keys(),
                         true,
                         values.as_input(),
                         values.at(saved.get()),
                         {{}, csr.column_indices, permutation, values},
                         flaws,
                         csr.columns});
  });
}

void sort_in_place(const Execution& exec, const MutableCooPattern& coo, Order order,
                   const Indices& permutation, const ValueWords<void>& values) {
  if (order != Order::row_major && order != Order::column_major)
    throw ArgumentError(Fault::bad_value, "order is neither row_major nor column_major.");
  if (coo.entries() == 0) return;
  const bool by_row = order == Order::row_major;
  const Offset major_count = by_row ? coo.rows : coo.columns;
  const Offset minor_count = by_row ? coo.columns : coo.rows;
  const Indices& majors = by_row ? coo.row_indices : coo.column_indices;
  const Indices& minors = by_row ? coo.column_indices : coo.row_indices;
  // No more segments than entries, however large the matrix.
  KeyFormat format;
  while (major_count >> format.shift > coo.entries()) ++format.shift;
  const Scratch<Index> offsets(exec, ((major_count - 1) >> format.shift) + 2);

  const auto bytes = static_cast<Offset>(values.bytes());
  const Scratch<char> saved(exec, bytes);
  Kokkos::deep_copy(exec, saved.view(), Array<char>(values.words.as<char>(), bytes));
  with_flaws(exec, Primitive::sort_coo, [&](const Flaws& flaws) {
    sort_triplets(exec,
                  {major_count, minor_count, majors, minors, values.at(saved.data()).as_input(),
                   coo.base, flaws},
                  KeyMemory(exec, coo.entries()), offsets.view(),
                  {majors, minors, permutation, values}, format);
  });
}

void transpose(const Execution& exec, const CsrPattern& csr, const ValueWords<const void>& values,
               const Indices& column_offsets, const SortedEntries& sorted, Contents contents) {
  check_offsets(column_offsets, csr.columns, csr.entries(), csr.base, "column_offsets");
  check_array(sorted.minors, csr.entries(), "row_indices");
  const KeyMemory memory(exec, csr.entries());
  with_flaws_if(contents, exec, Primitive::csr_to_csc, [&](const Flaws& flaws) {
    queue_expansion(exec, csr.rows, csr.row_offsets, memory.row_indices(), csr.base, flaws);
    sort_triplets(
        exec,
        {csr.columns, csr.rows, csr.column_indices, memory.row_indices(), values, csr.base, flaws},
        memory, column_offsets, sorted);
  });
}

void check_sortable(const CsrPattern& csr) {
  check_shape(csr);
  check_sortable(csr.entries());
}

CsrPattern as_input(const MutableCsrPattern& csr) {
  return {csr.rows, csr.columns, csr.row_offsets, csr.column_indices, csr.base};
}

/// Calls visit(k) for a thread's share of the entries.
template <class Visit>
KOKKOS_FORCEINLINE_FUNCTION void for_own_entries(Offset thread, Offset entries,
                                                 const Visit& visit) {
  constexpr Offset per_warp = entries_per_thread * tuning::warp_size;
  const Offset first = thread / tuning::warp_size * per_warp;
  const Offset end = smaller(first + per_warp, entries);
  for (Offset k = first + thread % tuning::warp_size; k < end; k += tuning::warp_size) visit(k);
}

void queue_compression(const Execution& exec, Offset rows, const ConstIndices& row_indices,
                       const Indices& row_offsets, int base, const Flaws& flaws) {
  // Each thread searches all the entries for the start of one group of rows. The other rows need
  // only a short search between two such starts. Few rows take least time with no groups.
  const int group_bits = !tuning::on_gpu ? 5 : (rows < 1 << 18 ? 0 : 3);
  constexpr int warp_groups = tuning::on_gpu ? tuning::warp_size - 1 : 1;
  const int warp_rows = warp_groups << group_bits;
  const Offset searchers = divide_up<Offset>(rows + 1, warp_rows) * tuning::warp_size;
  const Offset checked = flaws.word != nullptr ? row_indices.size() : 0;
  for_whole_teams(
      exec, "polychrome::compress_rows",
      larger(searchers, threads_sharing(checked, entries_per_thread)),
      KOKKOS_LAMBDA(Offset thread) {
        for_own_entries(thread, checked, [&](Offset k) {
          const Offset row = row_indices[k];
          const Offset next = row_indices[smaller(k + 1, checked - 1)];
          if (flaws.check_index(row, base, rows, k) && next < row) flaws.note(Flaw::order, k + 1);
        });
        if (thread >= searchers) return;
        const auto start_of = [&](Offset row, Offset low, Offset high) {
          return partition_point(low, high,
                                 [&](Offset k) { return low_bits(row_indices, k) < row + base; });
        };
        const Subgroup warp = Subgroup::warp();
        const Offset first = thread / tuning::warp_size * warp_rows;
        const Offset start = start_of(first + (warp.member() << group_bits), 0, row_indices.size());
        const Offset end =
            tuning::on_gpu ? 0 : start_of(first + warp_rows, start, row_indices.size());
        for (int i = warp.member(); i < warp_rows + warp.member(); i += warp.size()) {
          const int group = smaller(i >> group_bits, warp_groups - 1);
          const Offset low = warp.value_of(start, group);
          const Offset high = tuning::on_gpu ? warp.value_of(start, group + 1) : end;
          if (i >= warp_rows || first + i > rows) continue;
          row_offsets.set(first + i,
                          base + (i == group << group_bits ? low : start_of(first + i, low, high)));
        }
      });
}

}  // namespace

void queue_expansion(const Execution& exec, Offset rows, const ConstIndices& row_offsets,
                     const Indices& row_indices, int base, const Flaws& flaws) {
  const Offset entries = row_indices.size();
  const Offset checked = flaws.word != nullptr ? rows : 0;
  const Offset threads = larger(threads_sharing(entries, entries_per_thread),
                                threads_sharing(checked, Flaws::rows_per_thread));
  for_whole_teams(
      exec, "polychrome::expand_rows", threads, KOKKOS_LAMBDA(Offset thread) {
        Offset row = 0;
        Offset step = rows;
        for_own_entries(thread, entries, [&](Offset k) {
          const auto ends_before = [&](Offset i) { return row_offsets[i + 1] <= k + base; };
          while (row + step < rows && ends_before(row + step - 1)) {
            row += step;
            step *= 2;
          }
          row = partition_point(row, smaller(row + step, rows) - 1, ends_before);
          row_indices.set(k, row + base);
          step = 1;
        });
        flaws.check_rows({row_offsets, entries, base}, rows, thread);
      });
}

void compress_rows(const Execution& exec, Offset rows, const ConstIndices& row_indices,
                   const Indices& row_offsets, int base, Contents contents) {
  check_rows(rows, row_indices, row_offsets, base);
  if (row_offsets.size() == 0) return;
  with_flaws_if(contents, exec, Primitive::compress_rows, [&](const Flaws& flaws) {
    queue_compression(exec, rows, row_indices, row_offsets, base, flaws);
  });
}

void expand_rows(const Execution& exec, Offset rows, const ConstIndices& row_offsets,
                 const Indices& row_indices, int base) {
  check_rows(rows, row_indices, row_offsets, base);
  with_flaws(exec, Primitive::expand_rows, [&](const Flaws& flaws) {
    queue_expansion(exec, rows, row_offsets, row_indices, base, flaws);
  });
}

template <class Scalar>
void coo_to_csr(const Execution& exec, const CooPattern& coo, const ConstArray<Scalar>& values,
                const Indices& row_offsets, const Indices& column_indices,
                const Array<Scalar>& csr_values) {
  check_triplets(coo);
  check_array(values, coo.entries(), "values");
  check_offsets(row_offsets, coo.rows, coo.entries(), coo.base, "row_offsets");
  check_array(column_indices, coo.entries(), "The CSR matrix's column_indices");
  check_array(csr_values, coo.entries(), "csr_values");
  check_apart(values, csr_values, "values and csr_values");
  with_flaws(exec, Primitive::coo_to_csr, [&](const Flaws& flaws) {
    sort_triplets(exec,
                  {coo.rows, coo.columns, coo.row_indices, coo.column_indices, words_of(values),
                   coo.base, flaws},
                  KeyMemory(exec, coo.entries()), row_offsets,
                  {{}, column_indices, {}, words_of(csr_values)});
  });
}

template <class Scalar>
void sort_csr(const Execution& exec, const MutableCsrPattern& csr, const Array<Scalar>& values) {
  check_sortable(as_input(csr));
  check_array(values, csr.column_indices.size(), "values");
  sort_rows(exec, csr, {}, words_of(values));
}

void sort_csr_pattern(const Execution& exec, const MutableCsrPattern& csr,
                      const Indices& permutation) {
  check_sortable(as_input(csr));
  check_permutation(permutation, csr.column_indices.size());
  sort_rows(exec, csr, permutation, {});
}

template <class Scalar>
void sort_coo(const Execution& exec, const MutableCooPattern& coo, Order order,
              const Array<Scalar>& values) {
  check_triplets(coo);
  check_array(values, coo.entries(), "values");
  sort_in_place(exec, coo, order, {}, words_of(values));
}

void sort_coo_pattern(const Execution& exec, const MutableCooPattern& coo, Order order,
                      const Indices& permutation) {
  check_triplets(coo);
  check_permutation(permutation, coo.entries());
  sort_in_place(exec, coo, order, permutation, {});
}

template <class Scalar>
void csr_to_csc(const Execution& exec, const CsrPattern& csr, const ConstArray<Scalar>& values,
                const Indices& column_offsets, const Indices& row_indices,
                const Array<Scalar>& csc_values) {
  check_sortable(csr);
  check_array(values, csr.entries(), "values");
  check_array(csc_values, csr.entries(), "csc_values");
  check_apart(values, csc_values, "values and csc_values");
  transpose(exec, csr, words_of(values), column_offsets,
            {{}, row_indices, {}, words_of(csc_values)}, Contents::checked);
}

void csr_to_csc_pattern(const Execution& exec, const CsrPattern& csr, const Indices& column_offsets,
                        const Indices& row_indices, const Indices& permutation, Contents contents) {
  check_sortable(csr);
  check_permutation(permutation, csr.entries());
  transpose(exec, csr, {}, column_offsets, {{}, row_indices, permutation, {}}, contents);
}

#define POLYCHROME_INSTANTIATE(Scalar)                                                             \
  template void coo_to_csr<Scalar>(const Execution&, const CooPattern&, const ConstArray<Scalar>&, \
                                   const Indices&, const Indices&, const Array<Scalar>&);          \
  template void sort_csr<Scalar>(const Execution&, const MutableCsrPattern&,                       \
                                 const Array<Scalar>&);                                            \
  template void sort_coo<Scalar>(const Execution&, const MutableCooPattern&, Order,                \
                                 const Array<Scalar>&);                                            \
  template void csr_to_csc<Scalar>(const Execution&, const CsrPattern&, const ConstArray<Scalar>&, \
                                   const Indices&, const Indices&, const Array<Scalar>&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome::primitives
