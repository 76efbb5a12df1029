/* The backends that the program has linked in and registered. */
#ifndef TONN_LOADER_REGISTERED_H
#define TONN_LOADER_REGISTERED_H

#include <tonnage/backend.h>

/* Entries are never changed or removed. So the list needs no lock, which a fork could leave held.
 */
typedef struct tonn_registered {
    const struct tonn_registered *next;
    tonn_backend table;
    char name[]; /* in lower case, as the options give names */
} tonn_registered;

const tonn_registered *tonn_registered_list(void);

#endif
