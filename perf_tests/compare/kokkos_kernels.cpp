// Kokkos Kernels' own SpMV and its point multicolour Gauss-Seidel.
#ifndef __clang__
// Version 3.4 copies functors that have unset members.
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include <polychrome/core/array.hpp>

#include "library_under_test.hpp"

// Clang rejects the headers of version 3.4.
#if POLYCHROME_HAVE_KOKKOS_KERNELS && (KOKKOS_VERSION >= 40600 || !defined(__clang__))
#define POLYCHROME_RUNS_KOKKOS_KERNELS
#include <KokkosKernels_Handle.hpp>
#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_gauss_seidel.hpp>
#include <KokkosSparse_spmv.hpp>

namespace polychrome::bench {
namespace {

using Device = Execution::device_type;
using Unmanaged = Kokkos::MemoryTraits<Kokkos::Unmanaged>;
template <class T>
using Span = Kokkos::View<T*, Kokkos::LayoutLeft, Device, Unmanaged>;
using PeerMatrix = KokkosSparse::CrsMatrix<const double, const int, Device, Unmanaged, const int>;
using SweepHandle = KokkosKernels::Experimental::KokkosKernelsHandle<int, int, double, Execution,
                                                                     MemorySpace, MemorySpace>;
#if KOKKOS_VERSION >= 40600
namespace sweep = KokkosSparse;
#else
namespace sweep = KokkosSparse::Experimental;
#endif

struct Operands {
  explicit Operands(const Problem& problem)
      : rows(problem.rows),
        offsets(problem.csr.offsets, rows + 1),
        columns(problem.csr.columns, problem.csr.entries),
        values(problem.csr.values, problem.csr.entries),
        matrix("compare::peer", rows, rows, problem.csr.entries, values, offsets, columns),
        input(problem.input, rows),
        output(problem.output, rows) {}

  int rows;
  Span<const int> offsets;
  Span<const int> columns;
  Span<const double> values;
  PeerMatrix matrix;
  Span<const double> input;
  Span<double> output;
};

#if KOKKOS_VERSION >= 40600
LibraryUnderTest product(const char* name, const Problem& problem,
                         KokkosSparse::SPMVAlgorithm algorithm) {
  using Handle = KokkosSparse::SPMVHandle<Device, PeerMatrix, Span<const double>, Span<double>>;
  return {name, [on = Operands(problem), algorithm](const SolveTask&) {
            const auto handle = std::make_shared<Handle>(algorithm);
            return Prepared{single_step([on, handle] {
              KokkosSparse::spmv(handle.get(), "N", 1.0, on.matrix, on.input, 0.0, on.output);
            })};
          }};
}
#endif

/// The library always reorders x. It can keep its reordered b, as it does in the bare sweep.
LibraryUnderTest smoother(const char* name, const Problem& problem,
                          const std::function<void(SweepHandle&)>& create) {
  return {name, [&problem, create](const SolveTask&) {
            const Operands on(problem);
            const auto handle = std::make_shared<SweepHandle>();
            create(*handle);
            sweep::gauss_seidel_symbolic(handle.get(), on.rows, on.rows, on.offsets, on.columns,
                                         problem.has_symmetric_pattern);
            sweep::gauss_seidel_numeric(handle.get(), on.rows, on.rows, on.offsets, on.columns,
                                        on.values, problem.has_symmetric_pattern);
            const auto apply = [on, handle](bool is_b_new) {
              constexpr bool from_zero = false;
              sweep::symmetric_gauss_seidel_apply(handle.get(), on.rows, on.rows, on.offsets,
                                                  on.columns, on.values, on.output, on.input,
                                                  from_zero, is_b_new, 1.0, 1);
            };
            return Prepared{single_step([apply] { apply(true); }), [apply] { apply(false); }};
          }};
}

class KokkosKernelsPeer final : public Library {
#if KOKKOS_VERSION >= 40600
  LibrariesUnderTest products(const Problem& problem) override {
    return {product("kk", problem, KokkosSparse::SPMV_NATIVE),
            product("kk-merge", problem, KokkosSparse::SPMV_NATIVE_MERGE_PATH)};
  }

  /// On a GPU the default colours by edges, and colouring by vertices is often quicker.
  LibrariesUnderTest sweeps(const Problem& problem) override {
    const auto coloured = [&](const char* name, KokkosGraph::ColoringAlgorithm colouring) {
      return smoother(name, problem, [&problem, colouring](SweepHandle& handle) {
        constexpr int long_row = 1024;
        handle.create_gs_handle(KokkosSparse::GS_DEFAULT, colouring);
        if (problem.longest_row >= long_row) {
          handle.get_point_gs_handle()->set_long_row_threshold(long_row);
        }
      });
    };
    return {coloured("kk", KokkosGraph::COLORING_DEFAULT),
            coloured("kk-vertex", KokkosGraph::COLORING_VBBIT)};
  }
#else
  LibrariesUnderTest products(const Problem& problem) override {
    return {{"kk", [on = Operands(problem)](const SolveTask&) {
               return Prepared{single_step(
                   [on] { KokkosSparse::spmv("N", 1.0, on.matrix, on.input, 0.0, on.output); })};
             }}};
  }

  LibrariesUnderTest sweeps(const Problem& problem) override {
    return {smoother("kk", problem, [](SweepHandle& handle) { handle.create_gs_handle(); })};
  }
#endif
};

}  // namespace
}  // namespace polychrome::bench
#endif

std::unique_ptr<polychrome::bench::Library> polychrome::bench::open_kokkos_kernels() {
#ifdef POLYCHROME_RUNS_KOKKOS_KERNELS
  return std::make_unique<KokkosKernelsPeer>();
#else
  return nullptr;
#endif
}
