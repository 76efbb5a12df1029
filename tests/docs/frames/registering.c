/* The fragment registers backends. The plugins give the tables that static libraries would. */
#include <dlfcn.h>
#include <stdlib.h>
#include <tonnage/backend.h>

#include "../frame.h"

static const tonn_backend *table_of(const char *name)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/tonnage/tonnage-%s.so", getenv("LIBRARIES"), name);
    void *plugin = dlopen(path, RTLD_NOW);
    assert(plugin);
    const tonn_backend *(*entry)(void);
    *(void **)&entry = dlsym(plugin, "tonn_backend_entry");
    return entry();
}

#define tonn_backend_cuda() table_of("cuda")
#define tonn_backend_emu() table_of("emu")

void frame(void)
{
#include "block.c"
}
