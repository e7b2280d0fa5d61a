add_library(serial_kernels STATIC support/serial.cpp)
polychrome_compile_options(serial_kernels)

add_library(test_fixtures STATIC support/fixtures.cpp)
polychrome_compile_options(test_fixtures)
# The suites reuse its precompiled header, which GCC refuses if one has -fPIC and the other -fPIE.
set_target_properties(test_fixtures PROPERTIES POSITION_INDEPENDENT_CODE OFF)
polychrome_precompile_headers(test_fixtures PRIVATE ${polychrome_common_headers} <random> <gtest/gtest.h>)
target_include_directories(test_fixtures PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_fixtures PUBLIC Polychrome::polychrome serial_kernels GTest::gtest)

if(POLYCHROME_ENABLE_MPI)
  set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
endif()

# polychrome_add_suite(NAME SOURCES ... [RANKS ...] [LIBRARIES ...]) builds NAME_tests and runs it on
# two threads. Its tests named *AcrossRanks* also run on each of RANKS.
function(polychrome_add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;RANKS;LIBRARIES")
  add_executable(${name}_tests ${arg_SOURCES})
  polychrome_compile_options(${name}_tests)
  set_target_properties(${name}_tests PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  polychrome_precompile_headers(${name}_tests REUSE_FROM test_fixtures)
  target_link_libraries(${name}_tests PRIVATE test_fixtures ${arg_LIBRARIES})
  polychrome_add_test(${name} THREADS 2 COMMAND $<TARGET_FILE:${name}_tests>)
  if(launcher)
    foreach(ranks ${arg_RANKS})
      polychrome_add_test(${name}_on_${ranks}_ranks THREADS 1 COMMAND ${launcher} ${ranks}
                          $<TARGET_FILE:${name}_tests> --gtest_filter=*AcrossRanks*)
    endforeach()
  endif()
endfunction()

foreach(folder core comm graph sparse primitives linalg precond krylov solver io gallery capi hpcg
               polychrome)
  add_subdirectory(${folder})
endforeach()
