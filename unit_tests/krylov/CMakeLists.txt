polychrome_add_suite(krylov SOURCES cg_test.cpp RANKS 2 3 4 8)
