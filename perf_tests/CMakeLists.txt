add_executable(polychrome_perf assembly.cpp columns.cpp harness.cpp kernels.cpp setup.cpp)
polychrome_compile_options(polychrome_perf)
target_link_libraries(polychrome_perf PRIVATE Polychrome::polychrome hpcg_rules benchmark::benchmark)

add_executable(polychrome_scaling scaling.cpp)
polychrome_compile_options(polychrome_scaling)
target_include_directories(polychrome_scaling PRIVATE ${PROJECT_SOURCE_DIR}/src/apps)
target_link_libraries(polychrome_scaling PRIVATE Polychrome::polychrome hpcg_rules)

add_executable(polychrome_file_perf files.cpp)
polychrome_compile_options(polychrome_file_perf)
target_link_libraries(polychrome_file_perf PRIVATE polychrome_io benchmark::benchmark_main)

add_subdirectory(common)
add_subdirectory(compare)
add_subdirectory(features)
add_subdirectory(primitives)

if(POLYCHROME_BUILD_TESTS)
  polychrome_add_test(compare_runs THREADS 1 COMMAND $<TARGET_FILE:polychrome_compare> --only-ours
                      --run spmv,symgs,solve-auto,solve-amg poisson7:2000)
endif()
