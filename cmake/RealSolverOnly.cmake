# Cuts the library down to Solver on real values, for a sanitized build of the suites that need no
# more. The programs and the other suites then do not link.
get_target_property(sources polychrome SOURCES)
# Those of a folder with its own CMakeLists.txt have full paths.
list(TRANSFORM sources REPLACE "^.*/src/polychrome/" "")
list(FILTER sources EXCLUDE REGEX
     "^(capi|gallery|linalg/assembl|primitives/(bsr|dense|scatter|triangular|trisolve))")
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/src/polychrome/)
set_target_properties(polychrome PROPERTIES SOURCES "${sources}")
target_compile_definitions(polychrome PRIVATE POLYCHROME_REAL_ONLY)
# The test of symmetry exchanges complex numbers for any matrix.
set_source_files_properties(src/polychrome/comm/halo.cpp TARGET_DIRECTORY polychrome PROPERTIES
                            COMPILE_OPTIONS -UPOLYCHROME_REAL_ONLY SKIP_PRECOMPILE_HEADERS ON)
