find_package(GTest REQUIRED)

add_library(serial_kernels STATIC support/serial.cpp)
polychrome_compile_options(serial_kernels)

add_executable(polychrome_tests
  support/fixtures.cpp
  core/core_test.cpp
  comm/comm_test.cpp
  graph/graph_test.cpp
  sparse/sliced_ell_test.cpp
  linalg/linalg_test.cpp
  precond/precond_test.cpp
  krylov/cg_test.cpp
  gallery/stencil_test.cpp
  hpcg/run_test.cpp)
polychrome_compile_options(polychrome_tests)
target_include_directories(polychrome_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(polychrome_tests PRIVATE hpcg_phases serial_kernels GTest::gtest)

add_executable(hpcg_rules_tests hpcg/rules_test.cpp)
polychrome_compile_options(hpcg_rules_tests)
target_link_libraries(hpcg_rules_tests PRIVATE hpcg_rules nlohmann_json::nlohmann_json GTest::gmock_main)

add_executable(io_tests io/matrix_file_test.cpp)
polychrome_compile_options(io_tests)
target_link_libraries(io_tests PRIVATE polychrome_io GTest::gmock_main)

polychrome_add_test(library THREADS 2 COMMAND $<TARGET_FILE:polychrome_tests>)
foreach(threads 1 8)
  polychrome_add_test(graph_on_${threads}_threads THREADS ${threads}
                      COMMAND $<TARGET_FILE:polychrome_tests> --gtest_filter=Colouring.*:Sort.*)
endforeach()
if(POLYCHROME_ENABLE_MPI)
  set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
  foreach(ranks 2 3 4 8)
    polychrome_add_test(library_on_${ranks}_ranks THREADS 1 COMMAND ${launcher} ${ranks}
                        $<TARGET_FILE:polychrome_tests> --gtest_filter=*AcrossRanks*)
  endforeach()
endif()
polychrome_add_test(hpcg_rules THREADS 1 COMMAND $<TARGET_FILE:hpcg_rules_tests>)
polychrome_add_test(xhpcg_command THREADS 2 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/hpcg/command_test.sh
                    $<TARGET_FILE:xhpcg> ${launcher})
polychrome_add_test(io THREADS 1 COMMAND $<TARGET_FILE:io_tests>)
polychrome_add_test(polychrome_command THREADS 1 COMMAND
                    ${CMAKE_CURRENT_SOURCE_DIR}/polychrome/command_test.sh
                    $<TARGET_FILE:polychrome_command>)
