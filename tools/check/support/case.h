/* Cases as plain functions, which any runner can list and run. A case runs on one thread: only that
 * thread may call what is declared here or make checks. */
#ifndef SUPPORT_CASE_H
#define SUPPORT_CASE_H

#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

typedef struct test_case {
    const char *group;
    const char *name;
    const char *identifier; /* "group/name" */
    const char *file;
    unsigned line;
    bool needs_pair;
    void (*run)(void);
    struct test_case *next;
} test_case;

/* Defines a case and lists it: CASE(pool, trim_keeps_live_buffers) { ... } */
#define CASE(group, name) LISTED_CASE(group, name, false)

/* The same for one that needs two devices, which `tonnage check` runs on each ordered pair. */
#define PAIR_CASE(group, name) LISTED_CASE(group, name, true)

#define LISTED_CASE(group, name, needs_pair)                                                       \
    static void group##_##name(void);                                                              \
    __attribute__((constructor)) static void list_##group##_##name(void)                           \
    {                                                                                              \
        static test_case entry = {#group,   #name,      #group "/" #name, __FILE__,                \
                                  __LINE__, needs_pair, group##_##name,   NULL};                   \
        case_list(&entry);                                                                         \
    }                                                                                              \
    static void group##_##name(void)

void case_list(test_case *entry);
const test_case *case_first(void);

typedef enum case_outcome {
    CASE_PASSED,
    CASE_FAILED,
    CASE_SKIPPED
} case_outcome;

/* `message` says why it failed or was skipped, and lives until the next run. */
case_outcome case_run(const test_case *entry, const char **message);

/* These end the running case. */
_Noreturn void case_fail(const char *file, int line, const char *format, ...) PRINTF_LIKE(3);
_Noreturn void case_skip(const char *format, ...) PRINTF_LIKE(1);

/* Says where in a loop the case is, for the message of a later failure. */
void case_note(const char *format, ...) PRINTF_LIKE(1);

/* Runs when the case ends, however it ends; the latest first. It may make checks. */
void case_defer(void (*clean_up)(void *), void *argument);

/* Sets a variable of the environment, or with NULL unsets it, until the case ends. */
void case_variable(const char *name, const char *value);

/* Zeroed memory that outlives the deferred calls. Queued work must use this and not the stack,
 * which a failed check unwinds. */
void *case_memory(size_t bytes);
const char *case_format(const char *format, ...) PRINTF_LIKE(1);

#endif
