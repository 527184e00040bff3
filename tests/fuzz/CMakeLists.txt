file(GLOB harnesses CONFIGURE_DEPENDS *.c)
list(FILTER harnesses EXCLUDE REGEX "/(libfuzzer|survive|repeat)\\.c$")
add_library(harnesses OBJECT ${harnesses})
target_link_libraries(harnesses PUBLIC sightline-static)
target_compile_definitions(harnesses PRIVATE GUESTS="${PROJECT_BINARY_DIR}/tests/guests")

add_executable(survive survive.c)
target_link_libraries(survive PRIVATE harnesses)
foreach(function malloc calloc realloc reallocarray strdup strndup)
	target_link_options(survive PRIVATE LINKER:--wrap=${function})
endforeach()

add_executable(repeat repeat.c)
target_link_libraries(repeat PRIVATE sightline-flags)

# Only make fuzz builds this, with clang.
add_executable(fuzzer EXCLUDE_FROM_ALL libfuzzer.c)
add_dependencies(fuzzer test-guests)
target_link_libraries(fuzzer PRIVATE harnesses)
# Without the C++ runtime, a leak in OpenCSD has no stack for leaks.txt to match.
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer -fsanitize-link-c++-runtime
	LINKER:--wrap=mmap,--wrap=munmap,--wrap=pthread_create)
if(SIGHTLINE_SANITIZE MATCHES fuzzer)
	target_compile_definitions(sightline-objects PUBLIC SL_SMALL_TABLES)
	target_compile_options(sightline-objects PRIVATE -fprofile-instr-generate -fcoverage-mapping)
	target_link_options(fuzzer PRIVATE -fprofile-instr-generate)
	# To follow each comparison of "did you mean" would be most of the work on mistyped events.
	set_source_files_properties(${PROJECT_SOURCE_DIR}/src/base/text.c
		TARGET_DIRECTORY sightline-objects PROPERTIES COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
endif()
