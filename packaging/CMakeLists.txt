# Installing, and the .deb. Nothing installed holds an absolute path, so the tree can be moved.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sightline)

install(TARGETS sightline)
install(TARGETS sightline-shared EXPORT sightline INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ../include/sightline TYPE INCLUDE)
install(DIRECTORY ../docs TYPE DOC)
install(FILES ../README.md TYPE DOC)
install(FILES sightline.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
	RENAME sightline)
install(FILES sightline.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions
	RENAME _sightline)

install(EXPORT sightline NAMESPACE sightline:: FILE sightline-config.cmake
	DESTINATION ${package_folder})
write_basic_package_version_file(sightline-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sightline-config-version.cmake
	DESTINATION ${package_folder})

file(RELATIVE_PATH headers_from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(sightline.pc.in sightline.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sightline.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The manual pages are made from --help, which takes running the command.
if(NOT CMAKE_CROSSCOMPILING)
	set(pages ${CMAKE_CURRENT_BINARY_DIR}/man1)
	add_custom_command(OUTPUT ${pages}/sightline.1.gz DEPENDS sightline make-man-pages VERBATIM
		COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make-man-pages $<TARGET_FILE:sightline> ${pages}
		COMMENT "Making the manual pages")
	add_custom_target(sightline-manual ALL DEPENDS ${pages}/sightline.1.gz)
	install(DIRECTORY ${pages} TYPE MAN)
endif()

if(PROJECT_IS_TOP_LEVEL)
	set(CPACK_GENERATOR DEB)
	set(CPACK_PACKAGE_CONTACT "The Sightline project")
	set(CPACK_STRIP_FILES ON)
	set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
	set(CPACK_DEBIAN_PACKAGE_SECTION devel)
	set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
	set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
	set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY >=)

	# No scan finds what is run, or loaded on first use. Only the soname that was built for loads.
	set(libllvm libllvm14) # Of this one, any release that src/image/disassembler.c tries.
	foreach(release RANGE 15 30)
		string(PREPEND libllvm "libllvm${release} | ")
	endforeach()
	set(libxml libxml2)
	if(LOADED_libxml-2.0_VERSION VERSION_GREATER_EQUAL 2.14)
		set(libxml libxml2-16)
	endif()
	set(CPACK_DEBIAN_PACKAGE_DEPENDS
		"qemu-user (>= 1:7.2), ${libllvm}, libdw1 | libdw1t64, liblzma5, libncursesw6, ${libxml}")
	set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libmicrohttpd12 | libmicrohttpd12t64, libopencsd1, libpfm4, libc6-arm64-cross")
	set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libdebuginfod1 | libdebuginfod1t64, qemu-system-arm")
	set(CPACK_OUTPUT_CONFIG_FILE ${PROJECT_BINARY_DIR}/CPackConfig.cmake)
	include(CPack)
endif()
