# Sources that embed other files, by .incbin, which no compiler reports as a dependency.

# embed(SOURCE MACRO FOLDER PATTERN...): SOURCE finds the files by MACRO, which names FOLDER.
function(embed source macro folder)
	file(GLOB files CONFIGURE_DEPENDS ${ARGN})
	set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${files}"
		COMPILE_DEFINITIONS ${macro}="${PROJECT_SOURCE_DIR}/${folder}")
endfunction()

embed(src/export/page.c SL_PAGE_FOLDER src/export/page/ src/export/page/*)
embed(src/board/vm/scripts.c SL_SOURCE_FOLDER "" src/board/vm/*.sh scripts/debian-root)
