add_library(textbook_methods STATIC textbook.cpp)
polychrome_compile_options(textbook_methods)

polychrome_add_suite(krylov SOURCES krylov_test.cpp LIBRARIES textbook_methods RANKS 2 4)
