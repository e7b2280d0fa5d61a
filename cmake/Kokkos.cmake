# Finds Kokkos, and refuses one that the library cannot run on.
find_package(Kokkos REQUIRED)

set(unsupported ${Kokkos_DEVICES})
list(REMOVE_ITEM unsupported SERIAL OPENMP CUDA HIP)
if(unsupported)
  list(JOIN unsupported " and " unsupported)
  message(FATAL_ERROR "Polychrome supports Kokkos's SERIAL, OPENMP, CUDA and HIP back ends, but the "
                      "Kokkos in ${Kokkos_DIR} was built with ${unsupported}.")
endif()
if(POLYCHROME_REQUIRE_BACKEND AND NOT POLYCHROME_REQUIRE_BACKEND IN_LIST Kokkos_DEVICES)
  message(FATAL_ERROR "The Kokkos in ${Kokkos_DIR} has the back ends ${Kokkos_DEVICES}, not "
                      "${POLYCHROME_REQUIRE_BACKEND}. Point Kokkos_ROOT at one that has it.")
endif()
if(HIP IN_LIST Kokkos_DEVICES AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "For HIP, Clang ${CMAKE_CXX_COMPILER_VERSION} crashes on C++20's std::pair. Use "
                      "Clang 16 or later. docs/building.md shows how on Debian 12.")
endif()
