#include "vm/debugger.h"

#include <netinet/in.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/parse.h"

union address {
	struct sockaddr any;
	struct sockaddr_un local;
	struct sockaddr_in loopback;
};

static bool parse(const char *text, union address *address)
{
	uint64_t port;

	if (strchr(text, '/')) {
		address->local.sun_family = AF_UNIX;
		return memccpy(address->local.sun_path, text, '\0',
			       sizeof(address->local.sun_path));
	}
	if (sl_parse_number(text, &port, NULL) != SL_OK || !port || port > UINT16_MAX)
		return false;
	address->loopback = (struct sockaddr_in){ AF_INET, htons((uint16_t)port),
						  .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	return true;
}

enum sl_status sl_vm_listen_for_gdb(const char *address, int *listener, struct sl_error *err)
{
	union address parsed = { .local = { 0 } };
	enum sl_status status;

	if (!parse(address, &parsed))
		return sl_fail(err, SL_E_INVALID,
			       "--gdb takes a port of this machine's loopback, as 1234, or a short "
			       "path for a socket, as ./gdb.socket");
	*listener = socket(parsed.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	setsockopt(*listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	/* Linux gives a Unix socket's file the mode that the socket has. */
	if (*listener >= 0 && fchmod(*listener, 0600) == 0 &&
	    bind(*listener, &parsed.any, sizeof(parsed.local)) == 0 && listen(*listener, 1) == 0)
		return SL_OK;
	status = sl_fail_errno(err, "cannot wait for gdb at %s", address);
	if (*listener >= 0)
		close(*listener);
	return status;
}

void sl_vm_remove_gdb_socket(const char *address)
{
	if (strchr(address, '/'))
		unlink(address);
}
