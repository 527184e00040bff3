# Each program that tests use as a judge or helper has its rule here.

add_executable(source-frames source-frames.c)
target_link_libraries(source-frames PRIVATE sightline-static)

add_library(count-plugin MODULE count-plugin.c ${PROJECT_SOURCE_DIR}/plugin/qemu.c)
target_link_libraries(count-plugin PRIVATE sightline-flags)
set_target_properties(count-plugin PROPERTIES PREFIX "")

add_executable(operands operands.c)
target_link_libraries(operands PRIVATE sightline-static)

add_executable(peak-memory peak-memory.c)
target_link_libraries(peak-memory PRIVATE sightline-flags)

file(GLOB decode_check_sources CONFIGURE_DEPENDS decode-check/*.c)
add_executable(decode-check ${decode_check_sources})
target_link_libraries(decode-check PRIVATE sightline-static)

add_executable(opencsd-judge opencsd-judge.c open-trace.c)
# Linked statically, OpenCSD is a little faster.
target_link_libraries(opencsd-judge PRIVATE sightline-static
	-l:libopencsd_c_api.a -l:libopencsd.a -l:libstdc++.so.6)

add_executable(ordered-ranges ordered-ranges.c open-trace.c)
target_link_libraries(ordered-ranges PRIVATE sightline-static)

add_executable(shorten-reader shorten-reader.c)
target_link_libraries(shorten-reader PRIVATE sightline-static Threads::Threads)

# The guest that the ABI tests run on the board, built for them to run on Linux too.
add_executable(abi-subject ../guests/abi_subject.c)
target_link_libraries(abi-subject PRIVATE Threads::Threads)

add_executable(forge-capture forge-capture.c)
target_link_libraries(forge-capture PRIVATE sightline-static)

add_executable(sampled sampled.c)
target_compile_options(sampled PRIVATE -O1 -fno-omit-frame-pointer)
add_executable(sampled-without-frames sampled.c)
target_compile_options(sampled-without-frames PRIVATE -O1 -fomit-frame-pointer)

# Tests build their own, for the board or the host. This one is for the warnings and the linter.
add_executable(loader loader.c)
