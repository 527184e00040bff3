/* The public version: sightline/version.h. */
#include <sightline/version.h>

uint32_t sl_version_number(void)
{
	return SL_VERSION_NUMBER;
}
