polychrome_add_suite(core SOURCES core_test.cpp gpu_choice_test.cpp)
polychrome_add_test(sort_on_8_threads THREADS 8 COMMAND $<TARGET_FILE:core_tests> --gtest_filter=Sort.*)
