/* The lines of /proc/PID/maps. */
#ifndef SL_CAPTURE_PROC_MAPS_H
#define SL_CAPTURE_PROC_MAPS_H

#include "arch/perf.h"

/* "START-END rwxp OFFSET MAJOR:MINOR INODE NAME". Returns the name, or NULL if it is no such line.
 */
const char *sl_parse_maps_line(char *line, struct sl_perf_mmap2 *mapping);

#endif
