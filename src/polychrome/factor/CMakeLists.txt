# The parts of the solver that need no Kokkos, so that the host compiler builds them.
add_library(polychrome_host STATIC ../solver/options.cpp)
polychrome_compile_options(polychrome_host)
target_link_libraries(polychrome_host PUBLIC polychrome_headers polychrome_io)
target_link_libraries(polychrome PUBLIC polychrome_host)

include(GNUInstallDirs)
install(TARGETS polychrome_host EXPORT PolychromeTargets)
