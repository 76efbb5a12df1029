#include "sharing/ledger.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

#define PREFIX "tonnage-%" PRIu64 "-"
#define SUFFIX ".ledger"

enum {
    DOOR_WAIT_US = 5000000,
    LEAVING_WAIT_US = 100000, /* all that is at stake is a file left behind */
    MARK_WAIT_US = 2000000,
    DOOR_POLL_US = 500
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

static void nap(void)
{
    atomic_uint never = 0;
    tonn_os_wait(&never, 0, DOOR_POLL_US);
}

/* It polls, since a wait for a file lock can only be cut short by a signal. */
static bool take_door(tonn_ledger *ledger, uint64_t deadline_us)
{
    while (!tonn_os_file_try_lock(ledger->file, TONN_LEDGER_DOOR)) {
        if (tonn_os_clock_us() >= deadline_us)
            return false;
        nap();
    }
    return true;
}

void tonn_ledger_release_door(tonn_ledger *ledger)
{
    tonn_os_file_unlock(ledger->file, TONN_LEDGER_DOOR);
}

static bool has_other_holders(const tonn_ledger *ledger)
{
    return tonn_os_file_is_locked(ledger->file, TONN_LEDGER_FIRST_SEAT, INT32_MAX - 1);
}

/* The last holder may remove the file between our opening it and our taking the door. */
static tonn_status open_at_door(tonn_ledger *ledger, bool create, uint64_t *bytes)
{
    uint64_t deadline_us = tonn_os_clock_us() + DOOR_WAIT_US;
    do {
        tonn_os_file_close(ledger->file);
        const char *reason = tonn_os_file_open(ledger->path, create, &ledger->file);
        if (!ledger->file)
            return reason ? refuse_file(ledger, reason) : TONN_OK;
        if (!take_door(ledger, deadline_us))
            return TONN_FAIL(TONN_TIMEOUT,
                             "cannot lock %s, the ledger of the shared budget \"%s\", in %d s: a "
                             "process was stopped while it had the lock, so resume or end it; or "
                             "else the file system has no locks",
                             ledger->path, ledger->name, DOOR_WAIT_US / 1000000);
    } while (!tonn_os_file_measure(ledger->file, bytes));
    return TONN_OK;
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

static size_t mark_number(const tonn_ledger *ledger)
{
    uint64_t hash = 0xCBF29CE484222325U ^ tonn_os_user_id();
    for (const char *at = ledger->name; *at; at++)
        hash = (hash ^ (unsigned char)*at) * 0x100000001B3U;
    return (size_t)hash >> 2;
}

/* Holders with no ledger had one that was removed: a fresh one would give out their share again. A
 * dying process may lose its seats a moment before its mark, hence the wait. */
static tonn_status leave_mark(tonn_ledger *ledger, const char *folder, bool is_held)
{
    uint64_t deadline_us = tonn_os_clock_us() + MARK_WAIT_US;
    for (bool has_others = true; has_others && (!ledger->mark || !is_held);) {
        if (ledger->mark && tonn_os_clock_us() >= deadline_us)
            return refuse_damaged(ledger, "it was removed while in use");
        if (ledger->mark)
            nap();
        tonn_os_file_close(ledger->mark);
        if (!(ledger->mark = tonn_os_folder_mark(folder, mark_number(ledger), &has_others)))
            return refuse_file(ledger, tonn_os_no_memory);
    }
    return TONN_OK;
}

static tonn_status load(tonn_ledger *ledger, const char *folder, bool create)
{
    if (snprintf(ledger->path, sizeof ledger->path, "%s/" PREFIX "%s" SUFFIX, folder,
                 tonn_os_user_id(), ledger->name) >= (int)sizeof ledger->path)
        return TONN_FAIL(TONN_BAD_CONFIG, "budget.shared_folder is too long to hold a ledger");
    uint64_t bytes = 0;
    tonn_status status = open_at_door(ledger, create, &bytes);
    if (status != TONN_OK || !ledger->file)
        return status;
    bool is_held = has_other_holders(ledger);
    status = check_start(ledger, bytes, is_held);
    if (status == TONN_OK && create)
        status = leave_mark(ledger, folder, is_held);
    return status == TONN_OK && (is_held || create) ? map(ledger, !is_held) : status;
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
    tonn_os_file_close(ledger->mark);
    /* The close gives up the door and the seats at once, so the next to leave finds neither. */
    uint64_t bytes;
    if (tidy && take_door(ledger, tonn_os_clock_us() + LEAVING_WAIT_US) &&
        !has_other_holders(ledger) && tonn_os_file_measure(ledger->file, &bytes))
        tonn_os_file_remove(ledger->path);
    tonn_os_file_close(ledger->file);
    free(ledger);
}

const char *tonn_ledger_damage(const tonn_ledger *ledger)
{
    uint64_t bytes;
    if (!tonn_os_file_measure(ledger->file, &bytes))
        return "it was removed or closed while in use";
    if (bytes != sizeof *ledger->layout)
        return "it has the wrong size";
    if (memcmp(&ledger->layout->header, &our_header, sizeof our_header) != 0)
        return "its header was overwritten";
    return NULL;
}

void tonn_ledger_ring(tonn_ledger *ledger)
{
    if (!tonn_ledger_damage(ledger))
        ledger->layout->bell++;
    tonn_os_wake_shared(&ledger->layout->bell);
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
