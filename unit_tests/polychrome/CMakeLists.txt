foreach(name files outputs solve ranks)
  if(name STREQUAL ranks AND NOT launcher)
    continue()
  endif()
  polychrome_add_test(polychrome_${name} THREADS 1 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.sh
                      $<TARGET_FILE:polychrome_command> ${CMAKE_COMMAND} ${launcher})
endforeach()
