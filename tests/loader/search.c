/* Where plugins are looked for, and files that are not plugins. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/fixture.h"
#include "support/pattern.h"
#include "support/plugin_folder.h"

static void check_loaded_from(const char *options, const char *backend, const char *path)
{
    tonn_backend_info info = backend_named(open_context(options), backend);
    struct stat found, expected;
    CHECK(info.available && stat(info.path, &found) == 0 && stat(path, &expected) == 0);
    if (found.st_dev != expected.st_dev || found.st_ino != expected.st_ino)
        FAIL("%s was loaded, not %s", info.path, path);
}

static void check_unavailable(const char *folder, const char *backend)
{
    check_open_fails(case_format("backend=%s;backend.path=%s", backend, folder), TONN_UNAVAILABLE);
    CHECK_SAYS(case_format("tonnage-%s.so", backend));
}

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

CASE(search, configured_folders_come_first_then_the_variable_then_the_librarys_own)
{
    const char *folders[4];
    for (size_t i = 0; i < COUNT(folders); i++)
        install_shim(folders[i] = new_folder(), "emu");
    const char *options = case_format("backend=emu;backend.path=%s:%s", folders[0], folders[1]);
    case_variable("TONNAGE_BACKEND_PATH", case_format("%s:%s", folders[2], folders[3]));
    for (size_t i = 0; i < COUNT(folders); i++) {
        check_loaded_from(options, "emu", plugin_path(folders[i], "emu"));
        CHECK(remove(plugin_path(folders[i], "emu")) == 0);
    }
    check_loaded_from(options, "emu", EMU_PLUGIN);
}

CASE(search, environment_off_ignores_the_variable)
{
    const char *folder = new_folder();
    install_shim(folder, "emu");
    case_variable("TONNAGE_BACKEND_PATH", folder);
    check_loaded_from("backend=emu;environment=off", "emu", EMU_PLUGIN);
}

CASE(search, folder_that_does_not_exist_is_ignored)
{
    const char *folder = new_folder();
    install_shim(folder, "card");
    check_loaded_from(case_format("backend.path=%s/absent:%s", folder, folder), "card",
                      plugin_path(folder, "card"));
}

CASE(search, auto_takes_only_the_first_plugin_of_a_name)
{
    const char *first = new_folder(), *second = new_folder();
    install_shim(first, "card")->device_count = 2;
    install_shim(second, "card");
    CHECK_EQ(tonn_device_count(open_context(case_format("backend.path=%s:%s", first, second))), 2);
}

static void change_folder(void *path)
{
    CHECK(chdir(path) == 0);
}

CASE(search, working_directory_is_never_searched)
{
    static const char *const relative_paths[] = {"", ".", ":", "::", "./", "plugins", "/absent:"};
    const char *folder = new_folder(), *inner = case_format("%s/plugins", folder);
    CHECK(mkdir(inner, 0700) == 0);
    install_shim(folder, "card");
    install_shim(inner, "card");
    case_defer(change_folder, getcwd(case_memory(4096), 4096));
    CHECK(chdir(folder) == 0);

    for (size_t i = 0; i < COUNT(relative_paths); i++) {
        case_note("the path \"%s\"", relative_paths[i]);
        case_variable("TONNAGE_BACKEND_PATH", relative_paths[i]);
        tonn_context *context;
        CHECK(tonn_open("backend=card", &context) != TONN_OK);
        CHECK(tonn_open(
                  case_format("environment=off;backend=card;backend.path=%s", relative_paths[i]),
                  &context) != TONN_OK);
        /* A relative folder may be refused or ignored. */
        tonn_open(NULL, &context);
        CHECK_EQ(tonn_device_count(context), 0);
        CHECK_OK(tonn_close(context));
    }
    check_loaded_from(case_format("backend=card;backend.path=%s", folder), "card",
                      plugin_path(folder, "card"));
}

CASE(search, name_cannot_be_a_path)
{
    const char *folder = new_folder();
    CHECK(mkdir(case_format("%s/tonnage-inner", folder), 0700) == 0);
    install_shim(folder, "card");
    check_open_fails(case_format("backend=inner/../tonnage-card;backend.path=%s", folder),
                     TONN_BAD_CONFIG);
}

CASE(search, missing_plugin_is_unavailable_and_the_folders_are_named)
{
    const char *folder = new_folder();
    check_unavailable(folder, "absent");
    CHECK_SAYS(folder);
}

CASE(search, file_that_is_not_a_library_is_unavailable)
{
    const char *folder = new_folder();
    write_file(plugin_path(folder, "empty"), "");
    write_file(plugin_path(folder, "text"), memset(case_memory(201), 'x', 200));
    CHECK(mkdir(plugin_path(folder, "folder"), 0700) == 0);
    check_unavailable(folder, "empty");
    check_unavailable(folder, "folder");
    check_unavailable(folder, "text");
    CHECK_SAYS("ELF");
}

CASE(search, library_without_the_entry_is_unavailable)
{
    const char *folder = new_folder();
    copy_file(NO_ENTRY_LIBRARY, plugin_path(folder, "other"));
    check_unavailable(folder, "other");
    CHECK_SAYS("tonn_backend_entry");
}

CASE(search, auto_goes_past_broken_plugins_and_keeps_their_reasons)
{
    const char *folder = new_folder();
    write_file(plugin_path(folder, "broken"), "");
    install_shim(folder, "absent")->absent_reason = "no card is plugged in";
    install_shim(folder, "ancient")->table.abi_version = 0;
    install_shim(folder, "card");
    fixture f = open_fixture(case_format("backend.path=%s", folder));
    CHECK_EQ(tonn_device_count(f.context), 1);
    CHECK_TEXT(f.info.backend, "card");
    check_usable(f.stream);
    CHECK_CONTAINS(backend_named(f.context, "absent").reason, "no card is plugged in");
    CHECK_CONTAINS(backend_named(f.context, "ancient").reason, "ABI");
    CHECK_CONTAINS(backend_named(f.context, "broken").reason, "tonnage-broken.so");
}

CASE(search, auto_loads_only_files_named_as_plugins)
{
    static const char *const names[] = {"tonnage-card.so.old", "libtonnage-card.so", "card.so",
                                        "tonnage-.so"};
    const char *folder = new_folder();
    size_t usual_count = tonn_backend_count(open_context("environment=off"));
    for (size_t i = 0; i < COUNT(names); i++)
        copy_file(EMU_PLUGIN, case_format("%s/%s", folder, names[i]));
    CHECK_EQ(
        tonn_backend_count(open_context(case_format("environment=off;backend.path=%s", folder))),
        usual_count);
}
