add_executable(polychrome_command info.cpp main.cpp)
set_target_properties(polychrome_command PROPERTIES OUTPUT_NAME polychrome)
polychrome_compile_options(polychrome_command)
target_link_libraries(polychrome_command PRIVATE polychrome_io CLI11::CLI11 fmt::fmt-header-only
                                                 nlohmann_json::nlohmann_json)
