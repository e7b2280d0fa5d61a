configure_file(core/config.hpp.in include/polychrome/core/config.hpp @ONLY)

# The headers alone, for code that needs the plain ones and should not be compiled for a GPU.
add_library(polychrome_headers INTERFACE)
target_include_directories(polychrome_headers INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>
  $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>)

# Files need no Kokkos, so the host compiler builds them.
add_library(polychrome_io STATIC
  backend/huge_pages.cpp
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
  io/option_text.cpp
  io/output_file.cpp
  io/profile.cpp
  io/text_blocks.cpp)
polychrome_compile_options(polychrome_io)
target_link_libraries(polychrome_io PUBLIC polychrome_headers
                      PRIVATE ZLIB::ZLIB ${CMAKE_THREAD_LIBS_INIT}
                              $<BUILD_INTERFACE:FastFloat::fast_float>
                              $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

add_library(polychrome STATIC
  backend/array_cache.cpp
  backend/call_scope.cpp
  backend/compressible.cpp
  backend/device.cpp
  backend/gpu_choice.cpp
  backend/interop.cpp
  backend/memory.cpp
  backend/graph_capture.cpp
  backend/scratch.cpp
  parallel/sort.cpp
  parallel/stream.cpp
  backend/timeline.cpp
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
  graph/pmis.cpp
  sparse/sell/entry_ranks.cpp
  sparse/ilu/ilu0.cpp
  sparse/sell/sell_product.cpp
  sparse/sell/sell_matrix.cpp
  sparse/spgemm/spgemm.cpp
  sparse/sell/split_matrix.cpp
  sparse/sell/spmv.cpp
  sparse/sweep/symmetric_sweep.cpp
  sparse/spgemm/triple_product.cpp
  linalg/assembler.cpp
  linalg/assembly_plan.cpp
  linalg/assembly_sums.cpp
  linalg/assembly_terms.cpp
  linalg/checksum.cpp
  linalg/coo_input.cpp
  linalg/exact_residual.cpp
  linalg/floating_components.cpp
  linalg/host_input.cpp
  linalg/linear_operator.cpp
  linalg/matrix.cpp
  linalg/matrix_product.cpp
  linalg/vector_space.cpp
  linalg/ordered_matrix.cpp
  linalg/pattern.cpp
  linalg/product.cpp
  linalg/row_survey.cpp
  linalg/submatrix.cpp
  linalg/subspace.cpp
  linalg/transfer.cpp
  linalg/transposition.cpp
  linalg/vector_ops.cpp
  precond/amg/amg.cpp
  precond/relaxation/chebyshev.cpp
  precond/near_nullspace.cpp
  precond/relaxation/gauss_seidel.cpp
  precond/factor/incomplete_factors.cpp
  precond/multigrid/injection.cpp
  precond/order_choice.cpp
  precond/relaxation/jacobi.cpp
  precond/multigrid/injection_multigrid.cpp
  precond/multigrid/multigrid.cpp
  precond/multigrid/richardson.cpp
  precond/amg/coarsening.cpp
  precond/amg/prolongation.cpp
  precond/amg/suitability.cpp
  precond/auxiliary/ams.cpp
  precond/block/coupled_cells.cpp
  precond/block/multipliers.cpp
  precond/block/node_by_node.cpp
  precond/block/nodes.cpp
  precond/block/schur.cpp
  precond/block/schur_complement.cpp
  krylov/bicgstab.cpp
  krylov/cg.cpp
  krylov/driver.cpp
  krylov/gmres.cpp
  krylov/method.cpp
  krylov/minres.cpp
  krylov/monitor.cpp
  krylov/result.cpp
  krylov/step_queue.cpp
  solver/accuracy.cpp
  solver/columns.cpp
  solver/environment.cpp
  solver/error_estimate.cpp
  solver/fallback.cpp
  solver/method_table.cpp
  solver/methods.cpp
  solver/nested_solver.cpp
  solver/null_space.cpp
  solver/observers.cpp
  solver/options.cpp
  solver/plan.cpp
  solver/shared_options.cpp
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
