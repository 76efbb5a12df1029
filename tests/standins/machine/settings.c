/* Reads the machine from the environment. A value that makes no sense aborts. */
#include "standins/machine/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "standins/machine/calls.h"

#define MIB ((uint64_t)1 << 20)

machine_settings settings;

typedef struct reader {
    const char *key;
    const char *rest; /* NULL if the variable is not set */
} reader;

static reader open_variable(const char *key, const char *otherwise)
{
    char name[64];
    snprintf(name, sizeof name, "STANDIN_%s_%s", vendor.name, key);
    const char *text = getenv(name);
    snprintf(name, sizeof name, "STANDIN_%s", key);
    if (!text)
        text = getenv(name);
    return (reader){key, text ? text : otherwise};
}

static _Noreturn void reject(const reader *r)
{
    misuse("STANDIN_%s makes no sense at \"%s\"", r->key, r->rest);
}

static bool take(reader *r, const char *word)
{
    if (strncmp(r->rest, word, strlen(word)) != 0)
        return false;
    r->rest += strlen(word);
    return true;
}

static uint64_t take_number(reader *r, int base, uint64_t most)
{
    char *end;
    uint64_t number = strtoull(r->rest, &end, base);
    if (end == r->rest || number > most)
        reject(r);
    r->rest = end;
    return number;
}

static uint64_t take_size(reader *r)
{
    uint64_t number = take_number(r, 10, UINT64_MAX);
    return number << (take(r, "KiB") ? 10 : take(r, "MiB") ? 20 : take(r, "GiB") ? 30 : 0);
}

static void finish(const reader *r)
{
    if (*r->rest)
        reject(r);
}

static uint64_t read_amount(const char *key, uint64_t otherwise)
{
    reader r = open_variable(key, NULL);
    if (!r.rest)
        return otherwise;
    uint64_t amount = take_size(&r);
    finish(&r);
    return amount;
}

/* The index of a word in a list that ends with NULL. The first is the default. */
static int read_choice(const char *key, const char *const *words)
{
    reader r = open_variable(key, words[0]);
    for (int i = 0; words[i]; i++)
        if (strcmp(r.rest, words[i]) == 0)
            return i;
    reject(&r);
}

static void read_devices(void)
{
    reader r = open_variable("DEVICES", "1GiB,512MiB");
    if (!take(&r, "none")) {
        do
            settings.total_bytes[settings.device_count++] = take_size(&r);
        while (settings.device_count < MOST_DEVICES && take(&r, ","));
    }
    finish(&r);
}

/* Leaves `bytes` alone, and returns false, if the variable is not set. */
static bool read_bytes(const char *key, uint8_t *bytes)
{
    reader r = open_variable(key, NULL);
    if (!r.rest)
        return false;
    for (int i = 0; i < settings.device_count; i++) {
        if (i > 0 && !take(&r, ","))
            reject(&r);
        bytes[i] = (uint8_t)take_number(&r, 16, UINT8_MAX);
    }
    finish(&r);
    return true;
}

static void read_identities(void)
{
    uint8_t uuid_bytes[MOST_DEVICES] = {0};
    bool given = read_bytes("UUIDS", uuid_bytes);
    for (int i = 0; i < settings.device_count; i++) {
        settings.pci_buses[i] = (uint8_t)(vendor.first_pci_bus + i);
        for (int at = 0; at < 16; at++)
            settings.uuids[i][at] =
                given ? uuid_bytes[i] : (uint8_t)(settings.pci_buses[i] + 17 * at);
    }
    read_bytes("PCI_BUSES", settings.pci_buses);
}

static void read_pairs(const char *key, const char *otherwise, uint32_t *pairs)
{
    reader r = open_variable(key, otherwise);
    if (take(&r, "all")) {
        for (int i = 0; i < settings.device_count; i++)
            pairs[i] = ((1U << settings.device_count) - 1) & ~(1U << i);
    } else if (!take(&r, "none")) {
        do {
            uint64_t from = take_number(&r, 10, MOST_DEVICES - 1);
            if (!take(&r, "-"))
                reject(&r);
            pairs[from] |= 1U << take_number(&r, 10, MOST_DEVICES - 1);
        } while (take(&r, ","));
    }
    finish(&r);
}

void settings_read(void)
{
    static const char *const rdma[] = {"yes", "no", "create-fails", "access-fails", NULL};
    static const char *const keeping[] = {"no", "while-host-mapped", "for-good", NULL};
    settings = (machine_settings){
        .page_bytes = read_amount("PAGE", vendor.page_bytes),
        .context_bytes = read_amount("CONTEXT", 4 * MIB),
        .host_bytes = read_amount("HOST", 8192 * MIB),
        .version = (int)read_amount("VERSION", (uint64_t)vendor.version),
        .compute = (int)read_amount("COMPUTE", 86),
        .block_threads = (unsigned)read_amount("BLOCK_THREADS", 1024),
        .rdma = (rdma_support)read_choice("RDMA", rdma),
        .keeps_pages = (page_keeping)read_choice("KEEPS_PAGES", keeping),
        .managed = read_amount("MANAGED", 1),
        .integrated = read_amount("INTEGRATED", 0),
        .blocking = read_amount("BLOCKING", 0),
        .blocking_access = read_amount("BLOCKING_ACCESS", 0),
        .tied_events = read_amount("TIED_EVENTS", 0),
        .fault_aborts = read_amount("FAULT_ABORTS", 0),
        .stale_streams = read_amount("STALE_STREAMS", 0),
        .page_stubs = read_amount("PAGE_STUBS", 0),
        .dirty_memory = read_amount("DIRTY_MEMORY", 0),
    };
    read_devices();
    read_identities();
    read_pairs("PEERS", "all", settings.peers);
    read_pairs("FAST_LINKS", "none", settings.fast_links);
    read_pairs("CORRUPT_LINKS", "none", settings.corrupt_links);
}
