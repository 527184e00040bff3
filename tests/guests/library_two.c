/* Laid out unlike library_one, for the same address. build: -shared -fPIC */
#include "counted.h"

__asm__(".text\nnop");
COUNTED(in_second);
