/*
 * loader STEP...: runs code from libraries that come and go, for the tests of the image store. It
 * is built by them, for the board or for the host.
 *
 *	open PATH	dlopen()
 *	unlinked PATH	the same, of a file that is deleted first
 *	memfd PATH	the same, of a copy
 *	call NAME N	calls a function of that library
 *	move NAME HOW	copies its page to anonymous memory, or to a memfd, in the same place
 *	close		dlclose()
 *	member PATH AT	maps an ELF file from an archive, at the offset AT
 *	jump AT N	calls the code at the offset AT of that member
 *	rename A B, copy A B, remove A, touch A, wait A
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096

static void *library;
static char *member;

static void check(int ok)
{
	if (!ok)
		abort();
}

static int copy(const char *from, int to)
{
	int fd = open(from, O_RDONLY);
	char bytes[PAGE];

	for (ssize_t size; (size = read(fd, bytes, sizeof(bytes))) > 0;)
		check(write(to, bytes, (size_t)size) == size);
	close(fd);
	return to;
}

static void open_library(const char *path)
{
	library = dlopen(path, RTLD_NOW);
	check(library != NULL);
}

static void open_descriptor(int fd)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	open_library(path);
	close(fd);
}

static void move(const char *name, const char *how)
{
	char *page = (char *)((uintptr_t)dlsym(library, name) & -(uintptr_t)PAGE), saved[PAGE];
	int fd = strcmp(how, "memfd") == 0 ? memfd_create("huge", 0) : -1;

	memcpy(saved, page, PAGE);
	check(fd < 0 || ftruncate(fd, PAGE) == 0);
	check(mmap(page, PAGE, PROT_READ | PROT_WRITE,
		   MAP_FIXED | (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED), fd, 0) == page);
	memcpy(page, saved, PAGE);
	check(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
}

static void call(void *function, const char *count)
{
	((void (*)(long))function)(strtol(count, NULL, 0));
}

static int step_of_one(const char *step, const char *path)
{
	if (strcmp(step, "open") == 0) {
		open_library(path);
	} else if (strcmp(step, "unlinked") == 0) {
		int fd = open(path, O_RDONLY);

		unlink(path);
		open_descriptor(fd);
	} else if (strcmp(step, "memfd") == 0) {
		open_descriptor(copy(path, memfd_create("plugin", 0)));
	} else if (strcmp(step, "remove") == 0) {
		unlink(path);
	} else if (strcmp(step, "touch") == 0) {
		close(creat(path, 0644));
	} else if (strcmp(step, "wait") == 0) {
		while (access(path, F_OK) != 0)
			usleep(10000);
	} else {
		return 0;
	}
	return 1;
}

static void step_of_two(const char *step, const char *a, const char *b)
{
	if (strcmp(step, "call") == 0)
		call(dlsym(library, a), b);
	else if (strcmp(step, "jump") == 0)
		call(member + strtol(a, NULL, 0), b);
	else if (strcmp(step, "move") == 0)
		move(a, b);
	else if (strcmp(step, "rename") == 0)
		check(rename(a, b) == 0);
	else if (strcmp(step, "copy") == 0)
		close(copy(a, creat(b, 0755)));
	else
		member = mmap(NULL, (size_t)2 * PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE,
			      open(a, O_RDONLY), strtol(b, NULL, 0));
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc;) {
		if (strcmp(argv[i], "close") == 0) {
			dlclose(library);
			i++;
		} else if (step_of_one(argv[i], argv[i + 1])) {
			i += 2;
		} else {
			step_of_two(argv[i], argv[i + 1], argv[i + 2]);
			i += 3;
		}
	}
	return 0;
}
