/* A case whose body does something undefined. The stand-in must abort, and print `message`. */
#ifndef RULES_MISUSE_H
#define RULES_MISUSE_H

#include <signal.h>

#include "standins/app/app.h"
#include "standins/app/child.h"

#define MISUSE_CASE(group, name, message)                                                          \
    static void misuse_in_##group##_##name(void *unused);                                          \
    GPU_CASE(group, name)                                                                          \
    {                                                                                              \
        child_report report = run_child(misuse_in_##group##_##name, NULL);                         \
        CHECK_CONTAINS(report.output, message);                                                    \
        CHECK_EQ(report.signal, SIGABRT);                                                          \
    }                                                                                              \
    static void misuse_in_##group##_##name(__attribute__((unused)) void *unused)

#endif
