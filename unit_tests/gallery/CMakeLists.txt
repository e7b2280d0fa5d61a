polychrome_add_suite(gallery SOURCES stencil_test.cpp RANKS 2 3 4 8)
