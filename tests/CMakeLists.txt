pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB guests CONFIGURE_DEPENDS guests/*.c guests/*.cc guests/*.S)
add_guests(test-guests ${CMAKE_CURRENT_BINARY_DIR}/guests ${guests})

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.c)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_executable(unit-tests ${unit_sources} ${support_sources})
target_include_directories(unit-tests PRIVATE .)
target_link_libraries(unit-tests PRIVATE sightline-static PkgConfig::CMOCKA opencsd_c_api)
target_compile_definitions(unit-tests PRIVATE
	SOURCE_DIR="${PROJECT_SOURCE_DIR}" BUILD_DIR="${PROJECT_BINARY_DIR}")

# Judges and helpers that the command-line tests and the benchmarks run.
add_subdirectory(tools)
add_subdirectory(fuzz)
add_subdirectory(toys)
add_subdirectory(faults)

# CTest finds the tests each time that it runs, so a new one needs no entry here.
configure_file(discover.cmake.in discover.cmake @ONLY)
set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/discover.cmake)
