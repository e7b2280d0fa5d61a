# polychrome_add_test(NAME THREADS N COMMAND ...) adds a test that may start MPI ranks, as any user
# and on however few cores.
function(polychrome_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" THREADS COMMAND)
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  set(environment OMP_NUM_THREADS=${arg_THREADS} OMPI_ALLOW_RUN_AS_ROOT=1
      OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
      PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}")
endfunction()
