polychrome_add_suite(primitives SOURCES bad_data_test.cpp bsr_test.cpp coo_test.cpp dense_test.cpp
                                        triangular_test.cpp)
