polychrome_add_suite(precond SOURCES incomplete_factors_test.cpp multigrid_test.cpp precond_test.cpp RANKS 2 3 4 8)
