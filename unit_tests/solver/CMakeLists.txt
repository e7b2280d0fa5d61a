add_library(test_systems STATIC flows.cpp systems.cpp)
polychrome_compile_options(test_systems)
target_link_libraries(test_systems PUBLIC polychrome_io)

add_executable(solver_host_tests direct_test.cpp factor_test.cpp options_test.cpp)
polychrome_compile_options(solver_host_tests)
target_compile_definitions(solver_host_tests PRIVATE
                           OPTIONS_PAGE="${PROJECT_SOURCE_DIR}/docs/options.md")
target_link_libraries(solver_host_tests PRIVATE polychrome test_systems GTest::gmock_main)
polychrome_add_test(solver_host THREADS 1 COMMAND $<TARGET_FILE:solver_host_tests>)

polychrome_add_suite(solver SOURCES fallback_test.cpp solver_test.cpp RANKS 2 4 LIBRARIES test_systems)
polychrome_add_suite(amg SOURCES amg_test.cpp RANKS 3 8 LIBRARIES test_systems)
polychrome_add_suite(fields SOURCES fields_test.cpp RANKS 3 LIBRARIES test_systems GTest::gmock)
polychrome_add_suite(structure SOURCES structure_test.cpp RANKS 3 LIBRARIES test_systems)
polychrome_add_suite(accuracy SOURCES accuracy_test.cpp scaling_test.cpp singular_test.cpp RANKS 3
                     LIBRARIES test_systems)
polychrome_add_suite(sequences SOURCES reuse_test.cpp sequences_test.cpp RANKS 3
                     LIBRARIES test_systems)
polychrome_add_suite(nesting SOURCES columns_test.cpp embedding_test.cpp nesting_test.cpp profiling_test.cpp RANKS 3
                     LIBRARIES test_systems GTest::gmock)
