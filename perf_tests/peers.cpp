// Kokkos Kernels on the same matrix, in the same run.
#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>

#include <polychrome/linalg/vector_ops.hpp>

#include "harness.hpp"

namespace polychrome::perf {
namespace {

/// Each rank's own block, with no halo exchange. Rated by the same count of bytes as our SpMV.
void kokkos_kernels_spmv(benchmark::State& state) {
  using PeerMatrix = KokkosSparse::CrsMatrix<const double, const Index, Execution::device_type,
                                             Kokkos::MemoryTraits<Kokkos::Unmanaged>, const Offset>;
  const auto& own = problem().natural().own();
  const PeerMatrix matrix("perf::peer", own.rows(), own.rows(), own.entries(), own.values,
                          own.offsets, own.columns);
  const VectorOps<double> vectors{Execution(), world()};
  const auto x = vectors.random(own.rows(), 1, 1);
  const auto y = vectors.random(own.rows(), 1, 2);
  measure(state, problem().matrix().traffic(),
          [&] { KokkosSparse::spmv("N", 1.0, matrix, x, 0.0, y); });
}

[[maybe_unused]] const bool added = add("peer/kokkos_kernels_spmv", kokkos_kernels_spmv);

}  // namespace
}  // namespace polychrome::perf
