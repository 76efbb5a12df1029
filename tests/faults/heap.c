/* The targets of --wrap. This library is linked without it, so here malloc is the real one, or a
 * sanitizer's. */
#include "heap.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_LIMIT = 1 << 16
};

fault heap_fault;

/* A set and not a count, because wrapped code also frees what libc allocated for it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *blocks[BLOCK_LIMIT];
static size_t block_count;
static _Atomic size_t thread_count;

size_t heap_live_blocks(void)
{
    pthread_mutex_lock(&lock);
    size_t count = block_count;
    pthread_mutex_unlock(&lock);
    return count;
}

size_t heap_live_threads(void)
{
    return RELAXED_GET(thread_count);
}

static void *remember(void *block)
{
    pthread_mutex_lock(&lock);
    if (block_count == BLOCK_LIMIT)
        abort();
    if (block)
        blocks[block_count++] = block;
    pthread_mutex_unlock(&lock);
    return block;
}

static void forget(const void *block)
{
    pthread_mutex_lock(&lock);
    for (size_t i = block_count; i-- > 0;) {
        if (blocks[i] == block) {
            blocks[i] = blocks[--block_count];
            break;
        }
    }
    pthread_mutex_unlock(&lock);
}

static bool is_refused(void)
{
    if (!fault_fires(&heap_fault))
        return false;
    errno = ENOMEM;
    return true;
}

#define WRAPPER(type, name, parameters)                                                            \
    TONN_EXPORT type __wrap_##name parameters;                                                     \
    type __wrap_##name parameters

WRAPPER(void *, malloc, (size_t bytes))
{
    return is_refused() ? NULL : remember(malloc(bytes));
}

WRAPPER(void *, calloc, (size_t count, size_t bytes))
{
    return is_refused() ? NULL : remember(calloc(count, bytes));
}

WRAPPER(void *, realloc, (void *block, size_t bytes))
{
    if (is_refused())
        return NULL;
    forget(block);
    return remember(realloc(block, bytes));
}

WRAPPER(void *, aligned_alloc, (size_t alignment, size_t bytes))
{
    return is_refused() ? NULL : remember(aligned_alloc(alignment, bytes));
}

WRAPPER(int, posix_memalign, (void **out, size_t alignment, size_t bytes))
{
    int error = is_refused() ? ENOMEM : posix_memalign(out, alignment, bytes);
    if (!error)
        remember(*out);
    return error;
}

WRAPPER(char *, strdup, (const char *text))
{
    return is_refused() ? NULL : remember(strdup(text));
}

WRAPPER(char *, strndup, (const char *text, size_t most))
{
    return is_refused() ? NULL : remember(strndup(text, most));
}

WRAPPER(void, free, (void *block))
{
    forget(block);
    free(block);
}

WRAPPER(int, pthread_create,
        (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *),
         void *argument))
{
    int error = is_refused() ? EAGAIN : pthread_create(thread, attributes, run, argument);
    if (!error)
        RELAXED_ADD(thread_count, 1);
    return error;
}

WRAPPER(int, pthread_join, (pthread_t thread, void **result))
{
    int error = pthread_join(thread, result);
    if (!error)
        RELAXED_SUB(thread_count, 1);
    return error;
}
