#include "sharing/ledger.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

#define PREFIX "tonnage-%" PRIu64 "-"
#define SUFFIX ".ledger"

enum {
    JOIN_WAIT_US = 5000000,
    LEAVING_WAIT_US = 100000, /* if this runs out, the file is only left behind */
    JOIN_POLL_US = 500,
    /* A process that is ending loses its file and its various locks at different moments. */
    MOST_OPENINGS = 1000,
    OPENING_POLL_US = 2000
};

static const tonn_ledger_header our_header = {TONN_LEDGER_MAGIC, TONN_LEDGER_VERSION};

static tonn_status refuse_file(const tonn_ledger *ledger, const char *reason)
{
    if (reason == tonn_os_no_memory)
        return TONN_FAIL_HOST_MEMORY("a shared budget");
    return TONN_FAIL(TONN_BAD_CONFIG,
                     "cannot use %s as the ledger of the shared budget \"%s\": %s; put that right, "
                     "or choose another budget.shared or budget.shared_folder",
                     ledger->path, ledger->name, reason);
}

static tonn_status refuse_damaged(const tonn_ledger *ledger, const char *damage)
{
    return TONN_FAIL(TONN_BAD_CONFIG, TONN_LEDGER_DAMAGED, ledger->name, ledger->path, damage);
}

static void sleep_for(unsigned length_us)
{
    atomic_uint never = 0;
    tonn_os_wait(&never, 0, length_us);
}

/* It polls, since a wait for a file lock can only be cut short by a signal. */
static bool take_join_lock(tonn_ledger *ledger, uint64_t deadline_us)
{
    while (!tonn_os_file_try_lock(ledger->file, TONN_LEDGER_JOIN_LOCK)) {
        if (tonn_os_clock_us() >= deadline_us)
            return false;
        sleep_for(JOIN_POLL_US);
    }
    return true;
}

void tonn_ledger_release_join_lock(tonn_ledger *ledger)
{
    tonn_os_file_unlock(ledger->file, TONN_LEDGER_JOIN_LOCK);
}

static bool has_other_holders(const tonn_ledger *ledger)
{
    return tonn_os_file_is_locked(ledger->file, TONN_LEDGER_FIRST_SLOT, INT32_MAX - 1);
}

static bool is_at_its_path(const tonn_ledger *ledger)
{
    uint64_t id;
    return tonn_os_path_id(ledger->path, &id) && id == tonn_os_file_id(ledger->file);
}

static bool has_tag(const char *path, uint64_t tag)
{
    uint64_t id;
    return tonn_os_path_id(path, &id) && tonn_file_tag(id) == tag;
}

typedef struct search {
    uint64_t tag;
    tonn_os_file *file;
    const char *reason;
} search;

static bool reopen_if_tagged(void *argument, const char *path, const char *name)
{
    search *wanted = argument;
    (void)name;
    if (!has_tag(path, wanted->tag))
        return true;
    wanted->reason = tonn_os_file_open(path, TONN_OS_REOPEN, &wanted->file);
    /* The holder may have closed that descriptor meanwhile, and used its number again. */
    if (wanted->file && tonn_file_tag(tonn_os_file_id(wanted->file)) != wanted->tag) {
        tonn_os_file_close(wanted->file);
        wanted->file = NULL;
    }
    return !wanted->file;
}

/* Opens the file that the folder locks name: by its path, or else through a holder's descriptor. */
static const char *open_tagged(tonn_ledger *ledger, uint64_t tag)
{
    if (has_tag(ledger->path, tag))
        return tonn_os_file_open(ledger->path, TONN_OS_EXISTING, &ledger->file);
    search wanted = {.tag = tag};
    if (!tonn_folder_locks_list_open_files(&ledger->locks, reopen_if_tagged, &wanted) &&
        !wanted.file)
        return tonn_os_no_memory;
    ledger->file = wanted.file;
    /* Any other failure may be for an unrelated file that took the descriptor, so try again. */
    return wanted.reason == tonn_os_no_memory ? tonn_os_no_memory : NULL;
}

/* A file that nobody holds may be of any version or half made, but it must be a ledger. */
static tonn_status check_start(const tonn_ledger *ledger, uint64_t bytes, bool is_held)
{
    tonn_ledger_header header;
    if (!bytes && !is_held)
        return TONN_OK;
    if (!tonn_os_file_read_start(ledger->file, &header, sizeof header) ||
        memcmp(header.magic, our_header.magic, sizeof header.magic) != 0)
        return refuse_damaged(ledger, "it does not start as a ledger does");
    if (is_held && header.version != our_header.version)
        return TONN_FAIL(
            TONN_UNSUPPORTED,
            "the ledger of the shared budget \"%s\", %s, has format %" PRIu64
            " and this library has format %d; give its programs one version of tonnage",
            ledger->name, ledger->path, header.version, TONN_LEDGER_VERSION);
    return TONN_OK;
}

static tonn_status map(tonn_ledger *ledger, bool afresh)
{
    const char *reason = NULL;
    void *mapping = NULL;
    if (afresh)
        reason = tonn_os_file_reset(ledger->file, &our_header, sizeof our_header,
                                    sizeof *ledger->layout);
    if (!reason)
        reason = tonn_os_file_map(ledger->file, sizeof *ledger->layout, &mapping);
    if (reason)
        return refuse_file(ledger, reason);
    ledger->layout = mapping;
    const char *damage = tonn_ledger_damage(ledger);
    return damage ? refuse_damaged(ledger, damage) : TONN_OK;
}

/* Makes one try. It sets `is_settled`, unless holders came or went meanwhile or cannot be reached.
 */
static tonn_status try_to_load(tonn_ledger *ledger, const char *folder, bool create,
                               bool *is_settled)
{
    uint64_t tag, bytes;
    if (!tonn_folder_locks_open(&ledger->locks, folder))
        return refuse_file(ledger, tonn_os_no_memory);
    bool is_tagged = tonn_folder_locks_find(&ledger->locks, ledger->name, &tag);
    const char *reason =
        is_tagged ? open_tagged(ledger, tag)
                  : tonn_os_file_open(ledger->path, create ? TONN_OS_CREATE : TONN_OS_EXISTING,
                                      &ledger->file);
    if (!ledger->file) {
        *is_settled = !is_tagged;
        return reason ? refuse_file(ledger, reason) : TONN_OK;
    }
    if (!take_join_lock(ledger, tonn_os_clock_us() + JOIN_WAIT_US))
        return TONN_FAIL(TONN_TIMEOUT,
                         "cannot lock %s, the ledger of the shared budget \"%s\", in %d s: a "
                         "process was stopped while it had the lock, so resume or end it; or "
                         "else the file system has no locks",
                         ledger->path, ledger->name, JOIN_WAIT_US / 1000000);
    bool is_held = has_other_holders(ledger);
    /* The last holder may have removed the file before this one got the join lock. */
    if ((!is_held && !is_at_its_path(ledger)) || !tonn_os_file_measure(ledger->file, &bytes))
        return TONN_OK;
    tonn_status status = check_start(ledger, bytes, is_held);
    tag = tonn_file_tag(tonn_os_file_id(ledger->file));
    if (status != TONN_OK ||
        (create && !tonn_folder_locks_take(&ledger->locks, ledger->name, tag, is_held)))
        return status;
    *is_settled = true;
    return is_held || create ? map(ledger, !is_held) : TONN_OK;
}

static tonn_status load(tonn_ledger *ledger, const char *folder, bool create)
{
    if (snprintf(ledger->path, sizeof ledger->path, "%s/" PREFIX "%s" SUFFIX, folder,
                 tonn_os_user_id(), ledger->name) >= (int)sizeof ledger->path)
        return TONN_FAIL(TONN_BAD_CONFIG, "budget.shared_folder is too long to hold a ledger");
    for (int tries = 0; tries < MOST_OPENINGS; tries++) {
        bool is_settled = false;
        tonn_status status = try_to_load(ledger, folder, create, &is_settled);
        if (status != TONN_OK || is_settled)
            return status;
        tonn_folder_locks_close(&ledger->locks);
        tonn_os_file_close(ledger->file);
        ledger->file = NULL;
        sleep_for(OPENING_POLL_US);
    }
    return TONN_FAIL(TONN_BAD_CONFIG,
                     "the ledger of the shared budget \"%s\", %s, was replaced or removed while in "
                     "use, and this process cannot reach it through the holders that remain, as "
                     "when they are in another container or have an older tonnage; a second "
                     "ledger would double the limit, so stop them or wait until they end",
                     ledger->name, ledger->path);
}

static tonn_status open_ledger(const char *folder, const char *name, bool create, tonn_ledger **out)
{
    *out = NULL;
    tonn_ledger *ledger = calloc(1, sizeof *ledger);
    if (!ledger)
        return TONN_FAIL_HOST_MEMORY("a shared budget");
    snprintf(ledger->name, sizeof ledger->name, "%s", name);
    tonn_status status = load(ledger, folder, create);
    if (status == TONN_OK && ledger->layout)
        *out = ledger;
    else
        tonn_ledger_close(ledger, false);
    return status;
}

tonn_status tonn_ledger_enter(const char *folder, const char *name, tonn_ledger **out)
{
    return open_ledger(folder, name, true, out);
}

tonn_status tonn_ledger_peek(const char *folder, const char *name, tonn_ledger **out)
{
    return open_ledger(folder, name, false, out);
}

void tonn_ledger_close(tonn_ledger *ledger, bool tidy)
{
    if (!ledger)
        return;
    tonn_folder_locks_close(&ledger->locks);
    /* Closing drops the join lock and the slots together, so the next to leave sees neither. */
    if (tidy && take_join_lock(ledger, tonn_os_clock_us() + LEAVING_WAIT_US) &&
        !has_other_holders(ledger) && is_at_its_path(ledger))
        tonn_os_file_remove(ledger->path);
    tonn_os_file_close(ledger->file);
    free(ledger);
}

const char *tonn_ledger_damage(const tonn_ledger *ledger)
{
    uint64_t bytes;
    if (!tonn_os_file_measure(ledger->file, &bytes))
        return "the program has closed its descriptor";
    if (bytes != sizeof *ledger->layout)
        return "it has the wrong size";
    if (memcmp(&ledger->layout->header, &our_header, sizeof our_header) != 0)
        return "its header was overwritten";
    return NULL;
}

void tonn_ledger_notify(tonn_ledger *ledger, atomic_uint *word)
{
    if (!tonn_ledger_damage(ledger))
        (*word)++;
    tonn_os_wake_shared(word);
}

bool tonn_ledger_name_in(const char *file_name, char name[TONN_LEDGER_NAME_BYTES])
{
    char prefix[32];
    size_t start = (size_t)snprintf(prefix, sizeof prefix, PREFIX, tonn_os_user_id());
    size_t length = strlen(file_name);
    if (length <= start + strlen(SUFFIX) || strncmp(file_name, prefix, start) != 0)
        return false;
    length -= start + strlen(SUFFIX);
    if (length >= TONN_LEDGER_NAME_BYTES || strcmp(file_name + start + length, SUFFIX) != 0)
        return false;
    memcpy(name, file_name + start, length);
    name[length] = '\0';
    return true;
}
