# What `cmake --install` and CPack deliver.
include(CMakePackageConfigHelpers)
include(${CMAKE_CURRENT_LIST_DIR}/PkgConfig.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/PublicHeaders.cmake)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Polychrome)

# polychrome_install_library(TARGET INCLUDE_DIR) installs a library that users link, if it is built.
function(polychrome_install_library target include_dir)
  if(TARGET ${target})
    install(TARGETS ${target} EXPORT PolychromeTargets INCLUDES DESTINATION ${include_dir})
    polychrome_install_pkg_config(${target} ${include_dir})
  endif()
endfunction()

install(TARGETS polychrome_headers polychrome_io EXPORT PolychromeTargets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_BINARY_DIR}/src/polychrome/include/polychrome TYPE INCLUDE)
foreach(file ${polychrome_public_headers} ${polychrome_support_headers} capi/polychrome.f90)
  cmake_path(GET file PARENT_PATH folder)
  install(FILES src/polychrome/${file} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/polychrome/${folder})
endforeach()
install(DIRECTORY configs/solvers DESTINATION ${CMAKE_INSTALL_DATADIR}/polychrome)
polychrome_install_library(polychrome ${CMAKE_INSTALL_INCLUDEDIR})
polychrome_install_library(polychrome_shared ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET polychrome_fortran)
  # Only the compiler that wrote a module file can read it, so the file lies with the libraries.
  set(module_dir ${CMAKE_INSTALL_LIBDIR}/polychrome/modules)
  install(FILES $<TARGET_PROPERTY:polychrome_fortran,Fortran_MODULE_DIRECTORY>/polychrome.mod
          DESTINATION ${module_dir})
  polychrome_install_library(polychrome_fortran ${module_dir})
  polychrome_install_library(polychrome_fortran_shared ${module_dir})
endif()
if(POLYCHROME_BUILD_APPS)
  set_target_properties(xhpcg polychrome_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS xhpcg polychrome_command)
endif()

install(EXPORT PolychromeTargets NAMESPACE Polychrome:: DESTINATION ${package_dir})
configure_file(cmake/PolychromeConfig.cmake.in PolychromeConfig.cmake @ONLY)
write_basic_package_version_file(PolychromeConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/PolychromeConfig.cmake
              ${PROJECT_BINARY_DIR}/PolychromeConfigVersion.cmake DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES /build/ /[.]git/)
  include(CPack)
endif()
