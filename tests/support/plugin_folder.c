/* Makes folders and fills them with plugins. The build defines the paths in capitals. */
#include "support/plugin_folder.h"

#include <dlfcn.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/check.h"

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    return remove(path);
}

static void remove_folder(void *folder)
{
    CHECK(nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0);
}

const char *new_folder(void)
{
    /* In the build tree, because the system's temporary folder may forbid running code. */
    static const char pattern[] = SCRATCH_FOLDER "/plugins-XXXXXX";
    char *folder = memcpy(case_memory(sizeof pattern), pattern, sizeof pattern);
    CHECK(mkdtemp(folder) != NULL);
    case_defer(remove_folder, folder);
    return folder;
}

const char *plugin_path(const char *folder, const char *backend)
{
    return case_format("%s/tonnage-%s.so", folder, backend);
}

void copy_file(const char *from, const char *to)
{
    FILE *source = fopen(from, "rb");
    FILE *copy = fopen(to, "wb");
    CHECK(source && copy);
    char block[4096];
    for (size_t bytes; (bytes = fread(block, 1, sizeof block, source)) > 0;)
        CHECK_EQ(fwrite(block, 1, bytes, copy), bytes);
    CHECK(fclose(source) == 0 && fclose(copy) == 0);
}

/* `function` points to a function pointer, which ISO C cannot convert dlsym's result to. */
static void load(const char *path, const char *symbol, void *function)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *address = library ? dlsym(library, symbol) : NULL;
    if (!address)
        FAIL("%s", dlerror());
    memcpy(function, &address, sizeof address);
}

shim *install_shim(const char *folder, const char *backend)
{
    const tonn_backend *(*emu_entry)(void);
    shim *(*attach)(const tonn_backend *);
    const char *path = plugin_path(folder, backend);
    copy_file(SHIM_PLUGIN, path);
    load(EMU_PLUGIN, "tonn_backend_entry", &emu_entry);
    /* When the core opens the same file, it gets this instance and so this script. */
    load(path, "shim_attach", &attach);
    return attach(emu_entry());
}
