# Builds as part of Polychrome, or alone against an installed copy.
cmake_minimum_required(VERSION 3.23)
project(PolychromeExamples LANGUAGES CXX)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_CXX_EXTENSIONS OFF)
  find_package(Polychrome REQUIRED)
endif()

add_executable(heated_rod heated_rod.cpp)
target_link_libraries(heated_rod PRIVATE Polychrome::polychrome)
