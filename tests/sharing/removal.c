/* A ledger whose file or folder is removed, renamed or replaced while it is in use. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sharing/layout.h"
#include "sharing/team.h"
#include "support/plugin_folder.h"

/* A team whose folder is TOP/parent/folder, which TOP/link leads to as well. */
typedef struct site {
    team team;
    const char *top;
} site;

static const char *in(const site *s, const char *path)
{
    return case_format("%s/%s", s->top, path);
}

static team with_folder(const team *t, const char *folder)
{
    return (team){folder, case_format("%s/tonnage-%u-team.ledger", folder, geteuid()),
                  team_with(t, case_format("budget.shared_folder=%s", folder))};
}

static void make_folders(const site *s)
{
    CHECK(mkdir(in(s, "parent"), 0700) == 0 && mkdir(in(s, "parent/folder"), 0700) == 0);
}

static site new_site(const char *spelling)
{
    team t = new_team("64MiB");
    site s = {with_folder(&t, case_format("%s/%s", t.folder, spelling)), t.folder};
    make_folders(&s);
    CHECK(symlink("parent/folder", in(&s, "link")) == 0);
    return s;
}

static void remove_file(const site *s)
{
    CHECK(unlink(s->team.ledger_path) == 0);
}

static void rename_file(const site *s)
{
    CHECK(rename(s->team.ledger_path, in(s, "elsewhere")) == 0);
}

static void replace_file_with_a_copy(const site *s)
{
    copy_file(s->team.ledger_path, in(s, "copy"));
    CHECK(chmod(in(s, "copy"), 0600) == 0 && rename(in(s, "copy"), s->team.ledger_path) == 0);
}

static void remove_folder(const site *s)
{
    remove_file(s);
    CHECK(rmdir(in(s, "parent/folder")) == 0);
}

static void remake_folder(const site *s)
{
    remove_folder(s);
    CHECK(mkdir(in(s, "parent/folder"), 0700) == 0);
}

static void rename_parent_and_remake(const site *s)
{
    CHECK(rename(in(s, "parent"), in(s, "old")) == 0);
    make_folders(s);
}

static void point_link_elsewhere(const site *s)
{
    CHECK(unlink(in(s, "link")) == 0 && symlink("parent", in(s, "link")) == 0);
}

CASE(removal, holders_go_on_and_newcomers_join_the_same_limit)
{
    static const struct {
        void (*change)(const site *);
        const char *holders_folder;
        const char *newcomers_folder;
    } changes[] = {
        {remove_file, "parent/folder", "parent/folder"},
        {rename_file, "parent/folder", "parent/folder"},
        {replace_file_with_a_copy, "parent/folder", "parent/folder"},
        {remove_folder, "parent/folder", "parent//folder/"},
        {remake_folder, "parent/folder", "parent/folder"},
        {remake_folder, "link", "parent/../parent/folder"},
        {rename_parent_and_remake, "parent/folder", "link"},
        {point_link_elsewhere, "link", "link/"},
    };
    for (size_t i = 0; i < COUNT(changes); i++) {
        case_note("change %zu", i);
        site s = new_site(changes[i].holders_folder);
        team later = with_folder(&s.team, in(&s, changes[i].newcomers_folder));
        fixture holder = join(&s.team);
        new_buffer(holder.stream, 16 * MIB);
        changes[i].change(&s);
        new_buffer(holder.stream, 16 * MIB);
        CHECK_OK(tonn_free(holder.stream, new_buffer(holder.stream, 32 * MIB)));
        fixture newcomer = join(&later);
        tonn_buffer buffer;
        new_buffer(newcomer.stream, 32 * MIB);
        CHECK_FAILS(tonn_alloc(newcomer.stream, MIB, &buffer), TONN_OVER_BUDGET);
        CHECK_FAILS(tonn_alloc(holder.stream, MIB, &buffer), TONN_OVER_BUDGET);
        CHECK_EQ(held_by_all(&later), 64 * MIB);
    }
}

CASE(removal, ledger_passes_from_holder_to_holder_and_ends_with_the_last)
{
    site s = new_site("parent/folder");
    process *first = start_holder(&s.team, 16 * MIB, 0);
    stop_process(first);
    remove_folder(&s);
    process *second = start_holder(&s.team, 32 * MIB, 0);
    CHECK_EQ(held_by_all(&s.team), 48 * MIB);
    kill_process(first);
    CHECK(mkdir(s.team.folder, 0700) == 0);
    process *third = start_holder(&s.team, 8 * MIB, 0);
    CHECK_EQ(held_by_all(&s.team), 40 * MIB);
    kill_process(second);
    kill_process(third);
    new_buffer(open_fixture(team_with(&s.team, "budget.shared_limit=96MiB")).stream, 96 * MIB);
}

CASE(removal, last_holder_leaves_alone_a_file_that_took_the_name)
{
    site s = new_site("parent/folder");
    tonn_context *context;
    CHECK_OK(tonn_open(s.team.options, &context));
    replace_file_with_a_copy(&s);
    CHECK_OK(tonn_close(context));
    CHECK(access(s.team.ledger_path, F_OK) == 0);
}

typedef struct racer {
    const team *team;
    bool is_cleaner;
    atomic_uint *openers_left;
    tonn_context *context;
    tonn_status status;
} racer;

static void *open_or_clean(void *argument)
{
    racer *self = argument;
    if (self->is_cleaner) {
        while (*self->openers_left)
            if (unlink(self->team->ledger_path) != 0)
                sched_yield();
        return NULL;
    }
    self->status = tonn_open(self->team->options, &self->context);
    (*self->openers_left)--;
    return NULL;
}

CASE(removal, first_holders_that_race_a_cleaner_agree_on_one_ledger)
{
    team t = new_team("64MiB");
    for (int round = 0; round < 40; round++) {
        racer racers[5];
        atomic_uint openers_left = COUNT(racers) - 1;
        for (size_t i = 0; i < COUNT(racers); i++)
            racers[i] = (racer){&t, .is_cleaner = i == 0, .openers_left = &openers_left};
        run_threads(open_or_clean, racers, sizeof *racers, COUNT(racers));
        size_t count = holder_count(&t);
        for (size_t i = 0; i < COUNT(racers); i++) {
            CHECK_EQ(racers[i].status, TONN_OK);
            CHECK_OK(tonn_close(racers[i].context));
        }
        CHECK_EQ(count, COUNT(racers) - 1);
    }
}

CASE(removal, newcomer_that_was_about_to_use_another_file_starts_again)
{
    site s = new_site("parent/folder");
    int file = open(s.team.ledger_path, O_RDWR | O_CREAT, 0600);
    struct flock join_lock = {.l_type = F_WRLCK, .l_start = TONN_LEDGER_JOIN_LOCK, .l_len = 1};
    CHECK(fcntl(file, F_OFD_SETLK, &join_lock) == 0);
    atomic_uint openers_left = 1;
    racer late = {&s.team, .openers_left = &openers_left};
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, open_or_clean, &late) == 0);
    usleep(50000); /* until it waits for the join lock, or the case shows less */
    tonn_context *early = NULL;
    bool is_swapped =
        rename(s.team.folder, in(&s, "old")) == 0 && mkdir(s.team.folder, 0700) == 0 &&
        tonn_open(s.team.options, &early) == TONN_OK && rename(s.team.folder, in(&s, "new")) == 0 &&
        rename(in(&s, "old"), s.team.folder) == 0;
    close(file);
    pthread_join(thread, NULL);
    size_t count = holder_count(&s.team);
    CHECK_OK(tonn_close(late.context));
    CHECK_OK(tonn_close(early));
    CHECK(is_swapped);
    CHECK_EQ(late.status, TONN_OK);
    CHECK_EQ(count, 2);
}

static bool enter_a_mount_namespace(const void *unused)
{
    (void)unused;
    return unshare(CLONE_NEWNS) == 0 && mount("none", "/", "none", MS_REC | MS_PRIVATE, NULL) == 0;
}

static site new_site_with_mounts(void)
{
    if (!process_is_ready(start_process(enter_a_mount_namespace, NULL)))
        case_skip("this process may not make a mount namespace");
    return new_site("parent/folder");
}

static bool hold_in_a_mount_namespace(const void *wanted)
{
    return enter_a_mount_namespace(NULL) && take_holding(wanted);
}

CASE(removal, holder_in_another_mount_namespace_is_found_by_the_mount_point)
{
    site s = new_site_with_mounts();
    CHECK(process_is_ready(
        start_process(hold_in_a_mount_namespace, &(holding){s.team.options, 16 * MIB, 0})));
    remake_folder(&s);
    new_buffer(join(&s.team).stream, 16 * MIB);
    CHECK_EQ(held_by_all(&s.team), 32 * MIB);
}

static bool hold_in_a_private_folder(const void *argument)
{
    const site *s = argument;
    return enter_a_mount_namespace(NULL) &&
           mount(s->top, s->team.folder, "none", MS_BIND, NULL) == 0 &&
           take_holding(&(holding){s->team.options, 64 * MIB, 0});
}

CASE(removal, job_with_a_private_mount_at_the_same_path_has_a_budget_of_its_own)
{
    site s = new_site_with_mounts();
    CHECK(process_is_ready(start_process(hold_in_a_private_folder, &s)));
    new_buffer(join(&s.team).stream, 64 * MIB);
}
