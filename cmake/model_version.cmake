# The model's version is a digest of every source that can change what a board counts. Nobody has
# to remember to raise it. The build runs this file again, as a script, when one of them changes.

if(NOT CMAKE_SCRIPT_MODE_FILE)
	set(root ${PROJECT_SOURCE_DIR})
endif()
set(patterns cores/*.ini plugin/*.[ch])
foreach(room arch board drivers hw perfcore soc timing)
	list(APPEND patterns src/${room}/*.[ch])
endforeach()
list(TRANSFORM patterns PREPEND ${root}/)

if(CMAKE_SCRIPT_MODE_FILE)
	file(GLOB_RECURSE files ${patterns})
	foreach(file ${files})
		file(SHA256 ${file} digest)
		string(APPEND digests ${digest})
	endforeach()
	string(SHA256 digest "${digests}")
	file(WRITE ${header} "#define MODEL_SOURCES \"${digest}\"\n")
	return()
endif()

set(header ${PROJECT_BINARY_DIR}/model_sources.h)
file(GLOB_RECURSE files CONFIGURE_DEPENDS ${patterns})
add_custom_command(OUTPUT ${header} DEPENDS ${files} ${CMAKE_CURRENT_LIST_FILE} VERBATIM
	COMMAND ${CMAKE_COMMAND} -Droot=${root} -Dheader=${header} -P ${CMAKE_CURRENT_LIST_FILE})
set_source_files_properties(src/kernel/model_version.c PROPERTIES OBJECT_DEPENDS ${header}
	COMPILE_DEFINITIONS SL_MODEL_SOURCES_HEADER="${header}")
