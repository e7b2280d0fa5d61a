configure_file(core/config.hpp.in include/polychrome/core/config.hpp @ONLY)

# The headers alone, for code that needs the plain ones and should not be compiled for a GPU.
add_library(polychrome_headers INTERFACE)
target_include_directories(polychrome_headers INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>
  $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>)

# Files need no Kokkos, so the host compiler builds them.
add_library(polychrome_io STATIC
  core/huge_pages.cpp
  io/binary_csr.cpp
  io/blocks.cpp
  io/cores.cpp
  io/draft.cpp
  io/file.cpp
  io/host_matrix.cpp
  io/line_reader.cpp
  io/matrix_file.cpp
  io/matrix_market_reader.cpp
  io/matrix_market_writer.cpp
  io/output_file.cpp
  io/profile.cpp
  io/text_blocks.cpp)
polychrome_compile_options(polychrome_io)
target_link_libraries(polychrome_io PUBLIC polychrome_headers
                      PRIVATE ZLIB::ZLIB ${CMAKE_THREAD_LIBS_INIT}
                              $<BUILD_INTERFACE:FastFloat::fast_float>)

add_library(polychrome STATIC
  core/array_cache.cpp
  core/call_scope.cpp
  core/compressible.cpp
  core/device.cpp
  core/gpu_choice.cpp
  core/memory.cpp
  core/replay.cpp
  core/scratch.cpp
  core/sort.cpp
  core/stream.cpp
  core/timeline.cpp
  comm/communicator.cpp
  comm/halo.cpp
  comm/runtime.cpp
  comm/start.cpp
  graph/aggregation.cpp
  graph/colouring.cpp
  graph/graph.cpp
  graph/grouping.cpp
  graph/locality.cpp
  graph/ordering.cpp
  sparse/entry_ranks.cpp
  sparse/ilu0.cpp
  sparse/packed_product.cpp
  sparse/packed_rows.cpp
  sparse/spgemm.cpp
  sparse/split_matrix.cpp
  sparse/spmv.cpp
  sparse/symmetric_sweep.cpp
  sparse/triple_product.cpp
  linalg/checksum.cpp
  linalg/coo_input.cpp
  linalg/exact_residual.cpp
  linalg/floating_components.cpp
  linalg/host_input.cpp
  linalg/matrix.cpp
  linalg/matrix_product.cpp
  linalg/operator.cpp
  linalg/ordered_matrix.cpp
  linalg/pattern.cpp
  linalg/product.cpp
  linalg/row_survey.cpp
  linalg/subspace.cpp
  linalg/transfer.cpp
  linalg/transposition.cpp
  linalg/vector_ops.cpp
  precond/amg.cpp
  precond/chebyshev.cpp
  precond/near_nullspace.cpp
  precond/gauss_seidel.cpp
  precond/incomplete_factors.cpp
  precond/injection.cpp
  precond/order_choice.cpp
  precond/jacobi.cpp
  precond/multigrid.cpp
  precond/amg/coarsening.cpp
  precond/amg/prolongation.cpp
  precond/amg/suitability.cpp
  krylov/bicgstab.cpp
  krylov/cg.cpp
  krylov/driver.cpp
  krylov/gmres.cpp
  krylov/monitor.cpp
  krylov/result.cpp
  solver/accuracy.cpp
  solver/error_estimate.cpp
  solver/fallback.cpp
  solver/null_space.cpp
  solver/observers.cpp
  solver/solver.cpp
  solver/system.cpp
  solver/system_runner.cpp
  gallery/hierarchy.cpp
  gallery/models.cpp
  gallery/stencil.cpp
  gallery/stencil_check.cpp)
add_library(Polychrome::polychrome ALIAS polychrome)
polychrome_compile_options(polychrome)
polychrome_precompile_headers(polychrome PRIVATE ${polychrome_common_headers})
target_link_libraries(polychrome PUBLIC polychrome_headers polychrome_io Kokkos::kokkos)
if(POLYCHROME_ENABLE_MPI)
  target_link_libraries(polychrome PUBLIC MPI::MPI_CXX)
endif()
add_subdirectory(primitives)
add_subdirectory(factor)
add_subdirectory(capi)
