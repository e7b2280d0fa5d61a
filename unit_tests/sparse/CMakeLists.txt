polychrome_add_suite(sparse SOURCES sliced_ell_test.cpp)
