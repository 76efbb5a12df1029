/* Test cases, which any runner can list and run. A case runs on one thread, and only that thread
 * may call these functions or the CHECK macros. */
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

/* Defines and registers a case: CASE(pool, trim_keeps_live_buffers) { ... } */
#define CASE(group, name) LISTED_CASE(group, name, false)

/* Defines a case that needs two devices. `tonnage check` runs it on each ordered pair. */
#define PAIR_CASE(group, name) LISTED_CASE(group, name, true)

/* Defines a case whose body takes a parameter. The statement `run_body` calls it, as `body`. */
#define CASE_TAKING(group, name, needs_pair, type, parameter, run_body)                            \
    static void group##_##name##_body(type parameter);                                             \
    LISTED_CASE(group, name, needs_pair)                                                           \
    {                                                                                              \
        void (*body)(type) = group##_##name##_body;                                                \
        run_body;                                                                                  \
    }                                                                                              \
    static void group##_##name##_body(type parameter)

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

/* `message` says why it failed or was skipped, and is valid until the next run. */
case_outcome case_run(const test_case *entry, const char **message);

/* These end the running case. */
_Noreturn void case_fail(const char *file, int line, const char *format, ...) PRINTF_LIKE(3);
_Noreturn void case_skip(const char *format, ...) PRINTF_LIKE(1);

/* Adds context, such as a loop index, to the message of a later failure. */
void case_note(const char *format, ...) PRINTF_LIKE(1);

/* Registers a clean-up, which may use checks. They run in reverse order, even if the case fails. */
void case_defer(void (*clean_up)(void *), void *argument);

/* Sets an environment variable until the case ends. NULL unsets it. */
void case_variable(const char *name, const char *value);

/* "Case memory": zeroed, and freed after the clean-ups have run. Queued work must use it and not
 * the stack, which a failed check unwinds. */
void *case_memory(size_t bytes);
const char *case_format(const char *format, ...) PRINTF_LIKE(1);

#endif
