/* Prints its arguments, environment, descriptors and input, and exits with 7. build: -O1 */
#include <fcntl.h>
#include <stdio.h>

int main(int argc, char **argv, char **envp)
{
	for (int i = 0; i < argc; i++)
		printf("argument [%s]\n", argv[i]);
	for (; *envp; envp++)
		printf("variable [%s]\n", *envp);
	printf("next descriptor %d\n", open("/dev/null", O_RDONLY));
	for (int c; (c = getchar()) != EOF;)
		putchar(c);
	fputs("to stderr\n", stderr);
	return 7;
}
