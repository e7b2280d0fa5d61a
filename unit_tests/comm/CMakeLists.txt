polychrome_add_suite(comm SOURCES comm_test.cpp start_test.cpp RANKS 2 3 4 8)

if(launcher)
  add_executable(comm_endings endings.cpp)
  polychrome_compile_options(comm_endings)
  target_link_libraries(comm_endings PRIVATE Polychrome::polychrome)
  polychrome_add_test(comm_endings THREADS 1 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/endings_test.sh
                      $<TARGET_FILE:comm_endings> ${launcher})
endif()
