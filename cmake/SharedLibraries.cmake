# libpolychrome.so and libpolychrome_fortran.so, linked from the objects of the static libraries.
#
# A process must hold one copy of Kokkos's state. So libpolychrome.so takes in the whole of a static
# Kokkos and exports it. It then loads by itself, and a C++ program finds every Kokkos symbol in it
# and takes nothing from the archive.
include(CheckLinkerFlag)

if(Kokkos_OPTIONS MATCHES RELOCATABLE_DEVICE_CODE)
  message(STATUS "Leaving out libpolychrome.so: Kokkos's relocatable device code is for static libraries")
  return()
endif()
get_target_property(kokkos_type Kokkos::kokkoscore TYPE)
if(kokkos_type STREQUAL STATIC_LIBRARY)
  get_target_property(kokkos_archive Kokkos::kokkoscore LOCATION)
  check_linker_flag(CXX "-shared;LINKER:--whole-archive,${kokkos_archive},--no-whole-archive"
                    POLYCHROME_KOKKOS_IS_POSITION_INDEPENDENT)
  if(NOT POLYCHROME_KOKKOS_IS_POSITION_INDEPENDENT)
    message(STATUS "Leaving out libpolychrome.so, which needs a Kokkos built with "
                   "BUILD_SHARED_LIBS or CMAKE_POSITION_INDEPENDENT_CODE")
    return()
  endif()
  # As one object file, since nvcc moves a link's --whole-archive behind its libraries.
  set(whole_kokkos ${PROJECT_BINARY_DIR}/whole_kokkos.o)
  add_custom_command(OUTPUT ${whole_kokkos} DEPENDS ${kokkos_archive} VERBATIM
                     COMMAND ${CMAKE_LINKER} -r --whole-archive ${kokkos_archive} -o ${whole_kokkos})
endif()

# polychrome_add_shared_library(NAME LANGUAGE STATIC_LIBRARY...) adds polychrome_NAME, which users
# link as Polychrome::NAME. Its file is named after the first of the static libraries.
function(polychrome_add_shared_library name language)
  list(TRANSFORM ARGN REPLACE "^(.+)$" "$<TARGET_OBJECTS:\\1>" OUTPUT_VARIABLE objects)
  add_library(polychrome_${name} SHARED ${objects})
  add_library(Polychrome::${name} ALIAS polychrome_${name})
  add_dependencies(polychrome_${name} ${ARGN})
  # Before 1.0, each minor version may change the binary interface.
  set_target_properties(polychrome_${name} PROPERTIES
    OUTPUT_NAME ${ARGV2} EXPORT_NAME ${name} LINKER_LANGUAGE ${language}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

polychrome_add_shared_library(shared CXX polychrome polychrome_host polychrome_io)
target_compile_features(polychrome_shared PUBLIC cxx_std_20)
# The static library has nothing more to give, but brings its dependencies.
target_link_libraries(polychrome_shared PRIVATE polychrome PUBLIC polychrome_headers Kokkos::kokkos)
if(POLYCHROME_ENABLE_MPI)
  target_link_libraries(polychrome_shared PUBLIC MPI::MPI_CXX)
endif()
# The library ends Kokkos and MPI when the program exits, so dlclose() must not unmap it.
target_link_options(polychrome_shared PRIVATE LINKER:-z,nodelete)
if(whole_kokkos)
  target_sources(polychrome_shared PRIVATE ${whole_kokkos})
  # A program's link must meet the library before the archive, in whichever order the program names
  # them. nvcc moves versioned libraries and -Wl options behind archives, but not --for-linker.
  set(first -L$<TARGET_FILE_DIR:Polychrome::shared> --push-state --no-as-needed -lpolychrome --pop-state)
  list(TRANSFORM first REPLACE "^(.+)$" "$<$<LINK_LANG_AND_ID:CXX,GNU,Clang>:--for-linker=\\1>")
  target_link_options(polychrome_shared INTERFACE ${first})
endif()

if(TARGET polychrome_fortran)
  polychrome_add_shared_library(fortran_shared Fortran polychrome_fortran)
  get_target_property(module_dir polychrome_fortran Fortran_MODULE_DIRECTORY)
  target_include_directories(polychrome_fortran_shared INTERFACE $<BUILD_INTERFACE:${module_dir}>)
  target_link_libraries(polychrome_fortran_shared PUBLIC polychrome_shared)
endif()
