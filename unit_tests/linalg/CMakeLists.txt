find_package(KokkosKernels REQUIRED HINTS ${Kokkos_DIR}/../KokkosKernels)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
polychrome_add_suite(linalg SOURCES ${sources} RANKS 2 3 4 8 LIBRARIES Kokkos::kokkoskernels)
