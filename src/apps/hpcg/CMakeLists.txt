# Input, rules and reports. None of it needs Kokkos, so the host compiler builds it.
add_library(hpcg_rules STATIC
  command_line.cpp
  dat_file.cpp
  output.cpp
  problem_size.cpp
  process_grid.cpp
  rating.cpp
  report.cpp
  summary.cpp)
polychrome_compile_options(hpcg_rules)
polychrome_optimise_lightly(command_line.cpp output.cpp report.cpp summary.cpp)
target_include_directories(hpcg_rules PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(hpcg_rules PUBLIC polychrome_headers
                      PRIVATE polychrome_io CLI11::CLI11 fmt::fmt-header-only
                              nlohmann_json::nlohmann_json)

add_library(hpcg_phases STATIC benchmark.cpp machine.cpp validation.cpp)
polychrome_compile_options(hpcg_phases)
target_link_libraries(hpcg_phases PUBLIC hpcg_rules Polychrome::polychrome)

add_executable(xhpcg main.cpp)
polychrome_compile_options(xhpcg)
target_link_libraries(xhpcg PRIVATE hpcg_phases)
