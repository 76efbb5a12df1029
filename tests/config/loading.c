/* Loads options for a test. */
#include "config/loading.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/os.h"
#include "loader/plugins.h"

static tonn_options *loaded;
static char *long_text;
static char config_path[32];

void loading_clear_environment(void)
{
    unsetenv("TONNAGE_CONFIG");
    unsetenv("TONNAGE_OPTIONS");
    unsetenv("TONNAGE_BACKEND");
    unsetenv("TONNAGE_BACKEND_PATH");
}

void loading_start(void)
{
    loading_clear_environment();
    const char *reason = "";
    tonn_os_function entry = tonn_os_load(EMU_PLUGIN, "tonn_backend_entry", &reason);
    cr_assert(entry, "%s", reason);
    cr_assert_eq(tonn_backend_register("emu", ((const tonn_backend *(*)(void))entry)()), TONN_OK);
}

tonn_status try_load(const char *program, const char *overrides, tonn_options **out)
{
    tonn_status status = tonn_options_load(program, overrides, out);
    if (status == TONN_OK && (status = tonn_plugins_check_options(*out)) != TONN_OK) {
        tonn_options_free(*out);
        *out = NULL;
    }
    return status;
}

void loading_end(void)
{
    tonn_options_free(loaded);
    free(long_text);
    if (config_path[0])
        unlink(config_path);
}

const tonn_options *load_with(const char *program, const char *overrides)
{
    tonn_options_free(loaded);
    cr_assert_eq(try_load(program, overrides, &loaded), TONN_OK, "%s", tonn_last_error());
    return loaded;
}

const tonn_options *load(const char *program)
{
    return load_with(program, NULL);
}

const char *use_config_bytes(const char *bytes, size_t length)
{
    if (!config_path[0]) {
        snprintf(config_path, sizeof config_path, "/tmp/tonnage-config-XXXXXX");
        cr_assert_eq(close(mkstemp(config_path)), 0);
    }
    FILE *file = fopen(config_path, "wb");
    cr_assert_not_null(file);
    cr_assert_eq(fwrite(bytes, 1, length, file), length);
    cr_assert_eq(fclose(file), 0);
    setenv("TONNAGE_CONFIG", config_path, 1);
    return config_path;
}

const char *use_config(const char *text)
{
    return use_config_bytes(text, strlen(text));
}

const char *origin_of(const tonn_options *options, const char *key)
{
    for (size_t i = 0; i < tonn_options_count(options); i++) {
        tonn_option_info info;
        tonn_options_describe(options, i, &info);
        if (strcmp(info.key, key) == 0)
            return info.origin;
    }
    return "no such key";
}

const char *repeated(const char *head, const char *piece, size_t count)
{
    free(long_text);
    long_text = malloc(strlen(head) + count * strlen(piece) + 1);
    if (!long_text)
        abort();
    char *end = stpcpy(long_text, head);
    for (size_t i = 0; i < count; i++)
        end = stpcpy(end, piece);
    return long_text;
}

void expect_words(const char *const *words)
{
    for (; *words; words++)
        cr_expect(strstr(tonn_last_error(), *words), "no '%s' in: %s", *words, tonn_last_error());
}

void expect_failure(tonn_status expected, const char *program)
{
    tonn_options *options = NULL;
    tonn_status status = try_load(program, NULL, &options);
    cr_expect_eq(status, expected, "%.80s gave %s", program ? program : "the environment",
                 tonn_status_name(status));
    cr_expect_null(options);
    tonn_options_free(options);
}
