# A user's project that links an installed Polychrome in less usual ways. Built by .ci/package.
cmake_minimum_required(VERSION 4.4)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
project(PolychromePackageTests LANGUAGES CXX)
find_package(Polychrome REQUIRED)

# It makes Kokkos views of its own after the library has started Kokkos.
add_library(example OBJECT ../../examples/heated_rod.cpp)
set_target_properties(example PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(example PRIVATE Polychrome::polychrome)

# The whole example, with its main(), in a shared library.
file(TOUCH ${PROJECT_BINARY_DIR}/empty.cpp)
foreach(library polychrome shared)
  add_library(rod_on_${library} SHARED $<TARGET_OBJECTS:example>)
  target_link_libraries(rod_on_${library} PRIVATE Polychrome::${library})
  add_executable(run_rod_on_${library} ${PROJECT_BINARY_DIR}/empty.cpp)
  target_link_libraries(run_rod_on_${library} PRIVATE rod_on_${library})
endforeach()

add_executable(run_kokkos_first $<TARGET_OBJECTS:example>)
target_link_libraries(run_kokkos_first PRIVATE Kokkos::kokkoscore Polychrome::shared)

# Each installed header compiles alone.
get_target_property(directories Polychrome::polychrome INTERFACE_INCLUDE_DIRECTORIES)
list(GET directories 0 installed)
file(GLOB_RECURSE headers ${installed}/polychrome/*.h ${installed}/polychrome/*.hpp)
add_library(headers INTERFACE)
target_link_libraries(headers INTERFACE Polychrome::polychrome)
target_sources(headers INTERFACE FILE_SET HEADERS BASE_DIRS ${installed} FILES ${headers})
set_target_properties(headers PROPERTIES VERIFY_INTERFACE_HEADER_SETS ON)
