file(GLOB guests CONFIGURE_DEPENDS guests/*.c)
add_guests(example-guests ${CMAKE_CURRENT_BINARY_DIR} ${guests})
