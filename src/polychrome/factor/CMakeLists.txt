# The parts of the solver that need no Kokkos, so that the host compiler builds them.
add_library(polychrome_host STATIC
  analysis.cpp
  arrangement.cpp
  direct_lu.cpp
  fill_count.cpp
  matching.cpp
  minimum_degree.cpp
  supernodal_lu.cpp
  threshold_lu.cpp)
polychrome_compile_options(polychrome_host)
target_link_libraries(polychrome_host PUBLIC polychrome_headers polychrome_io
                      PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)
# Under its own name, Eigen here could be merged with a caller's copy that aligns memory otherwise.
target_compile_definitions(polychrome_host PRIVATE Eigen=PolychromeEigen)
target_link_libraries(polychrome PUBLIC polychrome_host)

include(GNUInstallDirs)
install(TARGETS polychrome_host EXPORT PolychromeTargets)
