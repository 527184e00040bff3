/* Go's table, whose names are read as symbols are, and whose lines are read as DWARF's are. */
#include "fuzz.h"

enum sl_status fuzz_go(struct trial *trial)
{
	SL_TRY(fuzz_elf(trial));
	return fuzz_dwarf(trial);
}
