polychrome_add_suite(hpcg SOURCES run_test.cpp RANKS 2 3 4 8 LIBRARIES hpcg_phases)

add_executable(hpcg_rules_tests rules_test.cpp)
polychrome_compile_options(hpcg_rules_tests)
target_link_libraries(hpcg_rules_tests PRIVATE hpcg_rules nlohmann_json::nlohmann_json
                                               GTest::gmock_main)
polychrome_add_test(hpcg_rules THREADS 1 COMMAND $<TARGET_FILE:hpcg_rules_tests>)
polychrome_add_test(xhpcg_command THREADS 2 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/command_test.sh
                    $<TARGET_FILE:xhpcg> ${launcher})
