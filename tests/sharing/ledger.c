/* The ledger as a file: who may join, and what is refused. */
#include <stddef.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sharing/layout.h"
#include "sharing/team.h"
#include "support/plugin_folder.h"

static struct stat facts_of(const char *path)
{
    struct stat facts;
    CHECK(stat(path, &facts) == 0);
    return facts;
}

CASE(ledger, is_private_whatever_the_umask_and_goes_with_its_last_holder)
{
    team t = new_team("64MiB");
    tonn_context *first, *second;
    mode_t before = umask(0277);
    tonn_status status = tonn_open(t.options, &first);
    umask(before);
    CHECK_OK(status);
    CHECK_OK(tonn_open(t.options, &second));
    CHECK_OK(tonn_close(first));
    CHECK_EQ(facts_of(t.ledger_path).st_mode & 07777, 0600);
    CHECK_EQ(holder_count(&t), 1);
    CHECK_OK(tonn_close(second));
    CHECK(access(t.ledger_path, F_OK) != 0);
}

CASE(ledger, name_and_limit_need_each_other_and_the_folder_must_exist)
{
    team t = new_team("64MiB");
    check_open_fails(
        case_format("backend=emu;budget.shared=team;budget.shared_folder=%s", t.folder),
        TONN_BAD_CONFIG);
    CHECK_SAYS("without budget.shared_limit");
    check_open_fails("backend=emu;budget.shared_limit=1GiB", TONN_BAD_CONFIG);
    CHECK_SAYS("without budget.shared:");
    check_open_fails(case_format("%s/missing", t.options), TONN_BAD_CONFIG);
    CHECK_SAYS("/missing/tonnage-");
}

CASE(ledger, disagreeing_limit_is_refused_only_while_the_device_has_a_holder)
{
    team t = new_team("64MiB");
    process *holder = start_holder(&t, 8 * MIB, 0);
    const char *other_limit = team_with(&t, "budget.shared_limit=32MiB");
    check_open_fails(other_limit, TONN_BAD_CONFIG);
    CHECK_SAYS("a limit of 32 MiB");
    CHECK_SAYS("its limit there is 64 MiB");
    CHECK_SAYS(case_format("process %d", holder->id));
    open_fixture(team_with(&t, "budget.shared=other;budget.shared_limit=32MiB"));
    /* This one keeps the ledger in use, on another device. */
    open_fixture(team_with(&t, "emu.devices=2x1GiB;devices=emu:1;budget.shared_limit=16MiB"));
    kill_process(holder);
    new_buffer(open_fixture(other_limit).stream, 32 * MIB);
}

CASE(ledger, one_that_nobody_holds_is_made_afresh_whatever_its_version)
{
    team t = new_team("64MiB");
    kill_process(start_holder(&t, 64 * MIB, 0));
    write_at(t.ledger_path, offsetof(tonn_ledger_header, version), "newer", 5);
    CHECK(truncate(t.ledger_path, 100) == 0);
    CHECK_EQ(holder_count(&t), 0);
    new_buffer(open_fixture(team_with(&t, "budget.shared_limit=96MiB")).stream, 96 * MIB);
}

CASE(ledger, another_version_in_use_is_refused)
{
    team t = new_team("64MiB");
    start_holder(&t, MIB, 0);
    write_at(t.ledger_path, offsetof(tonn_ledger_header, version), &(uint64_t){77}, 8);
    check_open_fails(t.options, TONN_UNSUPPORTED);
    CHECK_SAYS("has format 77");
}

CASE(ledger, file_that_is_no_ledger_is_refused_and_left_alone)
{
    static const char text[] = "a shopping list, longer than a header";
    team t = new_team("64MiB");
    write_at(t.ledger_path, 0, text, sizeof text);
    check_open_fails(t.options, TONN_BAD_CONFIG);
    CHECK_SAYS("is damaged");
    CHECK_SAYS(t.ledger_path);
    CHECK_EQ(facts_of(t.ledger_path).st_size, sizeof text);
}

static void cut_short(const char *path)
{
    CHECK(truncate(path, 100) == 0);
}

static void spoil_header(const char *path)
{
    write_at(path, 0, "?", 1);
}

static void spoil_figures(const char *path)
{
    write_at(path, offsetof(tonn_ledger_layout, accounts[0].slots[0].claimed_bytes), "????????", 8);
}

static void remove_file(const char *path)
{
    CHECK(unlink(path) == 0);
}

CASE(ledger, damage_while_in_use_stops_growth_and_nothing_else)
{
    static void (*const damages[])(const char *) = {cut_short, spoil_header, spoil_figures};
    for (size_t i = 0; i < COUNT(damages); i++) {
        case_note("damage %zu", i);
        team t = new_team("64MiB");
        fixture f = join(&t);
        tonn_buffer buffer = new_buffer(f.stream, 8 * MIB), more;
        damages[i](t.ledger_path);
        CHECK_FAILS(tonn_alloc(f.stream, 8 * MIB, &more), TONN_BAD_CONFIG);
        CHECK_SAYS("is damaged");
        CHECK_SAYS(t.ledger_path);
        CHECK_OK(tonn_free(f.stream, buffer));
        CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, 8 * MIB)));
        CHECK_OK(tonn_device_trim(f.device, 0));
        check_open_fails(t.options, TONN_BAD_CONFIG);
        CHECK_SAYS("is damaged");
    }
}

CASE(ledger, links_and_files_that_others_can_use_are_refused)
{
    team t = new_team("64MiB");
    const char *target = case_format("%s/target", t.folder);
    CHECK(symlink(target, t.ledger_path) == 0);
    check_open_fails(t.options, TONN_BAD_CONFIG);
    CHECK_SAYS("symbolic link");
    CHECK(access(target, F_OK) != 0);

    remove_file(t.ledger_path);
    write_at(target, 0, "", 0);
    CHECK(link(target, t.ledger_path) == 0);
    check_open_fails(t.options, TONN_BAD_CONFIG);
    CHECK_SAYS("hard link");

    remove_file(target);
    CHECK(chmod(t.ledger_path, 0660) == 0);
    check_open_fails(t.options, TONN_BAD_CONFIG);
    CHECK_SAYS("0600");

    remove_file(t.ledger_path);
    CHECK(mkfifo(t.ledger_path, 0600) == 0);
    check_open_fails(t.options, TONN_BAD_CONFIG);
    CHECK_SAYS("not a regular file");
}

CASE(ledger, file_of_another_user_is_refused)
{
    team t = new_team("64MiB");
    write_at(t.ledger_path, 0, "", 0);
    if (chown(t.ledger_path, geteuid() + 1, (gid_t)-1) != 0)
        case_skip("only root can give a file away");
    check_open_fails(t.options, TONN_BAD_CONFIG);
    CHECK_SAYS("another user");
}

/* A context on one scripted card, which it sees after `ordinal` others. */
static fixture open_card(const team *t, const char *backend, size_t ordinal, shim_device card)
{
    const char *folder = new_folder();
    shim *driver = install_shim(folder, backend);
    driver->device_count = ordinal + 1;
    driver->devices[ordinal] = card;
    return open_fixture(team_with(t, case_format("backend=%s;backend.path=%s;devices=%s:%zu",
                                                 backend, folder, backend, ordinal)));
}

CASE(ledger, device_goes_by_its_uuid_or_address_and_not_its_ordinal)
{
    static const struct {
        const char *backend;
        size_t ordinal;
        shim_device card;
        bool is_same;
    } views[] = {
        {"one", 1, {.uuid_byte = 1}, true},
        {"one", 1, {.pci_address = "0000:3B:00.0"}, true},
        {"two", 2, {.pci_address = "0000:3b:00.0", .uuid_byte = 2}, true},
        {"one", 0, {.pci_address = "0000:3b:00.0", .uuid_byte = 2}, false}, /* a partition */
        {"one", 0, {.pci_address = "0000:3b:00.1", .uuid_byte = 1}, false}, /* likewise */
        {"two", 0, {.pci_address = "0001:3b:00.0", .uuid_byte = 1}, true},
        {"one", 0, {.pci_address = "0000:af:00.0"}, false},
    };
    for (size_t i = 0; i < COUNT(views); i++) {
        case_note("view %zu", i);
        team t = new_team("16MiB");
        shim_device card = {.pci_address = "0000:3b:00.0", .uuid_byte = 1};
        new_buffer(open_card(&t, "one", 0, card).stream, 16 * MIB);
        fixture f = open_card(&t, views[i].backend, views[i].ordinal, views[i].card);
        tonn_buffer buffer;
        CHECK_EQ(tonn_alloc(f.stream, MIB, &buffer), views[i].is_same ? TONN_OVER_BUDGET : TONN_OK);
    }
}

CASE(ledger, two_listings_of_one_card_in_one_context_share_its_limit)
{
    team t = new_team("16MiB");
    shim *driver = install_shim(t.folder, "shim");
    driver->device_count = 2;
    driver->devices[0] = driver->devices[1] = (shim_device){.uuid_byte = 1};
    fixture f = open_fixture(team_with(&t, case_format("backend=shim;backend.path=%s", t.folder)));
    tonn_stream *second = default_stream(second_device(&f));
    tonn_buffer all = new_buffer(f.stream, 16 * MIB), more;
    CHECK_FAILS(tonn_alloc(second, MIB, &more), TONN_OVER_BUDGET);
    CHECK_OK(tonn_free(f.stream, all));
    new_buffer(second, 16 * MIB);
}

CASE(ledger, devices_and_holders_past_the_most_are_refused)
{
    team t = new_team("16MiB");
    check_open_fails(team_with(&t, "emu.devices=65x1GiB"), TONN_UNAVAILABLE);
    CHECK_SAYS("64 devices");
    open_context(team_with(&t, "emu.devices=64x1GiB"));
    for (int i = 1; i < 256; i++)
        open_context(t.options);
    check_open_fails(t.options, TONN_UNAVAILABLE);
    CHECK_SAYS("256 holders");
}
