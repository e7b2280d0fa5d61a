# What `cmake --install` and CPack deliver.
include(CMakePackageConfigHelpers)
include(${CMAKE_CURRENT_LIST_DIR}/PkgConfig.cmake)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Polychrome)

install(TARGETS polychrome polychrome_headers polychrome_io EXPORT PolychromeTargets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY src/polychrome ${PROJECT_BINARY_DIR}/src/polychrome/include/polychrome
        TYPE INCLUDE FILES_MATCHING PATTERN *.hpp PATTERN *.h PATTERN *.f90)
polychrome_install_pkg_config(polychrome polychrome ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET polychrome_fortran)
  # Only the compiler that wrote a module file can read it, so the file lies with the libraries.
  set(module_dir ${CMAKE_INSTALL_LIBDIR}/polychrome/modules)
  install(TARGETS polychrome_fortran EXPORT PolychromeTargets INCLUDES DESTINATION ${module_dir})
  install(FILES $<TARGET_PROPERTY:polychrome_fortran,Fortran_MODULE_DIRECTORY>/polychrome.mod
          DESTINATION ${module_dir})
  polychrome_install_pkg_config(polychrome-fortran polychrome_fortran ${module_dir})
endif()
if(POLYCHROME_BUILD_APPS)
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
