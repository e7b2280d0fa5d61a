polychrome_add_suite(primitives SOURCES bsr_test.cpp coo_test.cpp dense_test.cpp triangular_test.cpp)
