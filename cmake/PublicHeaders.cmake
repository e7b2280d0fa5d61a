# The headers that are installed. None has a kernel.

# Those that the user docs name, whose paths are part of the interface.
set(polychrome_public_headers
  common.h
  io/draft.hpp
  io/matrix_file.hpp
  linalg/matrix_product.hpp
  linalg/transposition.hpp
  polychrome.h
  polychrome.hpp
  primitives.h
  primitives/bsr.hpp
  primitives/coo.hpp
  primitives/dense.hpp
  primitives/scatter.hpp)

# Those that they include.
set(polychrome_support_headers
  backend/array_cache.hpp
  backend/kokkos.hpp
  backend/memory.hpp
  comm/communicator.hpp
  comm/neighbours.hpp
  comm/row_partition.hpp
  comm/runtime.hpp
  core/array.hpp
  core/error.hpp
  core/graph.hpp
  core/index.hpp
  core/precision.hpp
  core/scalar.hpp
  graph/row_order.hpp
  io/host_matrix.hpp
  io/sharing.hpp
  krylov/result.hpp
  linalg/assembler.hpp
  linalg/coo_input.hpp
  linalg/given_arrays.hpp
  linalg/host_input.hpp
  linalg/level_summary.hpp
  linalg/matrix.hpp
  linalg/product.hpp
  precond/coarse_level.hpp
  precond/near_nullspace.hpp
  precond/structure.hpp
  primitives/arrays.hpp
  primitives/faults.hpp
  primitives/triangular.hpp
  primitives/wait.hpp
  solver/failures.hpp
  solver/options.hpp
  solver/solver.hpp
  sparse/csr.hpp
  sparse/spgemm/spgemm.hpp
  sparse/sweep_settings.hpp)
