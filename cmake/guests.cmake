# AArch64 programs for the board to run. Debian has these compilers on arm64 too.
find_program(GUEST_CC aarch64-linux-gnu-gcc REQUIRED)
find_program(GUEST_CXX aarch64-linux-gnu-g++ REQUIRED)

# Builds each source into a program of the same name in FOLDER. A source gives its compiler flags
# in a comment: /* build: -O1 -static */
function(add_guests target folder)
	file(MAKE_DIRECTORY ${folder})
	foreach(source ${ARGN})
		cmake_path(GET source STEM name)
		set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
		file(READ ${source} flags LIMIT 4096)
		string(REGEX REPLACE "\n \\* " " " flags "${flags}") # The comment may be wrapped.
		string(REGEX MATCH "build: ([^*]*)" flags "${flags}")
		set(flags "${CMAKE_MATCH_1}")
		separate_arguments(flags UNIX_COMMAND "${flags}")
		set(compiler ${GUEST_CC})
		if(source MATCHES "\\.cc$")
			set(compiler ${GUEST_CXX})
		endif()
		add_custom_command(OUTPUT ${folder}/${name} DEPENDS ${source} VERBATIM
			COMMAND ${compiler} -g -Wall -D_GNU_SOURCE -MD -MF ${folder}/.${name}.d
				-o ${folder}/${name} ${source} ${flags}
			DEPFILE ${folder}/.${name}.d COMMENT "Building AArch64 program ${name}")
		list(APPEND programs ${folder}/${name})
	endforeach()
	add_custom_target(${target} ALL DEPENDS ${programs})
endfunction()
