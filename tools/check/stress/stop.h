/* Stopping the run, with the seed that repeats it. */
#ifndef STRESS_STOP_H
#define STRESS_STOP_H

#include <stddef.h>

#include <tonnage/status.h>

_Noreturn void stop_run(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void stop_unless_ok(tonn_status status, const char *call, const char *file, int line);

/* What a failure reports: the run's seed, and the calling thread's step. */
void stop_set_seed(unsigned long long seed);
void stop_set_step(size_t step);

/* Zeroed; never NULL. */
void *checked_alloc(size_t bytes);

#define CHECK(condition, ...) ((condition) ? (void)0 : stop_run(__FILE__, __LINE__, __VA_ARGS__))
#define CHECK_OK(call) stop_unless_ok(call, #call, __FILE__, __LINE__)
#define CHECK_ORDER(left, relation, right)                                                         \
    CHECK((left)relation(right), "expected %s %s %s, but they are %llu and %llu", #left,           \
          #relation, #right, (unsigned long long)(left), (unsigned long long)(right))

#endif
