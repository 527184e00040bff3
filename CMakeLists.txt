cmake_minimum_required(VERSION 3.21)

# The version is written once, in the public header.
file(STRINGS include/sightline/version.h version REGEX "^#define SL_VERSION_(MAJOR|MINOR|PATCH)")
list(TRANSFORM version REPLACE "[^0-9]" "")
list(JOIN version . version)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/sightline/version.h)
project(sightline VERSION ${version} LANGUAGES C
	DESCRIPTION "Counts, samples and traces AArch64 Linux programs")

option(SIGHTLINE_TESTS "Build the tests, benchmarks and examples" ${PROJECT_IS_TOP_LEVEL})
option(SIGHTLINE_WERROR "Treat compiler warnings as errors" OFF)
set(SIGHTLINE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
	set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

# The command finds its plugins by the way from the folder above its own to the libraries.
cmake_path(GET CMAKE_INSTALL_FULL_BINDIR PARENT_PATH above_command)
file(RELATIVE_PATH library_folder ${above_command} ${CMAKE_INSTALL_FULL_LIBDIR})

# What all our C is compiled with.
add_library(sightline-flags INTERFACE)
target_include_directories(sightline-flags INTERFACE src include)
target_compile_definitions(sightline-flags INTERFACE _GNU_SOURCE SL_VERSION="${PROJECT_VERSION}"
	SL_LIBRARY_FOLDER="${library_folder}")
target_compile_options(sightline-flags INTERFACE -Wall -Wextra $<$<C_COMPILER_ID:GNU>:-Wno-format-truncation>
	-ffunction-sections -fdata-sections
	$<$<BOOL:${SIGHTLINE_WERROR}>:-Werror>)
set(SIGHTLINE_STRICT -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla)

# The library's insides, which the command and the tests link statically.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS src/cli/*.c)
list(REMOVE_ITEM library_sources ${command_sources})
include(cmake/boards.cmake)
include(cmake/embedded.cmake)
include(cmake/model_version.cmake)
add_library(sightline-objects OBJECT ${library_sources})
target_link_libraries(sightline-objects PUBLIC sightline-flags sightline-dependencies)
target_compile_options(sightline-objects PRIVATE ${SIGHTLINE_STRICT})
if(SIGHTLINE_SANITIZE)
	target_compile_options(sightline-objects PUBLIC
		-fsanitize=${SIGHTLINE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
	target_link_options(sightline-objects PUBLIC -fsanitize=${SIGHTLINE_SANITIZE})
endif()

add_library(sightline-static STATIC)
target_link_libraries(sightline-static PUBLIC sightline-objects)

# The shared library keeps only what its public functions reach.
add_library(sightline-shared SHARED)
target_link_libraries(sightline-shared PRIVATE sightline-objects)
target_include_directories(sightline-shared INTERFACE
	$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
add_library(sightline::sightline ALIAS sightline-shared)
set(version_script ${PROJECT_SOURCE_DIR}/packaging/sightline.map)
target_link_options(sightline-shared PRIVATE LINKER:--gc-sections,--as-needed,--no-undefined-version
	LINKER:--version-script,${version_script})
# The soname does not follow the version, as no release breaks the ABI.
set_target_properties(sightline-shared PROPERTIES OUTPUT_NAME sightline EXPORT_NAME sightline
	VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${version_script})

add_executable(sightline ${command_sources})
target_link_libraries(sightline PRIVATE sightline-static)
target_compile_options(sightline PRIVATE ${SIGHTLINE_STRICT})
target_link_options(sightline PRIVATE LINKER:--gc-sections,--as-needed)

# add_plugin(NAME FOLDER [SOURCE...]): NAME.so, for QEMU to load.
function(add_plugin name folder)
	file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
	add_library(${name} MODULE ${sources} ${ARGN})
	target_compile_options(${name} PRIVATE ${SIGHTLINE_STRICT})
	set_target_properties(${name} PROPERTIES PREFIX "")
	add_dependencies(sightline ${name})
	install(TARGETS ${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/sightline)
endfunction()

# The plugin runs inside QEMU, so it has its own copy of what it needs, and no sanitizers.
file(GLOB repeatable_sources CONFIGURE_DEPENDS plugin/repeatable/*.c)
add_plugin(sightline-plugin plugin ${repeatable_sources} src/arch/a64_memory.c src/arch/linux.c
	src/board/process/launch.c src/base/buffer.c src/base/child.c src/base/error.c src/base/file.c
	src/base/vec.c)
target_link_libraries(sightline-plugin PRIVATE sightline-flags Threads::Threads)
add_dependencies(sightline-shared sightline-plugin)

# The plugin for whole machines holds the models. A sanitized build compiles them again for it.
add_plugin(sightline-machine plugin/machine plugin/qemu.c)
if(SIGHTLINE_SANITIZE)
	file(GLOB_RECURSE model_sources CONFIGURE_DEPENDS src/arch/*.c src/base/*.c src/hw/*.c src/soc/*.c
		src/timing/*.c)
	target_sources(sightline-machine PRIVATE ${model_sources})
	target_link_libraries(sightline-machine PRIVATE sightline-flags sightline-dependencies)
else()
	target_link_libraries(sightline-machine PRIVATE sightline-static)
endif()
target_link_options(sightline-machine PRIVATE LINKER:--gc-sections,--as-needed,--exclude-libs,ALL)

# What calls QEMU's own functions is kept apart, and loaded only for the boards that need it.
add_plugin(sightline-internals plugin/internals)
target_link_libraries(sightline-internals PRIVATE sightline-flags ${CMAKE_DL_LIBS})

add_subdirectory(packaging)

if(SIGHTLINE_TESTS)
	# The ABI check reads the public functions' types, whatever the build's flags are.
	file(GLOB_RECURSE public_sources CONFIGURE_DEPENDS src/api_*.c src/decode/decoder.c)
	set_property(SOURCE ${public_sources} APPEND PROPERTY COMPILE_OPTIONS -g2)
	enable_testing()
	include(cmake/guests.cmake)
	add_subdirectory(examples)
	add_subdirectory(tests)
endif()

# These loops run once for each block of the guest, and their speed varies with where they lie.
file(GLOB_RECURSE hot_sources src/timing/*.c src/board/feed/*.c)
set_property(SOURCE ${hot_sources} APPEND PROPERTY COMPILE_OPTIONS -falign-functions=64 -falign-loops=32)
