polychrome_add_benchmark(primitives SOURCES kokkos_kernels.cpp main.cpp ours.cpp
                         HOST_SOURCES cusparse.cpp ours_in_c.cpp settings.cpp)

# Otherwise its file is empty.
if(KokkosKernels_FOUND AND Kokkos_VERSION VERSION_GREATER_EQUAL 4.6)
  target_compile_definitions(polychrome_primitives PRIVATE POLYCHROME_HAVE_KOKKOS_KERNELS=1)
  target_link_libraries(polychrome_primitives PRIVATE Kokkos::kokkoskernels)
endif()

# CLI11 2.1 declares the halves of a pair before it parses them, and GCC 16 warns of that.
set_source_files_properties(settings.cpp PROPERTIES COMPILE_OPTIONS
                            $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
