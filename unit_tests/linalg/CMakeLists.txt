find_package(KokkosKernels REQUIRED HINTS ${Kokkos_DIR}/../KokkosKernels)

polychrome_add_suite(linalg SOURCES linalg_test.cpp matrix_test.cpp product_test.cpp RANKS 2 3 4 8 LIBRARIES Kokkos::kokkoskernels)
