find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

# These need no Kokkos, so the host compiler builds them. The file of an absent peer is nearly empty.
add_library(compare_host STATIC cusparse.cpp petsc.cpp scoreboard.cpp settings.cpp)
polychrome_compile_options(compare_host)
target_include_directories(compare_host PUBLIC ${PROJECT_SOURCE_DIR}/src/apps)
target_link_libraries(compare_host PRIVATE polychrome_headers CLI11::CLI11 fmt::fmt-header-only)

add_executable(polychrome_compare kokkos_kernels.cpp main.cpp)
polychrome_compile_options(polychrome_compare)
target_link_libraries(polychrome_compare PRIVATE compare_host Polychrome::polychrome)

if(KokkosKernels_FOUND)
  target_compile_definitions(polychrome_compare PRIVATE POLYCHROME_HAVE_KOKKOS_KERNELS=1)
  target_link_libraries(polychrome_compare PRIVATE Kokkos::kokkoskernels)
  # Version 3.4 copies functors that have unset members.
  set_source_files_properties(kokkos_kernels.cpp PROPERTIES COMPILE_OPTIONS
                              "-Wno-uninitialized;$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>")
endif()

if("CUDA" IN_LIST Kokkos_DEVICES)
  # They may come from another toolkit than the one that builds the kernels.
  find_path(CUSPARSE_INCLUDE_DIR cusparse.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  find_library(CUSPARSE_LIBRARY cusparse HINTS ${CUDAToolkit_LIBRARY_DIR})
  find_library(CUBLAS_LIBRARY cublas HINTS ${CUDAToolkit_LIBRARY_DIR})
  if(CUSPARSE_INCLUDE_DIR AND CUSPARSE_LIBRARY AND CUBLAS_LIBRARY)
    message(STATUS "polychrome_compare uses ${CUSPARSE_LIBRARY}")
    target_compile_definitions(compare_host PRIVATE POLYCHROME_HAVE_CUSPARSE=1)
    target_include_directories(compare_host SYSTEM PRIVATE ${CUSPARSE_INCLUDE_DIR})
    target_link_libraries(compare_host PRIVATE ${CUSPARSE_LIBRARY} ${CUBLAS_LIBRARY})
  endif()
elseif(POLYCHROME_ENABLE_MPI AND NOT "HIP" IN_LIST Kokkos_DEVICES)
  option(POLYCHROME_COMPARE_PETSC "Compare with PETSc (real, 32-bit indices) if it is found" ON)
  find_package(PkgConfig)
  if(POLYCHROME_COMPARE_PETSC AND PkgConfig_FOUND)
    pkg_check_modules(PETSC PETSc)
  endif()
  if(POLYCHROME_COMPARE_PETSC AND PETSC_FOUND)
    target_compile_definitions(compare_host PRIVATE POLYCHROME_HAVE_PETSC=1)
    target_include_directories(compare_host SYSTEM PRIVATE ${PETSC_INCLUDE_DIRS})
    target_link_libraries(compare_host PRIVATE ${PETSC_LINK_LIBRARIES} MPI::MPI_CXX)
  endif()
endif()
