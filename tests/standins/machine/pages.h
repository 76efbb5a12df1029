/* Virtual memory: address ranges, physical handles, and mappings of one to the other. */
#ifndef MACHINE_PAGES_H
#define MACHINE_PAGES_H

#include "standins/machine/memory.h"

/* Whether any of it is in a range. */
bool pages_are_reserved(const void *address, size_t bytes);

int pages_granularity(int device, size_t *out);
int pages_reserve(size_t bytes, size_t alignment, unsigned long long flags, void **out);
int pages_unreserve(void *address, size_t bytes);
int pages_create(int device, size_t bytes, bool for_rdma, bool is_shareable,
                 unsigned long long flags, void **out);
int pages_export(void *handle, int *out);
int pages_import(int descriptor, void **out);
int pages_release(void *handle);
int pages_map(void *address, size_t bytes, size_t offset, void *handle, unsigned long long flags);
int pages_unmap(void *address, size_t bytes);
/* `access` is 0 for none, 1 to read, 3 to read and write. */
int pages_set_access(void *address, size_t bytes, int device, unsigned access);

void pages_count(standin_usage *usage);
void pages_reset(void);

#endif
