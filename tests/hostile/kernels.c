/* CPU kernels for the cases, and a way to wait for one without the library. */
#include "hostile/kernels.h"

#include <time.h>

enum {
    GIVE_UP_MS = 20000
};

void submit(tonn_stream *stream, int (*kernel)(const tonn_launch *), const void *arguments,
            const tonn_use *uses, size_t use_count)
{
    CHECK_OK(tonn_submit(stream, &(tonn_work){.struct_size = sizeof(tonn_work),
                                              .label = "under test",
                                              .kernels = &(tonn_kernel){"emu", kernel},
                                              .kernel_count = 1,
                                              .uses = uses,
                                              .use_count = use_count,
                                              .arguments = arguments}));
}

tonn_use whole(tonn_buffer buffer)
{
    return (tonn_use){buffer, TONN_READS | TONN_WRITES, 0, 0};
}

void await_flag(const atomic_bool *flag)
{
    for (int waited_ms = 0; !*flag; waited_ms++) {
        CHECK_AT_MOST(waited_ms, GIVE_UP_MS);
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

void raise_flag(void *flag)
{
    *(atomic_bool *)flag = true;
}
