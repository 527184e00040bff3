# Compiles boards/*.dts, which src/soc/builtin.c embeds. As in Linux, cpp runs first.
find_program(DTC dtc REQUIRED)

set(board_folder ${PROJECT_BINARY_DIR}/boards)
file(MAKE_DIRECTORY ${board_folder})
file(GLOB board_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/boards/*.dts)
foreach(source ${board_sources})
	cmake_path(GET source STEM name)
	set(tree ${board_folder}/${name}.dtb)
	add_custom_command(OUTPUT ${tree} DEPENDS ${source} VERBATIM
		COMMAND ${CMAKE_C_COMPILER} -E -nostdinc -undef -x assembler-with-cpp
			-o ${tree}.dts ${source}
		COMMAND ${DTC} -W no-interrupts_property -I dts -O dtb -o ${tree} ${tree}.dts
		COMMENT "Compiling the device tree of ${name}")
	list(APPEND board_trees ${tree})
	string(MAKE_C_IDENTIFIER ${name} symbol)
	string(APPEND board_rows " X(${symbol}, \"${name}\")")
endforeach()
file(CONFIGURE OUTPUT ${board_folder}/list.h CONTENT "#define BOARDS(X)@board_rows@\n" @ONLY)
set_source_files_properties(src/soc/builtin.c PROPERTIES OBJECT_DEPENDS "${board_trees}"
	COMPILE_DEFINITIONS "SL_BOARD_FOLDER=\"${board_folder}/\";SL_BOARD_LIST=\"${board_folder}/list.h\"")
