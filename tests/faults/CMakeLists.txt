# Our programs and the plugin again, with the linker sending their calls to libc through calls.c.
file(READ calls.c calls)
string(REGEX MATCHALL "(FAILS\\([A-Z]+, |__wrap_)[a-z_][A-Za-z0-9_]*" wrapped "${calls}")
list(TRANSFORM wrapped REPLACE "FAILS\\([A-Z]+, |__wrap_" "LINKER:--wrap=")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS calls.c)

add_library(saboteur OBJECT calls.c ledger.c)
target_link_libraries(saboteur PUBLIC sightline-flags)
target_link_options(saboteur INTERFACE ${wrapped} LINKER:--gc-sections,--as-needed)

# Each is beside the command, to find the plugin as that does.
function(add_faulty program)
	add_executable(faulty-${program} main.c $<TARGET_OBJECTS:${program}>)
	target_link_libraries(faulty-${program} PRIVATE saboteur sightline-static)
	target_link_options(faulty-${program} PRIVATE LINKER:--wrap=main)
	if(NOT SIGHTLINE_SANITIZE)
		target_link_options(faulty-${program} PRIVATE -fsanitize=leak)
	endif()
	set_target_properties(faulty-${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
	add_dependencies(faulty-${program} ${program})
endfunction()

foreach(program sightline count-region print-ranges)
	add_faulty(${program})
endforeach()

add_library(faulty-plugin MODULE $<TARGET_OBJECTS:sightline-plugin>)
target_link_libraries(faulty-plugin PRIVATE saboteur Threads::Threads)
set_target_properties(faulty-plugin PROPERTIES PREFIX "")
add_dependencies(faulty-plugin sightline-plugin)
