polychrome_add_test(polychrome_command THREADS 1 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/command_test.sh
                    $<TARGET_FILE:polychrome_command> ${launcher})
