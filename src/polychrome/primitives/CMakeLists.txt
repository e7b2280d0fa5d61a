file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(polychrome PRIVATE ${sources})
