# sightline-toys is the command with a sink, a PMU and a format added as CONTRIBUTING.md says: their
# files, and one row each in a copy of the table. Only the files that expand a table are compiled again.

# add_row(HEADER TABLE ROW)
function(add_row header table row)
	string(REPLACE "#define ${table}(X)" "#define ${table}(X) ${row}" text "${${header}}")
	set(${header} "${text}" PARENT_SCOPE)
endfunction()

set(src ${PROJECT_SOURCE_DIR}/src)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${src}/arch/devices.h ${src}/export/formats.h)
file(READ ${src}/arch/devices.h devices)
file(READ ${src}/export/formats.h formats)
add_row(devices SL_TRACE_DEVICES "X(sl_toy_sink_hardware, sl_toy_sink_driver)")
add_row(devices SL_PMUS "X(sl_toy_pmu_hardware, sl_toy_pmu_driver)")
add_row(formats SL_EXPORT_FORMATS "X(toy)")
file(GENERATE OUTPUT arch/devices.h CONTENT "${devices}")
file(GENERATE OUTPUT export/formats.h CONTENT "${formats}")

add_executable(sightline-toys hw/toy_sink.c drivers/toy_sink.c hw/toy_pmu.c drivers/toy_pmu.c export/toy.c
	${src}/soc/kinds.c ${src}/drivers/kinds.c ${src}/export/export.c $<TARGET_OBJECTS:sightline>)
target_include_directories(sightline-toys BEFORE PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(sightline-toys PRIVATE sightline-static)
target_link_options(sightline-toys PRIVATE LINKER:--gc-sections,--as-needed,--strip-debug)
add_dependencies(sightline-toys sightline)
