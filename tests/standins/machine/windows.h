/* Lets a kernel on the CPU use device memory. Mappings that lie side by side keep their bytes
 * apart, so the kernel gets a copy of them in one piece, and what it changed is written back. */
#ifndef MACHINE_WINDOWS_H
#define MACHINE_WINDOWS_H

typedef struct window window;

/* Returns where the kernel finds the bytes at a device address. It may add to the list, which
 * starts as NULL. */
void *window_onto(window **list, const void *address);
void windows_close(window *list);

#endif
