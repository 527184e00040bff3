/* build: -shared -fPIC */
#include "counted.h"

COUNTED(in_first);
