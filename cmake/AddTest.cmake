# polychrome_add_test(NAME RANKS COMMAND...) runs COMMAND on RANKS processes, however few cores
# there are. Tests of several ranks are left out of a build without MPI.
function(polychrome_add_test name ranks program)
  set(launcher)
  set(threads 2)
  if(ranks GREATER 1)
    if(NOT POLYCHROME_ENABLE_MPI)
      return()
    endif()
    set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS})
    set(threads 1)
  endif()
  add_test(NAME ${name} COMMAND ${launcher} $<TARGET_FILE:${program}> ${ARGN})
  set(environment OMP_NUM_THREADS=${threads} OMPI_ALLOW_RUN_AS_ROOT=1
      OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
      PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" PROCESSORS ${ranks})
endfunction()
