# What polychrome_compare, polychrome_features and polychrome_primitives share.
add_library(bench_common STATIC scoreboard.cpp)
polychrome_compile_options(bench_common)
target_include_directories(bench_common PUBLIC ${PROJECT_SOURCE_DIR}/perf_tests
                                               ${PROJECT_SOURCE_DIR}/src/apps)
target_link_libraries(bench_common PRIVATE fmt::fmt-header-only)

# What their files for the host compiler use.
add_library(bench_support INTERFACE)
target_link_libraries(bench_support INTERFACE polychrome_headers CLI11::CLI11 fmt::fmt-header-only)
if(POLYCHROME_ENABLE_MPI)
  target_link_libraries(bench_support INTERFACE MPI::MPI_CXX)
endif()

if("CUDA" IN_LIST Kokkos_DEVICES)
  # They may come from another toolkit than the one that builds the kernels.
  find_path(CUSPARSE_INCLUDE_DIR cusparse.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  find_library(CUSPARSE_LIBRARY cusparse HINTS ${CUDAToolkit_LIBRARY_DIR})
  find_library(CUBLAS_LIBRARY cublas HINTS ${CUDAToolkit_LIBRARY_DIR})
  if(CUSPARSE_INCLUDE_DIR AND CUSPARSE_LIBRARY AND CUBLAS_LIBRARY)
    message(STATUS "The comparisons use ${CUSPARSE_LIBRARY}")
    target_compile_definitions(bench_support INTERFACE POLYCHROME_HAVE_CUSPARSE=1)
    target_include_directories(bench_support SYSTEM INTERFACE ${CUSPARSE_INCLUDE_DIR})
    target_link_libraries(bench_support INTERFACE ${CUSPARSE_LIBRARY} ${CUBLAS_LIBRARY})
  endif()
endif()

# polychrome_add_benchmark(NAME SOURCES ... HOST_SOURCES ...) builds polychrome_NAME. Host sources need
# no Kokkos, so the host compiler builds them, as NAME_host.
function(polychrome_add_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;HOST_SOURCES")
  add_library(${name}_host STATIC ${arg_HOST_SOURCES})
  polychrome_compile_options(${name}_host)
  target_link_libraries(${name}_host PUBLIC bench_common PRIVATE bench_support)
  add_executable(polychrome_${name} ${arg_SOURCES})
  polychrome_compile_options(polychrome_${name})
  target_link_libraries(polychrome_${name} PRIVATE ${name}_host Polychrome::polychrome)
endfunction()
