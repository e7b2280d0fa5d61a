polychrome_add_suite(gallery SOURCES model_test.cpp stencil_test.cpp RANKS 2 3 4 8 LIBRARIES hpcg_rules)
