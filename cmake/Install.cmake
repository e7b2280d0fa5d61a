# What `cmake --install` and CPack deliver.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Polychrome)

install(TARGETS polychrome polychrome_headers polychrome_io EXPORT PolychromeTargets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY src/polychrome ${PROJECT_BINARY_DIR}/src/polychrome/include/polychrome
        TYPE INCLUDE FILES_MATCHING PATTERN *.hpp)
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
