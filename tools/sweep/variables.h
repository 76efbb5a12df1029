/* The variables of the environment through which the sweep steers the user's command. */
#ifndef TONNAGE_TOOLS_SWEEP_VARIABLES_H
#define TONNAGE_TOOLS_SWEEP_VARIABLES_H

#include "../command.h"

#define COUNTER_FILE "counter"
#define LOG_FILE "log"
#define SANITIZER_FILE "sanitizer" /* a dot and a process id follow */

/* The strings are from malloc. */
typedef struct variables {
    char *options;    /* the user's, from the environment and -o; each ends with a ; */
    char *trouble;    /* why they do not open a context here; NULL if they do */
    bool had_backend; /* TONNAGE_BACKEND was set; it is now among the options */
} variables;

/* Reads the environment, then changes it for all runs. Files go in `folder`. */
variables variables_prepare(const request *asked, const char *folder);
void variables_free(variables *set);

void variables_refuse(const variables *set, const char *folder, uint64_t allocation);

/* A line for the user's shell that makes the same run. From malloc. */
char *variables_repeat_line(const variables *set, char *const *command, uint64_t allocation);

#endif
