/* The checksums in a line table's list of files, for which libdw has no call. */
#ifndef SL_IMAGE_DWARF_FILE_TABLE_H
#define SL_IMAGE_DWARF_FILE_TABLE_H

#include "base/md5.h"
#include "base/scanner.h"

/* @table begins at a unit's line table. False if that gives no MD5 for its file @index. */
bool sl_file_table_md5(struct sl_scanner table, uint64_t index, struct sl_md5 *md5);

#endif
