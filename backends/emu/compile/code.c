#include "emu/compile/code.h"

#include "emu/host/fail.h"
#include "text/text.h"
#include "util/numbers.h"

#define DEFINITION "\ndefine "

typedef struct function {
    tonn_span name;
    const char *start, *unread, *end; /* of its text */
    struct function *caller;
    enum {
        UNSEEN,
        ON_PATH,
        CLEARED
    } state;
} function;

static int compare_names(const void *first, const void *second)
{
    const tonn_span *a = first, *b = second;
    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    return memcmp(a->at, b->at, a->length);
}

static const char *find(const char *from, const char *end, const char *text)
{
    const char *found = memmem(from, (size_t)(end - from), text, strlen(text));
    return found ? found : end;
}

/* Finds the next @name( in the function. There are no pointers to functions, so it is a call. */
static bool next_name(function *self, tonn_span *out)
{
    while ((self->unread = find(self->unread, self->end, "@")) < self->end) {
        const char *name = ++self->unread;
        *out = (tonn_span){name, strcspn(name, "(), \n")};
        if (name[out->length] == '(')
            return true;
    }
    return false;
}

/* Returns false if memory ran out. */
static bool read_functions(const char *code, function **functions, size_t *count)
{
    const char *end = code + strlen(code);
    size_t capacity = 0;
    for (const char *at = code; (at = find(at, end, DEFINITION)) < end;) {
        function *grown = tonn_array_grow(*functions, *count, &capacity, sizeof *grown);
        if (!grown)
            return false;
        *functions = grown;
        function *added = &grown[*count];
        *added = (function){.start = at, .unread = at, .end = find(at, end, "\n}")};
        *count += next_name(added, &added->name);
        at = added->end;
    }
    return true;
}

/* The names of OpenCL's functions are mangled. */
static bool is_built_in(tonn_span name)
{
    return strncmp(name.at, "_Z", 2) == 0 || strncmp(name.at, "llvm.", 5) == 0;
}

/* OpenCL's long long has 128 bits, and that of C++ has 64. */
static tonn_status check_types(const tonn_backend_host *host, const function *each)
{
    const char *type = find(each->start, each->end, " i128") < each->end ? "long long" : NULL;
    for (const char *at = each->start; (at = find(at, each->end, "<")) < each->end; at++)
        type = tonn_is_digit(at[1]) ? "a vector type" : type;
    return type ? host->fail(TONN_INVALID_ARGUMENT, "%s uses %s, which is not portable",
                             TONN_QUOTE(each->name), type)
                : TONN_OK;
}

static tonn_status check_from(const tonn_backend_host *host, function *at, function *functions,
                              size_t count)
{
    while (at) {
        tonn_span name;
        at->state = ON_PATH;
        if (!next_name(at, &name)) {
            at->state = CLEARED;
            at = at->caller;
            continue;
        }
        function *callee = bsearch(&name, functions, count, sizeof *functions, compare_names);
        if (!callee && !is_built_in(name))
            return host->fail(TONN_INVALID_ARGUMENT,
                              "%s calls %s, which the source does not define", TONN_QUOTE(at->name),
                              TONN_QUOTE(name));
        if (callee && callee->state == ON_PATH)
            return host->fail(TONN_INVALID_ARGUMENT,
                              "recursion is not portable: %s calls %s, which is still running",
                              TONN_QUOTE(at->name), TONN_QUOTE(name));
        if (callee && callee->state == UNSEEN) {
            callee->caller = at;
            at = callee;
        }
    }
    return TONN_OK;
}

tonn_status tonn_emu_code_check(const tonn_backend_host *host, const char *code)
{
    function *functions = NULL;
    size_t count = 0;
    tonn_status status = read_functions(code, &functions, &count)
                             ? TONN_OK
                             : tonn_emu_no_host_memory(host, "a program");
    if (count)
        qsort(functions, count, sizeof *functions, compare_names);
    for (size_t i = 0; status == TONN_OK && i < count; i++)
        if ((status = check_types(host, &functions[i])) == TONN_OK && functions[i].state == UNSEEN)
            status = check_from(host, &functions[i], functions, count);
    free(functions);
    return status;
}
