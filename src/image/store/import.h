/*
 * Taking in another store, such as that of a virtual machine. It is copied into an empty folder, so
 * that its maker sees nothing of ours, and each of its files is kept under the digest that it has.
 */
#ifndef SL_IMAGE_STORE_IMPORT_H
#define SL_IMAGE_STORE_IMPORT_H

#include "image/store/store.h"

/* Makes the folder. If that cannot be done, or nothing is to be kept, @folder is left empty. */
bool sl_store_begin_import(struct sl_store *store, char folder[SL_STORE_PATH_MAX]);
/* Removes the folder afterwards. */
void sl_store_import(struct sl_store *store, const char *folder);

#endif
