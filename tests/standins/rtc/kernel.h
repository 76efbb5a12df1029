/* What the stand-in compiler puts in an image, for the machine to find and launch its kernels. */
#ifndef RTC_KERNEL_H
#define RTC_KERNEL_H

enum {
    STANDIN_MOST_PARAMETERS = 80
};

/* It is derived from the kernel's own C++ type, and owes nothing to tonnage's signatures. */
typedef struct standin_kernel {
    const char *name;
    unsigned most_threads; /* from __launch_bounds__; 0 for no limit */
    unsigned parameter_count;
    struct {
        unsigned bytes, is_pointer;
    } parameters[STANDIN_MOST_PARAMETERS];
    void (*call)(void *const *arguments);
} standin_kernel;

typedef struct standin_image {
    const char *architecture;
    const standin_kernel *first, *end;
    /* Runs every thread of the grid. Returns 0 if those of a block disagreed about a barrier. An
     * image has one copy of its shared memory, so only one call may run at a time. */
    int (*run)(const standin_kernel *kernel, const unsigned *grid, const unsigned *block,
               void *const *arguments);
} standin_image;

#endif
