# Arguments, files and reports. None of it needs Kokkos, so the host compiler builds it.
add_library(polychrome_front_end STATIC
  answer_checks.cpp
  charts.cpp
  command_line.cpp
  console.cpp
  info.cpp
  output_paths.cpp
  solve_json.cpp
  solve_outputs.cpp
  solve_record.cpp
  solve_report.cpp
  solver_options.cpp
  system.cpp)
polychrome_compile_options(polychrome_front_end)
polychrome_optimise_lightly(charts.cpp command_line.cpp console.cpp info.cpp solve_json.cpp
                            solve_record.cpp solve_report.cpp)
target_link_libraries(polychrome_front_end
  PRIVATE polychrome_io CLI11::CLI11 fmt::fmt-header-only nlohmann_json::nlohmann_json
  INTERFACE Polychrome::polychrome)

add_executable(polychrome_command main.cpp)
set_target_properties(polychrome_command PROPERTIES OUTPUT_NAME polychrome)
polychrome_compile_options(polychrome_command)
target_link_libraries(polychrome_command PRIVATE polychrome_front_end Threads::Threads)
