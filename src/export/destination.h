/* Keeping an export off the files that it is made from, and from being written without them. */
#ifndef SL_EXPORT_DESTINATION_H
#define SL_EXPORT_DESTINATION_H

#include "base/output.h"
#include "export/export.h"

/* Fails if writing @path would destroy an input, as far as those are known by now. */
enum sl_status sl_export_check_destination(const struct sl_export *request, const char *path,
					   struct sl_error *err);
/*
 * Fails if code that ran is on this machine, but out of the export's reach. A format that @copies
 * code needs more than one that only decodes it.
 */
enum sl_status sl_export_check_reach(const struct sl_export *request,
				     const struct sl_account *account, bool copies,
				     struct sl_error *err);
/* The last word, once all has been read: that check, and that no input was shortened meanwhile. */
enum sl_status sl_export_may_finish(const struct sl_export *request, const char *path,
				    struct sl_error *err);
/* As sl_output_commit(), if the export may finish. */
enum sl_status sl_export_commit(const struct sl_export *request, struct sl_output *out,
				struct sl_error *err);

#endif
