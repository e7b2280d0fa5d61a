# Gives one of the project's own targets its language level, warnings and instruction set.
function(polychrome_compile_options target)
  separate_arguments(cpu_flags NATIVE_COMMAND "${POLYCHROME_CPU_FLAGS}")
  set(warnings -Wall -Wextra $<$<BOOL:${POLYCHROME_WARNINGS_AS_ERRORS}>:-Werror>)
  # The newest C++ that nvcc 13.0 compiles.
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES C_STANDARD 23 C_EXTENSIONS OFF
                                             POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${warnings};-Wshadow;${cpu_flags}>"
    # Lets position-independent code inline its own functions.
    "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-semantic-interposition>"
    "$<$<COMPILE_LANGUAGE:C>:${warnings};-Wshadow;-pedantic>"
    "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:${warnings};-std=f2018>")
endfunction()

# For sources that only read options or write reports, and take twice as long to compile at -O3.
function(polychrome_optimise_lightly)
  set_property(SOURCE ${ARGV} APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
endfunction()

# Passes its arguments to target_precompile_headers(), in the project's own CPU builds.
# The others, and the linter, still show that each file includes what it needs.
function(polychrome_precompile_headers)
  if(PROJECT_IS_TOP_LEVEL AND CMAKE_CXX_COMPILER_ID STREQUAL GNU
     AND NOT Kokkos_ENABLE_CUDA AND NOT Kokkos_ENABLE_HIP AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(${ARGV})
  endif()
endfunction()

# What nearly every file with a kernel reads. Parsing it takes longer than compiling many of them.
set(polychrome_common_headers <Kokkos_Core.hpp> <algorithm> <chrono> <complex> <functional> <map>
    <memory> <optional> <sstream> <variant> <vector>)

# Leaves the targets under a directory unoptimised. They spend their time in the library, and
# optimising them would take longer than running them. Device code is left as users get it.
function(polychrome_compile_quickly directory)
  if(Kokkos_ENABLE_CUDA OR Kokkos_ENABLE_HIP)
    return()
  endif()
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    set_property(TARGET ${target} APPEND PROPERTY COMPILE_OPTIONS
                 $<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>:-O0>)
  endforeach()
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child ${children})
    polychrome_compile_quickly(${child})
  endforeach()
endfunction()
