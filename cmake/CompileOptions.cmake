# Gives one of the project's own targets its language level, warnings and instruction set.
function(polychrome_compile_options target)
  separate_arguments(cpu_flags NATIVE_COMMAND "${POLYCHROME_CPU_FLAGS}")
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow ${cpu_flags}
                         $<$<BOOL:${POLYCHROME_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()
