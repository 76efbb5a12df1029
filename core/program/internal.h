/* What the files of this folder share. */
#ifndef TONN_PROGRAM_INTERNAL_H
#define TONN_PROGRAM_INTERNAL_H

#include "program/program.h"
#include "work/work.h"

#include "util/grid_limits.h"

typedef struct tonn_program_kernel {
    tonn_driver_kernel described;
    size_t index; /* the plugin's */
} tonn_program_kernel;

/* A program as compiled for one device. It outlives the program until its launches have run. */
typedef struct tonn_module {
    tonn_device *device;
    tonn_driver_program *handle;
    tonn_program_kernel *kernels; /* sorted by name */
    size_t kernel_count;
    struct tonn_module *next; /* in a list of retired ones */

    /* The device's lock guards the rest. */
    struct tonn_module_user *users; /* the streams that have run it, by slot */
    size_t user_count;
    struct tonn_module_graphs *graphs; /* NULL until a launch is captured */
} tonn_module;

/* What became of compiling for a device. With neither a module nor an error, it has yet to be. */
typedef struct tonn_compilation {
    tonn_module *module;
    tonn_error_message *error; /* the source's fault, which no later try could mend */
    bool is_running;
} tonn_compilation;

/* It stays allocated until its context closes, so that a call on a destroyed one is an error. The
 * lock guards all but `context` and `next`. `source` does not change while it is referenced. */
struct tonn_program {
    tonn_context *context;
    tonn_program *next;
    tonn_lock lock;
    tonn_signal compiled;
    bool is_open;
    size_t reference_count; /* the application's, and one for each call in progress */
    char *source;
    tonn_compilation compilations[]; /* for each device */
};

/* programs.c. A call holds a reference, so that another thread may destroy the program. */
tonn_status tonn_program_retain(tonn_program *program, const tonn_device *device,
                                const char *caller);
void tonn_program_release(tonn_program *program);

/* text.c. The defines as directives, and then the source with plain line ends; from malloc. */
tonn_status tonn_program_text(const char *source, const char *defines, char **out);

/* compile.c. Compiles on first use. The module lasts as long as the caller's reference. */
tonn_status tonn_program_module(tonn_program *program, tonn_device *device, tonn_module **out);

/* module.c */

/* The device is open. A failure sets the driver's message. */
tonn_status tonn_module_create(tonn_device *device, const char *source, tonn_module **out);
void tonn_module_destroy(tonn_module *module);
tonn_status tonn_module_find(const tonn_module *module, const char *name,
                             const tonn_program_kernel **out);

/* users.c */

/* Call it under the device's lock, before a launch is queued. A failure sets the driver's message.
 */
tonn_status tonn_module_add_user(tonn_module *module, tonn_stream *stream, uint64_t capture_id);
/* Call the first once no more launches will come. The second then tells whether all have run, and
 * their graphs are gone. Both take the device's lock. */
void tonn_module_retire(tonn_module *module);
bool tonn_module_is_idle(tonn_module *module);
void tonn_module_forget_users(tonn_module *module);

/* arguments.c */

/* A launch's arguments, checked against the kernel's parameters. */
typedef struct tonn_bound_arguments {
    tonn_access accesses[TONN_MOST_PARAMETERS];
    uint8_t indexes[TONN_MOST_PARAMETERS]; /* of the argument of each access */
    const void *values[TONN_MOST_PARAMETERS];
    size_t access_count;
} tonn_bound_arguments;

tonn_status tonn_arguments_bind(const tonn_device *device, const tonn_driver_kernel *kernel,
                                const tonn_arg *args, size_t count, tonn_bound_arguments *out);
/* Once the accesses are resolved. A failure sets the driver's message. */
tonn_status tonn_arguments_check_alignment(const tonn_driver_kernel *kernel,
                                           const tonn_access *accesses);

/* grid.c. `out` has no 0 in the last two globals, and has any local that the kernel requires. */
tonn_status tonn_grid_check(const tonn_device *device, const tonn_driver_kernel *kernel,
                            const tonn_grid *grid, tonn_grid *out);

#endif
