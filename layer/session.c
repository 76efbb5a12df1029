#include "session.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/layer.h"

_Thread_local bool caller_is_library;

/* ocl-icd cuts OPENCL_LAYERS short in place as it reads it. Child processes would then load only
 * this layer, and lose the user's. */
void session_start(void)
{
    const char *whole = secure_getenv(TONN_LAYER_LIST_VARIABLE);
    const char *left = secure_getenv("OPENCL_LAYERS");
    if (whole && left && strncmp(whole, left, strlen(left)) == 0 && whole[strlen(left)] == ':')
        (void)setenv("OPENCL_LAYERS", whole, 1);
}

/* Returns the errno of a failed open, or 0. */
static int create_file(const char *name)
{
    const char *folder = secure_getenv(TONN_LAYER_FOLDER_VARIABLE);
    char path[PATH_MAX];
    if (!folder || snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path)
        return 0;
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return errno;
    close(file);
    return 0;
}

void session_note_call(void)
{
    static atomic_bool has_noted;
    if (!has_noted && !atomic_exchange(&has_noted, true))
        (void)create_file(TONN_LAYER_CALLED_FILE);
}

/* The folder is gone if this process has outlived the command. An earlier one may then have
 * recorded, so only a new file is safe to take. */
bool session_claim_recording(const char *record)
{
    int error = create_file(TONN_LAYER_RECORDED_FILE);
    return error == ENOENT ? access(record, F_OK) != 0 : error != EEXIST;
}

void session_say_once(atomic_bool *has_said, const char *format, ...)
{
    if (atomic_exchange(has_said, true))
        return;
    char text[2 * PATH_MAX];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    dprintf(STDERR_FILENO, "tonnage: %s\n", text);
}
