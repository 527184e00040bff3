/* LIBRARY FUNCTION...: loads each, calls FUNCTION(1000), and unloads it. build: -O1 */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	for (int i = 1; i + 1 < argc; i += 2) {
		void *library = dlopen(argv[i], RTLD_NOW);
		void (*function)(long) = library ? dlsym(library, argv[i + 1]) : NULL;

		if (!function)
			return 1;
		function(1000);
		printf("%lx\n", (unsigned long)function & ~0xfffUL);
		dlclose(library);
	}
	return 0;
}
