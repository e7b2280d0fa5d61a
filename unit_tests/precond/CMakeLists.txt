file(GLOB sources CONFIGURE_DEPENDS *.cpp)
polychrome_add_suite(precond SOURCES ${sources} RANKS 2 3 4 8)
