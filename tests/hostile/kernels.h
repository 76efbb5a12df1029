/* CPU kernels for the cases, and a way to wait for one without the library. */
#ifndef TONN_TESTS_HOSTILE_KERNELS_H
#define TONN_TESTS_HOSTILE_KERNELS_H

#include <stdatomic.h>

#include "support/fixture.h"

/* Out-of-bounds writes are for the emulator to catch, so the build's sanitizer must ignore them. */
#define UNSANITIZED __attribute__((no_sanitize_address, noinline))

/* `arguments` is passed on as it is. */
void submit(tonn_stream *stream, int (*kernel)(const tonn_launch *), const void *arguments,
            const tonn_use *uses, size_t use_count);

tonn_use whole(tonn_buffer buffer);

/* Fails the case if the flag is not raised in a long while. */
void await_flag(const atomic_bool *flag);
void raise_flag(void *flag);

#endif
