add_executable(heated_rod heated_rod.cpp)
polychrome_compile_options(heated_rod)
target_link_libraries(heated_rod PRIVATE Polychrome::polychrome)
polychrome_add_test(example_heated_rod THREADS 2 COMMAND $<TARGET_FILE:heated_rod>)
