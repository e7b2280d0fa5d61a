add_executable(io_tests matrix_file_test.cpp output_file_test.cpp sharing_test.cpp)
polychrome_compile_options(io_tests)
target_link_libraries(io_tests PRIVATE polychrome_io GTest::gmock_main)
polychrome_add_test(io THREADS 1 COMMAND $<TARGET_FILE:io_tests>)
