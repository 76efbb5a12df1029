/* Part of the hostile mode `guard`: finds the host writing through a device pointer, which would
 * crash on a GPU. Queued work leaves hashes of the memory that it has used, and later work compares
 * them. That happens only while no other work is running, so the cause can only be the host.
 *
 * With a NULL `watch`, these do nothing. */
#ifndef TONN_EMU_HOSTILE_HOST_WRITES_H
#define TONN_EMU_HOSTILE_HOST_WRITES_H

#include <tonnage/backend.h>

typedef struct tonn_emu_watch tonn_emu_watch;

/* NULL if the host has no memory. */
tonn_emu_watch *tonn_emu_watch_create(tonn_driver *driver);
void tonn_emu_watch_destroy(tonn_emu_watch *watch);

/* Call these around all work that may write device memory, and the next two in between. */
void tonn_emu_watch_enter(tonn_emu_watch *watch);
void tonn_emu_watch_leave(tonn_emu_watch *watch);

/* Before the work uses a range, and after it. */
void tonn_emu_watch_compare(tonn_emu_watch *watch, const void *start, uint64_t bytes);
void tonn_emu_watch_record(tonn_emu_watch *watch, const void *start, uint64_t bytes);

/* Drops the hashes of a range, or all of them after work that could have written anywhere. */
void tonn_emu_watch_forget(tonn_emu_watch *watch, const void *start, uint64_t bytes);
void tonn_emu_watch_forget_all(tonn_emu_watch *watch);

/* Lets others write a range, whichever context it belongs to, until it is freed. */
void tonn_emu_watch_expose(const void *start, uint64_t bytes);
void tonn_emu_watch_note_freed(tonn_emu_watch *watch, const void *start, uint64_t bytes);

/* Implements device_report. */
tonn_status tonn_emu_watch_report(tonn_driver_device *device);

#endif
