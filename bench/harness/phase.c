#include "phase.h"

#include <malloc.h>
#include <stdio.h>
#include <time.h>

#if __has_include(<valgrind/callgrind.h>)
#include <valgrind/callgrind.h>
#else
#define CALLGRIND_TOGGLE_COLLECT (void)0
#define CALLGRIND_DUMP_STATS_AT(name) (void)0
#endif

static double began_ns;

static double thread_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

void phase_begin(void)
{
    began_ns = thread_ns();
    CALLGRIND_TOGGLE_COLLECT;
}

void phase_end(const char *name, size_t count)
{
    CALLGRIND_TOGGLE_COLLECT;
    printf("%s\t%f\t%zu\n", name, (thread_ns() - began_ns) / (double)count, count);
    CALLGRIND_DUMP_STATS_AT(name);
}

void report_heap(const char *name, size_t count)
{
    struct mallinfo2 heap = mallinfo2();
    printf("%s\t%f\n", name, (double)(heap.uordblks + heap.hblkhd) / (double)count);
}
