# Sources that embed other files, by .incbin, which no compiler reports as a dependency.

# embed(SOURCE MACRO FOLDER PATTERN...): SOURCE finds the files by MACRO, which names FOLDER.
function(embed source macro folder)
	file(GLOB files CONFIGURE_DEPENDS ${ARGN})
	set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${files}"
		COMPILE_DEFINITIONS ${macro}="${PROJECT_SOURCE_DIR}/${folder}")
endfunction()

embed(src/export/page.c SL_PAGE_FOLDER src/export/page/ src/export/page/*)
embed(src/vm/scripts.c SL_SOURCE_FOLDER "" src/vm/*.sh scripts/debian-root)
embed(src/board/process/qemu.c SL_SOURCE_FOLDER "" scripts/build-qemu)
