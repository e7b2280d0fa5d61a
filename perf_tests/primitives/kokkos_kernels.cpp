// Kokkos Kernels' sort, transpose and conversion from COO, and on a CPU its ILU and its solve.
#if POLYCHROME_HAVE_KOKKOS_KERNELS
#include <KokkosKernels_Handle.hpp>
#include <KokkosSparse_SortCrs.hpp>
#include <KokkosSparse_Utils.hpp>
#include <KokkosSparse_coo2crs.hpp>
#include <KokkosSparse_spiluk.hpp>
#include <KokkosSparse_sptrsv.hpp>

#include <polychrome/core/array.hpp>
#include <polychrome/core/error.hpp>

#include "library_under_test.hpp"

namespace polychrome::bench {
namespace {

template <class Real>
struct PeerCsr {
  Array<int> offsets;
  Array<int> indices;
  Array<Real> values;

  int rows() const { return length(offsets) - 1; }
  void sort(int columns) const {
    KokkosSparse::sort_crs_matrix(Execution(), offsets, indices, values, columns);
  }
};

template <class Real>
PeerCsr<Real> viewed(const Compressed& matrix) {
  return {Array<int>(matrix.offsets, matrix.offsets != nullptr ? matrix.rows + 1 : 0),
          Array<int>(matrix.indices, matrix.entries),
          Array<Real>(static_cast<Real*>(matrix.values), matrix.entries)};
}

/// Its transposed rows come in any order, so they are then sorted.
template <class Real>
Prepared prepare_transpose(const Task& task) {
  return {[&task, from = viewed<Real>(task.sparse), to = viewed<Real>(task.other)] {
    using Ints = Array<int>;
    Kokkos::deep_copy(Execution(), to.offsets, 0);
    KokkosSparse::Impl::transpose_matrix<Ints, Ints, Array<Real>, Ints, Ints, Array<Real>, Ints,
                                         Execution>(task.sparse.rows, task.sparse.columns,
                                                    from.offsets, from.indices, from.values,
                                                    to.offsets, to.indices, to.values);
    to.sort(task.other.columns);
  }};
}

/// It is not charged for sorting the rows.
template <class Real>
Prepared prepare_triplets(const Task& task) {
  constexpr int most_rows = 5000;
  if (task.sparse.rows > most_rows) throw Error("not run: it allocates a table for each row");
  const auto convert = [&task, from = viewed<Real>(task.other)] {
    const Array<int> rows(const_cast<int*>(task.row_indices), task.other.entries);
    return KokkosSparse::coo2crs(task.sparse.rows, task.sparse.columns, rows, from.indices,
                                 from.values);
  };
  const auto made = std::make_shared<decltype(convert())>();
  return {[convert, made] { *made = convert(); },
          {},
          [&task, made] {
            const auto to = viewed<Real>(task.sparse);
            Kokkos::deep_copy(to.offsets, made->graph.row_map);
            Kokkos::deep_copy(to.indices, made->graph.entries);
            Kokkos::deep_copy(to.values, made->values);
            to.sort(task.sparse.columns);
          }};
}

#if !POLYCHROME_GPU

using KokkosSparse::Experimental::SPTRSVAlgorithm;
template <class Real>
using Handle = KokkosKernels::Experimental::KokkosKernelsHandle<int, int, Real, Execution,
                                                                MemorySpace, MemorySpace>;

/// L or U alone, as the library wants them. L stores its diagonal of ones.
template <class Real>
PeerCsr<Real> triangle_of(const PeerCsr<Real>& both, bool is_lower) {
  std::vector<int> offsets{0};
  std::vector<int> indices;
  std::vector<Real> values;
  for (int row = 0; row < both.rows(); ++row) {
    for (int k = both.offsets(row); k < both.offsets(row + 1); ++k) {
      const int column = both.indices(k);
      if (is_lower ? column > row : column < row) continue;
      indices.push_back(column);
      values.push_back(is_lower && column == row ? 1 : both.values(k));
    }
    offsets.push_back(static_cast<int>(indices.size()));
  }
  const Execution exec;
  return {to_device(exec, "bench::offsets", offsets), to_device(exec, "bench::indices", indices),
          to_device(exec, "bench::values", values)};
}

/// spiluk fills a table with as many rows as its widest level, each as long as the matrix's.
template <class Real>
void require_room_for_spiluk(const PeerCsr<Real>& lower) {
  constexpr double most_gigabytes = 8;
  std::vector<int> levels(lower.rows());
  std::vector<int> widths(lower.rows());
  for (int row = 0; row < lower.rows(); ++row) {
    for (int k = lower.offsets(row); k < lower.offsets(row + 1) - 1; ++k) {
      levels[row] = std::max(levels[row], levels[lower.indices(k)] + 1);
    }
    ++widths[levels[row]];
  }
  const double gigabytes = 4e-9 * *std::max_element(widths.begin(), widths.end()) * lower.rows();
  if (gigabytes > most_gigabytes) {
    throw Error(message("not run: it needs ", std::round(gigabytes), " GB"));
  }
}

template <class Real>
Prepared prepare_ilu0(const Task& task) {
  auto a = viewed<Real>(task.sparse);
  auto l = triangle_of(a, /*is_lower=*/true);
  auto u = triangle_of(a, /*is_lower=*/false);
  require_room_for_spiluk(l);
  const auto handle = std::make_shared<Handle<Real>>();
  const auto analyse = [=]() mutable {
    handle->create_spiluk_handle(KokkosSparse::Experimental::SPILUKAlgorithm::SEQLVLSCHD_TP1,
                                 a.rows(), length(l.indices), length(u.indices));
    KokkosSparse::spiluk_symbolic(handle.get(), 0, a.offsets, a.indices, l.offsets, l.indices,
                                  u.offsets, u.indices);
  };
  const auto factor = [=]() mutable {
    KokkosSparse::spiluk_numeric(handle.get(), 0, a.offsets, a.indices, a.values, l.offsets,
                                 l.indices, l.values, u.offsets, u.indices, u.values);
  };
  const auto deliver = [=] {
    Real* next = a.values.data();
    for (int row = 0; row < a.rows(); ++row) {
      next = std::copy(l.values.data() + l.offsets(row), l.values.data() + l.offsets(row + 1) - 1,
                       next);
      next =
          std::copy(u.values.data() + u.offsets(row), u.values.data() + u.offsets(row + 1), next);
    }
  };
  return {factor, analyse, deliver};
}

template <class Real, SPTRSVAlgorithm algorithm>
Prepared prepare_solve(const Task& task) {
  const bool is_lower = task.operation == Operation::solve_lower;
  const auto t = triangle_of(viewed<Real>(task.sparse), is_lower);
  const ConstArray<Real> b(static_cast<const Real*>(task.x), t.rows());
  const Array<Real> x(static_cast<Real*>(task.y), t.rows());
  const auto handle = std::make_shared<Handle<Real>>();
  return {[=] { KokkosSparse::sptrsv_solve(handle.get(), t.offsets, t.indices, t.values, b, x); },
          [=] {
            handle->create_sptrsv_handle(algorithm, t.rows(), is_lower);
            KokkosSparse::sptrsv_symbolic(handle.get(), t.offsets, t.indices);
          },
          {},
          // It adds to what x holds.
          [x] { Kokkos::deep_copy(x, 0); }};
}

#endif

template <class Real>
Prepared prepare_sort(const Task& task) {
  return {[&task] { viewed<Real>(task.sparse).sort(task.sparse.columns); }};
}

template <class Real>
LibrariesUnderTest libraries_in(const Task& task) {
  const auto by = [&](Prepared (*prepare)(const Task&), const char* name = "kk") {
    return LibraryUnderTest{name, [&task, prepare] { return prepare(task); }};
  };
  switch (task.operation) {
#if !POLYCHROME_GPU
    case Operation::ilu0:
      return {by(prepare_ilu0<Real>)};
    case Operation::solve_lower:
    case Operation::solve_upper:
      return {by(prepare_solve<Real, SPTRSVAlgorithm::SEQLVLSCHD_RP>),
              by(prepare_solve<Real, SPTRSVAlgorithm::SEQLVLSCHD_TP1>, "kk-team"),
              by(prepare_solve<Real, SPTRSVAlgorithm::SEQLVLSCHD_TP1CHAIN>, "kk-chain")};
#endif
    case Operation::coo_to_csr:
      return {by(prepare_triplets<Real>)};
    case Operation::sort_rows:
      return {by(prepare_sort<Real>)};
    case Operation::transpose:
      return {by(prepare_transpose<Real>)};
    default:
      return {};
  }
}

class KokkosKernelsPeer final : public Library {
  LibrariesUnderTest all_tested(const Task& task) override {
    return task.is_float ? libraries_in<float>(task) : libraries_in<double>(task);
  }
};

}  // namespace

std::unique_ptr<Library> open_kokkos_kernels() {
  return std::make_unique<KokkosKernelsPeer>();
}

}  // namespace polychrome::bench
#endif
