file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(sources)
  polychrome_add_suite(primitives SOURCES ${sources})
endif()
