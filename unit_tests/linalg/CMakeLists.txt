polychrome_add_suite(linalg SOURCES assembler_test.cpp linalg_test.cpp matrix_test.cpp product_test.cpp
                     RANKS 2 3 4 8)

if(KokkosKernels_FOUND)
  target_compile_definitions(linalg_tests PRIVATE POLYCHROME_HAVE_KOKKOS_KERNELS=1)
  target_link_libraries(linalg_tests PRIVATE Kokkos::kokkoskernels)
endif()
