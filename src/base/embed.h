/* Carrying a text file of the source tree in the program. List it in cmake/embedded.cmake too. */
#ifndef SL_BASE_EMBED_H
#define SL_BASE_EMBED_H

/* Defines the string @symbol. @path is from the top of the tree. */
#define SL_EMBED_TEXT(symbol, path)                         \
	__asm__(".pushsection .rodata." #symbol ", \"a\"\n" \
		".global " #symbol "\n"                     \
		".hidden " #symbol "\n" #symbol ":\n"       \
		".incbin \"" SL_SOURCE_FOLDER path "\"\n"   \
		".byte 0\n"                                 \
		".popsection")

#endif
