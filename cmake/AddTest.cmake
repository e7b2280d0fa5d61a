# polychrome_add_test(NAME THREADS N COMMAND ...) adds a test that may start MPI ranks, as any user
# and on however few cores. Tests may run side by side: each has its own temporary directory, and
# gives up its core while it waits.
function(polychrome_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" THREADS COMMAND)
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  set(temporary ${PROJECT_BINARY_DIR}/tmp/${name})
  file(MAKE_DIRECTORY ${temporary})
  set(environment OMP_NUM_THREADS=${arg_THREADS} OMP_WAIT_POLICY=passive TMPDIR=${temporary}
      OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1
      OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}")
endfunction()
