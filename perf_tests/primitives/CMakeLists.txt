# These need no Kokkos, so the host compiler builds them.
add_library(primitives_host STATIC cusparse.cpp ours_in_c.cpp settings.cpp)
polychrome_compile_options(primitives_host)
target_include_directories(primitives_host PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(primitives_host PUBLIC compare_host PRIVATE polychrome_headers compare_support)
if(POLYCHROME_ENABLE_MPI)
  target_link_libraries(primitives_host PRIVATE MPI::MPI_CXX)
endif()

add_executable(polychrome_primitives kokkos_kernels.cpp main.cpp ours.cpp)
polychrome_compile_options(polychrome_primitives)
target_link_libraries(polychrome_primitives PRIVATE primitives_host Polychrome::polychrome)

# Otherwise its file is empty.
if(KokkosKernels_FOUND AND Kokkos_VERSION VERSION_GREATER_EQUAL 4.6)
  target_compile_definitions(polychrome_primitives PRIVATE POLYCHROME_HAVE_KOKKOS_KERNELS=1)
  target_link_libraries(polychrome_primitives PRIVATE Kokkos::kokkoskernels)
endif()

# CLI11 2.1 declares the halves of a pair before it parses them, and GCC 16 warns of that.
set_source_files_properties(settings.cpp PROPERTIES COMPILE_OPTIONS
                            $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
