polychrome_add_suite(graph SOURCES graph_test.cpp)
foreach(threads 1 8)
  polychrome_add_test(colouring_on_${threads}_threads THREADS ${threads}
                      COMMAND $<TARGET_FILE:graph_tests> --gtest_filter=Colouring.*)
endforeach()
