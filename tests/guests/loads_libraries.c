/*
 * LIBRARY FUNCTION...: loads each and calls FUNCTION(1000), then calls it again in a copy, which is
 * at the same address for all of them. build: -O1
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stddef.h>
#include <sys/mman.h>

int main(int argc, char **argv)
{
	char *copy = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (int i = 1; i + 1 < argc; i += 2) {
		void *library = dlopen(argv[i], RTLD_NOW);
		char *function = library ? dlsym(library, argv[i + 1]) : NULL;
		Dl_info info;

		if (!function || !dladdr(function, &info) ||
		    mmap(copy, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED,
			 open(argv[i], O_RDONLY), 0) != copy)
			return 1;
		((void (*)(long))function)(1000);
		((void (*)(long))(copy + (function - (char *)info.dli_fbase)))(1000);
		dlclose(library);
	}
	return 0;
}
