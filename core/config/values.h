/* The checks for the values of the core's options. */
#ifndef TONN_CONFIG_VALUES_H
#define TONN_CONFIG_VALUES_H

#include "config/selector.h"
#include "text/lists.h"

#define TONN_FOLDER_SEPARATORS TONN_OS_PATH_SEPARATOR ","

tonn_value_error tonn_check_count(tonn_span value);
tonn_value_error tonn_check_duration(tonn_span value);
tonn_value_error tonn_check_amount(tonn_span value);
tonn_value_error tonn_check_backends(tonn_span value);
tonn_value_error tonn_check_checks(tonn_span value);
tonn_value_error tonn_check_selectors(tonn_span value);
tonn_value_error tonn_check_file(tonn_span value); /* only the path; the file is not opened */
tonn_value_error tonn_check_folder(tonn_span value);
tonn_value_error tonn_check_folders(tonn_span value);
tonn_value_error tonn_check_shared_name(tonn_span value);
tonn_value_error tonn_check_named_budgets(tonn_span value);
tonn_value_error tonn_check_amounts(tonn_span value); /* one for all devices, or one for each */
tonn_value_error tonn_check_budgets(tonn_span value); /* the same, or "free-1GiB" */

#define TONN_AMOUNT_UNSET UINT64_MAX
/* Marks a `budget` of "free-AMOUNT". The other bits are the bytes to leave free. */
#define TONN_AMOUNT_HEADROOM ((uint64_t)1 << 63)

/* tonn_options_amounts, for a value that passed one of the last two checks. The error's reason
 * may be stored in `scratch`. */
tonn_value_error tonn_resolve_amounts(tonn_span value, const tonn_device_identity *devices,
                                      size_t count, uint64_t *bytes, tonn_candidates *scratch);

#endif
