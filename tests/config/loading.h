/* Loads options for a test. Each test is a process of its own, so it may change the environment. */
#ifndef TESTS_CONFIG_LOADING_H
#define TESTS_CONFIG_LOADING_H

#include <criterion/criterion.h>

#include "config/options.h"
#include "util/compiler.h"

#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

/* A suite's set-up and clean-up: no variable of the user's, and nothing left behind. */
void loading_clear_environment(void);
void loading_start(void); /* also registers the emulator, for its keys */
void loading_end(void);
#define LOADING_SUITE(name) TestSuite(name, .init = loading_start, .fini = loading_end)

/* Loads the options and checks the plugins' keys. */
tonn_status try_load(const char *program, const char *overrides, tonn_options **out);

/* Both must succeed. The result lives until the next load. */
const tonn_options *load(const char *program);
const tonn_options *load_with(const char *program, const char *overrides);

/* Writes a file, names it in TONNAGE_CONFIG and returns its path. */
const char *use_config_bytes(const char *bytes, size_t length);
const char *use_config(const char *text);

const char *origin_of(const tonn_options *options, const char *key);

/* A string that lives until the next call: `head`, then `count` times `piece`. */
const char *repeated(const char *head, const char *piece, size_t count);

/* The last error must hold each of the words. */
void expect_words(const char *const *words);
#define EXPECT_WORDS(...) expect_words((const char *const[]){__VA_ARGS__, NULL})

void expect_failure(tonn_status expected, const char *program);
#define EXPECT_REFUSAL(program, ...)                                                               \
    (expect_failure(TONN_BAD_CONFIG, program), EXPECT_WORDS(__VA_ARGS__))

#endif
