target_sources(polychrome PRIVATE
  arguments.cpp
  assembler_calls.cpp
  call.cpp
  context.cpp
  context_calls.cpp
  handles.cpp
  matrix_calls.cpp
  option_calls.cpp
  primitive_calls.cpp
  read_matrix.cpp
  solver_calls.cpp
  typed_assemblers.cpp
  typed_objects.cpp)

if(POLYCHROME_ENABLE_FORTRAN)
  set(module_dir ${CMAKE_CURRENT_BINARY_DIR}/modules)
  add_library(polychrome_fortran STATIC polychrome.f90)
  add_library(Polychrome::fortran ALIAS polychrome_fortran)
  polychrome_compile_options(polychrome_fortran)
  set_target_properties(polychrome_fortran PROPERTIES EXPORT_NAME fortran
                        Fortran_MODULE_DIRECTORY ${module_dir})
  target_include_directories(polychrome_fortran INTERFACE $<BUILD_INTERFACE:${module_dir}>)
  target_link_libraries(polychrome_fortran PUBLIC polychrome)
endif()
