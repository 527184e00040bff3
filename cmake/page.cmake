# src/export/page.c embeds the files of the HTML report.
file(GLOB page_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/export/page/*)
set_source_files_properties(src/export/page.c PROPERTIES OBJECT_DEPENDS "${page_files}"
	COMPILE_DEFINITIONS SL_PAGE_FOLDER="${PROJECT_SOURCE_DIR}/src/export/page/")
