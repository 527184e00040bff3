# Light libraries are linked. Heavy ones give only their headers here, and are loaded when first
# needed (src/base/dynlib.h).
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
if(SIGHTLINE_STATIC_DEPENDENCIES)
	list(PREPEND CMAKE_FIND_LIBRARY_SUFFIXES .a)
endif()
pkg_check_modules(LINKED REQUIRED IMPORTED_TARGET libelf inih jansson libzstd zlib)
pkg_check_modules(LOADED REQUIRED libdw libxml-2.0)
find_library(FDT_LIBRARY fdt REQUIRED)
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)

add_library(sightline-dependencies INTERFACE)
target_include_directories(sightline-dependencies SYSTEM INTERFACE ${LOADED_INCLUDE_DIRS})
target_link_libraries(sightline-dependencies INTERFACE
	PkgConfig::LINKED ${FDT_LIBRARY} ${IBERTY_LIBRARY} ${UNISTRING_LIBRARY} Threads::Threads
	${CMAKE_DL_LIBS} m)

# This header is the same for every machine, so a cross build takes the host's. That spares its
# sysroot all the TLS libraries that the package depends on.
find_file(HTTP_HEADER microhttpd.h REQUIRED CMAKE_FIND_ROOT_PATH_BOTH)
configure_file(${HTTP_HEADER} ${PROJECT_BINARY_DIR}/http/microhttpd.h COPYONLY)
set_property(SOURCE src/view/server.c APPEND PROPERTY COMPILE_OPTIONS -isystem${PROJECT_BINARY_DIR}/http)
