configure_file(core/config.hpp.in include/polychrome/core/config.hpp @ONLY)

# The headers alone, for code that needs the plain ones and should not be compiled for a GPU.
add_library(polychrome_headers INTERFACE)
target_include_directories(polychrome_headers INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>
  $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>)

# Files need no Kokkos, so the host compiler builds them.
add_library(polychrome_io STATIC
  io/binary_csr.cpp
  io/file.cpp
  io/host_matrix.cpp
  io/line_reader.cpp
  io/matrix_file.cpp
  io/matrix_market_reader.cpp
  io/matrix_market_writer.cpp
  io/profile.cpp)
polychrome_compile_options(polychrome_io)
target_link_libraries(polychrome_io PUBLIC polychrome_headers
                      PRIVATE ZLIB::ZLIB $<BUILD_INTERFACE:FastFloat::fast_float>)

file(GLOB sources CONFIGURE_DEPENDS core/*.cpp comm/*.cpp graph/*.cpp sparse/*.cpp linalg/*.cpp
     precond/*.cpp krylov/*.cpp gallery/*.cpp)
add_library(polychrome STATIC ${sources})
add_library(Polychrome::polychrome ALIAS polychrome)
polychrome_compile_options(polychrome)
target_link_libraries(polychrome PUBLIC polychrome_headers polychrome_io Kokkos::kokkos)
if(POLYCHROME_ENABLE_MPI)
  target_link_libraries(polychrome PUBLIC MPI::MPI_CXX)
endif()
add_subdirectory(factor)
add_subdirectory(capi)
