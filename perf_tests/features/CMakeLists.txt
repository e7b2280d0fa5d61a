# These need no Kokkos, so the host compiler builds them.
add_library(features_host STATIC features.cpp in_c.cpp timings.cpp settings.cpp)
polychrome_compile_options(features_host)
target_include_directories(features_host PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(features_host PUBLIC compare_host PRIVATE polychrome_headers compare_support)
if(POLYCHROME_ENABLE_MPI)
  target_link_libraries(features_host PRIVATE MPI::MPI_CXX)
endif()

add_executable(polychrome_features main.cpp)
polychrome_compile_options(polychrome_features)
target_link_libraries(polychrome_features PRIVATE features_host Polychrome::polychrome)
