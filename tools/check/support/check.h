/* Assertions for cases. A failed one ends its case. */
#ifndef SUPPORT_CHECK_H
#define SUPPORT_CHECK_H

#include <tonnage/tonnage.h>

#include "support/case.h"

#define FAIL(...) case_fail(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s is false", #condition))

#define CHECK_EQ(actual, expected)                                                                 \
    check_range(__FILE__, __LINE__, #actual, (uint64_t)(actual), (uint64_t)(expected), true, true)
#define CHECK_AT_LEAST(actual, least)                                                              \
    check_range(__FILE__, __LINE__, #actual, (uint64_t)(actual), (uint64_t)(least), true, false)
#define CHECK_AT_MOST(actual, most)                                                                \
    check_range(__FILE__, __LINE__, #actual, (uint64_t)(actual), (uint64_t)(most), false, true)

#define CHECK_TEXT(actual, expected) check_text(__FILE__, __LINE__, #actual, actual, expected, true)
#define CHECK_CONTAINS(actual, part) check_text(__FILE__, __LINE__, #actual, actual, part, false)
#define CHECK_SAYS(part) CHECK_CONTAINS(tonn_last_error(), part)

#define CHECK_OK(call) check_status(__FILE__, __LINE__, #call, call, TONN_OK)

/* Checks that the call returns `status` and sets a new last error. */
#define CHECK_FAILS(call, status)                                                                  \
    (check_plant_error(), check_status(__FILE__, __LINE__, #call, call, status))

void check_range(const char *file, int line, const char *what, uint64_t actual, uint64_t bound,
                 bool at_least, bool at_most);
void check_text(const char *file, int line, const char *what, const char *actual,
                const char *expected, bool whole);
void check_status(const char *file, int line, const char *call, tonn_status actual,
                  tonn_status expected);
void check_plant_error(void);

bool all_bytes_are(const void *memory, size_t bytes, unsigned char value);

#endif
