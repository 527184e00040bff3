file(GLOB guests CONFIGURE_DEPENDS guests/*.c)
add_guests(example-guests ${CMAKE_CURRENT_BINARY_DIR} ${guests})

# These see what any other project would: the public headers and the shared library.
file(GLOB examples CONFIGURE_DEPENDS *.c)
foreach(source ${examples})
	cmake_path(GET source STEM name)
	add_executable(${name} ${source})
	target_link_libraries(${name} PRIVATE sightline::sightline)
	target_compile_options(${name} PRIVATE ${SIGHTLINE_STRICT} -Wall -Wextra
		$<$<BOOL:${SIGHTLINE_WERROR}>:-Werror>)
	if(SIGHTLINE_SANITIZE)
		target_link_options(${name} PRIVATE -fsanitize=${SIGHTLINE_SANITIZE})
	endif()
endforeach()
