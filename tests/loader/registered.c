/* Backends that the program links and registers. The example's is linked here. Each case runs in a
 * process of its own, so none sees what another registered. */
#include <pthread.h>
#include <string.h>

#include "support/fixture.h"
#include "support/pattern.h"
#include "support/plugin_folder.h"

static void check_refused(const char *name, const tonn_backend *table, const char *reason)
{
    case_note("%s", reason);
    size_t count = tonn_backend_count(open_context("environment=off;backend=emu"));
    CHECK_FAILS(tonn_backend_register(name, table), TONN_INVALID_ARGUMENT);
    CHECK_SAYS(reason);
    CHECK_EQ(tonn_backend_count(open_context("environment=off;backend=emu")), count);
}

CASE(registered, backend_serves_later_contexts_by_name_and_by_auto)
{
    tonn_context *earlier = open_context("backend=emu");
    size_t count = tonn_backend_count(earlier);
    check_open_fails("backend=ram", TONN_UNAVAILABLE);
    CHECK_OK(tonn_backend_register("ram", tonn_backend_entry()));
    CHECK_EQ(tonn_backend_count(earlier), count);

    static const char *const choices[] = {"backend=ram", "backend=auto"};
    for (size_t i = 0; i < COUNT(choices); i++) {
        fixture f = open_fixture(choices[i]);
        CHECK_TEXT(f.info.backend, "ram");
        CHECK(backend_named(f.context, "ram").path == NULL);
        check_usable(f.stream);
    }
    CHECK_CONTAINS(backend_named(open_context("backend=emu"), "ram").reason, "leaves it out");
}

CASE(registered, backend_serves_the_default_context)
{
    case_variable("TONNAGE_BACKEND", "ram");
    CHECK_OK(tonn_backend_register("ram", tonn_backend_entry()));
    tonn_context *context;
    CHECK_OK(tonn_default_context(&context));
    check_usable(default_stream(tonn_device_at(context, 0)));
    CHECK_OK(tonn_close(context));
}

CASE(registered, backend_wins_over_a_plugin_of_its_name)
{
    const char *folder = new_folder();
    install_shim(folder, "card");
    CHECK_OK(tonn_backend_register("card", tonn_backend_entry()));
    fixture f = open_fixture(case_format("backend=card;backend.path=%s", folder));
    CHECK_TEXT(f.info.name, "Host memory");
    CHECK(backend_named(f.context, "card").path == NULL);
}

CASE(registered, name_and_table_are_copied_and_the_name_has_no_case)
{
    char name[] = "RAM";
    tonn_backend table = *tonn_backend_entry();
    CHECK_OK(tonn_backend_register(name, &table));
    name[0] = '\0';
    memset(&table, 0, sizeof table);
    check_usable(open_fixture("backend=Ram").stream);
}

CASE(registered, same_call_again_is_fine_and_another_table_is_refused)
{
    tonn_backend table = *tonn_backend_entry();
    CHECK_OK(tonn_backend_register("ram", tonn_backend_entry()));
    CHECK_OK(tonn_backend_register("ram", &table));
    table.flags = TONN_BACKEND_EMULATED;
    check_refused("RAM", &table, "another table has that name");
    CHECK_EQ(tonn_device_count(open_context("backend=auto")), 1);
}

CASE(registered, bad_name_or_table_is_refused_and_changes_nothing)
{
    tonn_backend table = *tonn_backend_entry();
    check_refused(NULL, &table, "name is NULL");
    check_refused("ram", NULL, "table is NULL");
    const char *names[] = {"", "Auto", "a,b", "ram:0", memset(case_memory(65), 'x', 64)};
    for (size_t i = 0; i < COUNT(names); i++)
        check_refused(names[i], &table, "1 to 63 letters");
    table.copy = NULL;
    check_refused("ram", &table, "lacks the required operation copy");
    table.abi_version = 4321;
    check_refused("ram", &table, "ABI version 4321");
}

enum {
    NAME_COUNT = 200
};

static void *register_all(void *names)
{
    for (size_t i = 0; i < NAME_COUNT; i++)
        if (tonn_backend_register(((const char **)names)[i], tonn_backend_entry()) != TONN_OK)
            return NULL;
    return names;
}

CASE(registered, threads_that_race_lose_no_backend)
{
    size_t count = tonn_backend_count(open_context("backend=emu"));
    const char *names[2][NAME_COUNT];
    for (size_t i = 0; i < NAME_COUNT; i++) {
        names[0][i] = case_format("card%zu", i);
        names[1][i] = case_format("card%zu", i + NAME_COUNT / 2);
    }
    pthread_t other;
    void *theirs;
    CHECK(pthread_create(&other, NULL, register_all, names[1]) == 0);
    void *ours = register_all(names[0]);
    CHECK(pthread_join(other, &theirs) == 0 && ours && theirs);
    CHECK_EQ(tonn_backend_count(open_context("backend=emu")), count + NAME_COUNT * 3 / 2);
}
