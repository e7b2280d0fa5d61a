polychrome_add_suite(capi SOURCES answers_test.cpp embedding_test.cpp misuse_test.cpp
                                  primitives_test.cpp streams_test.cpp RANKS 2 4)

add_executable(capi_lifetimes lifetimes.c)
polychrome_compile_options(capi_lifetimes)
target_link_libraries(capi_lifetimes PRIVATE Polychrome::polychrome)
polychrome_add_test(capi_lifetimes THREADS 1 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/lifetimes_test.sh
                    $<TARGET_FILE:capi_lifetimes> ${launcher})

if(POLYCHROME_ENABLE_FORTRAN)
  add_executable(fortran_tests fortran_test.f90)
  polychrome_compile_options(fortran_tests)
  target_link_libraries(fortran_tests PRIVATE Polychrome::fortran)
  polychrome_add_test(fortran THREADS 1 COMMAND $<TARGET_FILE:fortran_tests>)
endif()
