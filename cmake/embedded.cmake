# Sources that embed other files, by .incbin, which no compiler reports as a dependency.

# embed(SOURCE MACRO FOLDER PATTERN...): SOURCE finds the files by MACRO, which names FOLDER.
function(embed source macro folder)
	file(GLOB files CONFIGURE_DEPENDS ${ARGN})
	set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${files}"
		COMPILE_DEFINITIONS ${macro}="${PROJECT_SOURCE_DIR}/${folder}")
endfunction()

embed(src/export/html/page.c SL_PAGE_FOLDER src/export/page/ src/export/page/*)
embed(src/vm/scripts.c SL_SOURCE_FOLDER "" src/vm/*.sh scripts/debian-root)
embed(src/board/process/qemu.c SL_SOURCE_FOLDER "" scripts/build-qemu)

# Each of cores/ is a row of CORES(X).
embed(src/arch/core_builtin.c SL_SOURCE_FOLDER "" cores/*.ini)
file(GLOB core_files CONFIGURE_DEPENDS cores/*.ini)
foreach(file ${core_files})
	cmake_path(GET file STEM name)
	string(MAKE_C_IDENTIFIER ${name} symbol)
	string(APPEND core_rows " X(${symbol}, \"${name}\")")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/cores.h CONTENT "#define CORES(X)@core_rows@\n" @ONLY)
set_property(SOURCE src/arch/core_builtin.c APPEND PROPERTY COMPILE_DEFINITIONS
	SL_CORE_LIST="${PROJECT_BINARY_DIR}/cores.h")
