#include <algorithm>
#include <limits>

#include <polychrome/core/pinned_scalar.hpp>
#include <polychrome/primitives/dense.hpp>
#include <polychrome/primitives/dense/across.hpp>
#include <polychrome/primitives/dense/along.hpp>
#include <polychrome/primitives/dense/expand.hpp>
#include <polychrome/primitives/faults.hpp>

namespace polychrome::primitives {
namespace {

/// Lines this short, or a matrix this small, are read in the sparse order even if that is strided:
/// the cache makes up for it, and one kernel does the work of three.
constexpr Index short_line = 16;
constexpr Offset small_matrix = tuning::on_gpu ? 1 << 20 : 1 << 12;

/// GPU teams that must fit a multiprocessor.
constexpr int resident = 8;

/// Up to one element in this many, nonzeros are fetched one by one.
constexpr Offset sparse_share = 10;

constexpr Offset no_limit = std::numeric_limits<Offset>::max();

template <class Value>
void check_dense(const DenseMatrix<Value>& dense) {
  const Offset needed = span_of(dense.layout);
  const auto size = static_cast<Offset>(dense.values.extent(0));
  check_array(dense.values.data(), size, std::max(size, needed), "The dense matrix");
}

void check_offsets(const DenseLines& lines, Format format, const ConstIndices& offsets, int base) {
  if (format != Format::csr && format != Format::csc)
    throw ArgumentError(Fault::bad_value, "The format must be CSR or CSC.");
  check_base(base);
  check_array(offsets, lines.count > 0 || offsets.size() != 0 ? lines.count + 1 : 0, "offsets");
}

/// Whichever of the two is written, the other must not change under the kernels.
template <class Value, class Other>
void check_outside(const DenseMatrix<Value>& dense, const Other& other) {
  std::size_t bytes = other.size();
  if constexpr (Kokkos::is_view<Other>::value) {
    bytes *= sizeof(Value);
  } else {
    bytes *= other.is_wide() ? sizeof(std::int64_t) : sizeof(std::int32_t);
  }
  check_apart(dense.values.data(), span_of(dense.layout) * sizeof(Value), other.data(), bytes,
              "The dense and the sparse matrix");
}

template <class DenseValue, class SparseValue>
DenseLines checked_lines(const DenseMatrix<DenseValue>& dense,
                         const CompressedMatrix<SparseValue>& sparse) {
  check_dense(dense);
  const DenseLines lines(dense.layout, sparse.format);
  check_offsets(lines, sparse.format, sparse.offsets, sparse.base);
  check_array(sparse.indices, sparse.indices.size(), "indices");
  check_array(sparse.values, sparse.indices.size(), "values");
  check_outside(dense, sparse.offsets);
  check_outside(dense, sparse.indices);
  check_outside(dense, sparse.values);
  return lines;
}

Offset largest_in(const ConstIndices& indices) {
  return indices.is_wide() ? no_limit : std::numeric_limits<Index>::max();
}

bool goes_across(const DenseLines& lines) {
  return lines.position_stride != 1 && lines.length > short_line && lines.elements() > small_matrix;
}

/// The nonzeros to set aside, if the result has this capacity. It does not pay for a matrix that
/// stays in a GPU's cache, nor for very few nonzeros, nor for so many that reading all is no
/// dearer.
Offset shelf_size(const DenseLines& lines, Offset capacity, Offset element_bytes) {
  constexpr Offset cached_bytes = 1 << 25;
  const bool pays = tuning::on_gpu && lines.elements() * element_bytes > cached_bytes &&
                    capacity * element_bytes > lines.elements() / 8 &&
                    capacity < lines.elements() / 3;
  return pays ? std::min<Offset>(capacity, std::numeric_limits<Index>::max()) : 0;
}

/// Calls work(flag as a constant). It is always false on a CPU.
template <class Work>
void with_gpu_flag(bool flag, const Work& work) {
  if (flag) return work(std::bool_constant<tuning::on_gpu>());
  work(std::false_type());
}

/// What the counting step leaves for the filling step.
struct Marks {
  Scratch<MaskWord> words;
  Scratch<Offset> starts;
};

void write_empty_lines(const Execution& exec, const DenseLines& lines,
                       const OffsetWriter& offsets) {
  for_each(
      exec, "polychrome::dense::empty_lines", lines.count + 1,
      KOKKOS_LAMBDA(Index line) { offsets.write(line, 0); });
}

template <class Scalar>
Marks queue_count(const Execution& exec, const DenseLines& lines, const Scalar* dense,
                  const OffsetWriter& offsets, const across::Shelf<Scalar>& shelf = {}) {
  if (lines.elements() == 0) {
    write_empty_lines(exec, lines, offsets);
    return {};
  }
  if (!goes_across(lines)) {
    const Offset threads = along::threads_for(lines);
    Marks marks{{exec, threads}, {exec, threads / tuning::warp_size}};
    for_each_with_total<resident>(
        exec, "polychrome::dense::count_along", threads,
        along::Count<Scalar>{lines, dense, offsets, marks.words.data(), marks.starts.data()});
    return marks;
  }
  const across::Runs runs(lines);
  Marks marks{{exec, runs.words()}, {exec, runs.count()}};
  with_gpu_flag(shelf.size > 0, [&](auto shelves) {
    const across::Mark<Scalar, shelves.value> mark{runs, dense, marks.words.data(),
                                                   marks.starts.data(), shelf};
    for_each_thread<resident>(exec, "polychrome::dense::mark_across", mark.threads(), 4, mark);
  });
  const across::AddUp add_up{runs, marks.starts.data(), offsets};
  for_each_with_total<resident>(exec, "polychrome::dense::add_up", add_up.threads(), add_up);
  return marks;
}

template <class Scalar>
void queue_fill(const Execution& exec, const DenseLines& lines, const Scalar* dense,
                const Marks& marks, const EntryWriter<Scalar>& entries,
                const across::Shelf<Scalar>& shelf = {}) {
  if (lines.elements() == 0 || entries.indices.size() == 0) return;
  if (goes_across(lines)) {
    const bool is_crowded = entries.indices.size() > lines.elements() / sparse_share;
    with_gpu_flag(is_crowded && shelf.size == 0, [&](auto stashes) {
      const across::Fill<Scalar, stashes.value> fill{across::Runs(lines), dense, marks.words.data(),
                                                     marks.starts.data(), shelf, entries};
      for_each_thread<resident>(exec, "polychrome::dense::fill_across", fill.threads(),
                                least_threaded_words, fill);
    });
  } else {
    for_each_thread<12>(
        exec, "polychrome::dense::fill_along", along::threads_for(lines), least_threaded_words,
        along::Fill<Scalar>{lines, dense, marks.words.data(), marks.starts.data(), entries});
  }
}

template <class Scalar>
void queue_conversion(const Execution& exec, const DenseLines& lines, const Scalar* dense,
                      const OffsetWriter& offsets, const CompressedMatrix<Scalar>& sparse) {
  const EntryWriter<Scalar> entries{sparse.indices, sparse.values.data(), sparse.base};
  if (lines.elements() == 0) {
    write_empty_lines(exec, lines, offsets);
  } else if (goes_across(lines)) {
    const Offset room = shelf_size(lines, entries.indices.size(), sizeof(Scalar));
    const bool pays = room > 0;
    const Scratch<Scalar> values(exec, room);
    const Scratch<Index> places(exec, pays ? across::Runs(lines).words() : 0);
    const Scratch<Offset> taken(exec, pays ? 1 : 0);
    if (pays) zero_bytes(exec, taken.data(), sizeof(Offset));
    const across::Shelf<Scalar> shelf{values.data(), static_cast<Index>(values.size()),
                                      taken.data(), places.data()};
    queue_fill(exec, lines, dense, queue_count(exec, lines, dense, offsets, shelf), entries, shelf);
  } else {
    for_each_with_total<resident>(exec, "polychrome::dense::convert_along",
                                  along::threads_for(lines),
                                  along::Convert<Scalar>{lines, dense, offsets, entries});
  }
}

/// Runs queue(writer of the offsets), and waits for the count.
template <class Queue>
Offset await_count(const Execution& exec, const Indices& offsets, int base, const Queue& queue) {
  check_queued(exec);
  PinnedScalar total;
  queue(OffsetWriter{offsets, base, Indices(total.slot(), 1), no_limit});
  const Offset entries = total.await(exec);
  if (entries > largest_in(offsets) - base) {
    throw Error(message("The matrix has ", entries, " nonzeros, so its offsets need 64 bits."));
  }
  return entries;
}

}  // namespace

Offset span_of(const DenseLayout& layout) {
  check_dimension(layout.rows, "rows");
  check_dimension(layout.columns, "columns");
  const bool is_row_major = layout.order == Order::row_major;
  if (!is_row_major && layout.order != Order::column_major)
    throw ArgumentError(Fault::bad_value, "The order must be row-major or column-major.");
  const Offset inner = is_row_major ? layout.columns : layout.rows;
  const Offset outer = is_row_major ? layout.rows : layout.columns;
  if (layout.leading_dimension < inner) {
    throw ArgumentError(Fault::bad_leading_dimension, "The leading dimension is ",
                        layout.leading_dimension, ", but must be at least ", inner, ".");
  }
  if (inner == 0 || outer == 0) return 0;
  // Far beyond any memory, and low enough that no address can overflow.
  constexpr Offset largest_span = Offset{1} << 50;
  if (layout.leading_dimension > largest_span / outer) {
    throw ArgumentError(Fault::size_too_large, "A dense matrix of ", layout.rows, " by ",
                        layout.columns, " with a leading dimension of ", layout.leading_dimension,
                        " takes over 2^50 elements.");
  }
  return (outer - 1) * layout.leading_dimension + inner;
}

struct NonzeroMap::State {
  Execution exec;
  DenseLayout layout;
  DenseLines lines;
  int base;
  Marks marks;
  Offset entries;
};

template <class Scalar>
NonzeroMap::NonzeroMap(const Execution& exec, const DenseMatrix<const Scalar>& dense, Format format,
                       const Indices& offsets, int base) {
  check_dense(dense);
  const DenseLines lines(dense.layout, format);
  check_offsets(lines, format, offsets, base);
  check_outside(dense, offsets);
  Marks marks;
  const Offset count = await_count(exec, offsets, base, [&](const OffsetWriter& writer) {
    marks = queue_count(exec, lines, dense.values.data(), writer);
  });
  state_ = std::make_shared<State>(State{exec, dense.layout, lines, base, marks, count});
}

Offset NonzeroMap::entries() const {
  return state_->entries;
}

template <class Scalar>
void NonzeroMap::fill(const DenseMatrix<const Scalar>& dense, const Indices& indices,
                      const Array<Scalar>& values) const {
  check_dense(dense);
  const DenseLayout& counted = state_->layout;
  const DenseLayout& given = dense.layout;
  if (given.rows != counted.rows || given.columns != counted.columns ||
      given.order != counted.order || given.leading_dimension != counted.leading_dimension) {
    throw ArgumentError(Fault::size_mismatch,
                        "The dense matrix has another layout than the one that was counted.");
  }
  check_array(indices, entries(), "indices");
  check_array(values, entries(), "values");
  check_outside(dense, indices);
  check_outside(dense, values);
  queue_fill(state_->exec, state_->lines, dense.values.data(), state_->marks,
             EntryWriter<Scalar>{indices, values.data(), state_->base});
}

template <class Scalar>
Offset dense_to_sparse(const Execution& exec, const DenseMatrix<const Scalar>& dense,
                       const CompressedMatrix<Scalar>& sparse) {
  const DenseLines lines = checked_lines(dense, sparse);
  return await_count(exec, sparse.offsets, sparse.base, [&](const OffsetWriter& writer) {
    queue_conversion(exec, lines, dense.values.data(), writer, sparse);
  });
}

template <class Scalar>
void dense_to_sparse(const Execution& exec, const DenseMatrix<const Scalar>& dense,
                     const CompressedMatrix<Scalar>& sparse, const Indices& count) {
  const DenseLines lines = checked_lines(dense, sparse);
  check_array(count, 1, "count");
  const Offset largest = std::min(largest_in(count), largest_in(sparse.offsets) - sparse.base);
  queue_conversion(exec, lines, dense.values.data(),
                   OffsetWriter{sparse.offsets, sparse.base, count, largest}, sparse);
}

template <class Scalar>
void sparse_to_dense(const Execution& exec, const CompressedMatrix<const Scalar>& sparse,
                     const DenseMatrix<Scalar>& dense) {
  const DenseLines lines = checked_lines(dense, sparse);
  if (lines.elements() == 0) return;
  const DenseLines as_stored(dense.layout,
                             dense.layout.order == Order::row_major ? Format::csr : Format::csc);
  for_each_thread<resident>(exec, "polychrome::dense::clear",
                            threads_sharing(lines.elements(), word_bits), least_threaded_words,
                            expand::Clear<Scalar>{as_stored, dense.values.data()});
  using PlaceEntries = expand::PlaceEntries<Scalar>;
  const Offset threads = larger(threads_sharing(sparse.indices.size(), PlaceEntries::share),
                                threads_sharing(lines.count, Flaws::rows_per_thread));
  with_flaws(exec, Primitive::sparse_to_dense, [&](const Flaws& flaws) {
    for_each_thread<resident>(
        exec, "polychrome::dense::place_entries", threads, 8,
        PlaceEntries{lines, sparse.offsets, sparse.indices, sparse.values.data(), sparse.base,
                     dense.values.data(), flaws});
  });
}

#define POLYCHROME_INSTANTIATE(Scalar)                                                        \
  template NonzeroMap::NonzeroMap(const Execution&, const DenseMatrix<const Scalar>&, Format, \
                                  const Indices&, int);                                       \
  template void NonzeroMap::fill(const DenseMatrix<const Scalar>&, const Indices&,            \
                                 const Array<Scalar>&) const;                                 \
  template Offset dense_to_sparse(const Execution&, const DenseMatrix<const Scalar>&,         \
                                  const CompressedMatrix<Scalar>&);                           \
  template void dense_to_sparse(const Execution&, const DenseMatrix<const Scalar>&,           \
                                const CompressedMatrix<Scalar>&, const Indices&);             \
  template void sparse_to_dense(const Execution&, const CompressedMatrix<const Scalar>&,      \
                                const DenseMatrix<Scalar>&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)
#undef POLYCHROME_INSTANTIATE

}  // namespace polychrome::primitives
