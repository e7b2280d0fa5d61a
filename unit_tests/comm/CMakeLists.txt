polychrome_add_suite(comm SOURCES comm_test.cpp RANKS 2 3 4 8)
