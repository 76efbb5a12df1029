/* Checking a backend's table of operations, which may be of an older or a newer length. */
#ifndef TONN_LOADER_TABLE_H
#define TONN_LOADER_TABLE_H

#include <tonnage/backend.h>

/* Copies the table, with zeros for the members that it lacks. If it will not do, returns false and
 * leaves in tonn_driver_message() what is wrong, to follow the backend's name. */
bool tonn_table_take(tonn_backend *copy, const tonn_backend *table);

/* One of its options, with zeros for the members that it lacks, and "" for no default. */
tonn_backend_option tonn_table_option(const tonn_backend *table, size_t index);

#endif
