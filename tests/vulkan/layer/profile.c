/* Reads TEST_GPU. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "state.h"

enum {
    LOCAL = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
    VISIBLE = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT,
    COHERENT = VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
    CACHED = VK_MEMORY_PROPERTY_HOST_CACHED_BIT
};

struct profile profile;

static const char *text_of(const char *key)
{
    const char *all = getenv("TEST_GPU");
    size_t length = strlen(key);
    for (const char *at = all; at && (at = strstr(at, key)); at += length)
        if ((at == all || at[-1] == ' ') && at[length] == '=')
            return at + length + 1;
    return "";
}

static uint32_t number_of(const char *key, uint32_t otherwise)
{
    const char *text = text_of(key);
    return *text ? (uint32_t)strtoul(text, NULL, 10) : otherwise;
}

static uint64_t bytes_of(const char *key, uint32_t otherwise)
{
    return (uint64_t)number_of(key, otherwise) << 20;
}

/* The specification orders the types, and requires one that is coherent. */
static VkPhysicalDeviceMemoryProperties memory_layout(void)
{
    VkMemoryPropertyFlags cached = VISIBLE | CACHED | (number_of("coherent", 1) ? COHERENT : 0);
    VkMemoryHeap heap = {bytes_of("heap", 1024), VK_MEMORY_HEAP_DEVICE_LOCAL_BIT};
    if (profile.is_unified)
        return (VkPhysicalDeviceMemoryProperties){
            3, {{LOCAL, 0}, {LOCAL | VISIBLE | COHERENT, 0}, {LOCAL | cached, 0}}, 1, {heap}};
    return (VkPhysicalDeviceMemoryProperties){
        5,
        {{0, 1}, {LOCAL, 0}, {VISIBLE | COHERENT, 1}, {LOCAL | VISIBLE | COHERENT, 2}, {cached, 1}},
        3,
        {heap, {bytes_of("host_heap", 1024), 0}, {bytes_of("small_heap", 16), heap.flags}}};
}

static uint32_t take_hex(const char **text)
{
    char *end;
    uint32_t value = (uint32_t)strtoul(*text, &end, 16);
    *text = end + (*end && strchr("@:.", *end));
    return value;
}

static void read_cards(void)
{
    const char *text = text_of("cards");
    for (uint32_t i = 0; i < MOST_CARDS; i++) {
        card *one = &profile.cards[i];
        *one = (card){.vendor = 0x1234, .bus = i + 1};
        if (!*text || *text == ' ')
            continue;
        uint32_t *fields[] = {&one->vendor, &one->domain, &one->bus, &one->device, &one->function};
        for (size_t k = 0; k < sizeof fields / sizeof *fields; k++)
            *fields[k] = take_hex(&text);
        size_t length = strcspn(text, ", ");
        snprintf(one->model, sizeof one->model, "%.*s", (int)length, text);
        text += length + (text[length] == ',');
    }
}

void profile_read(void)
{
    profile.is_unified = strncmp(text_of("layout"), "unified", strlen("unified")) == 0;
    profile.memory = memory_layout();
    profile.most_allocations = number_of("allocations", 4096);
    profile.largest_bytes = bytes_of("largest", 1024);
    profile.family_count = number_of("families", 1);
    profile.queue_count = number_of("queues", 1);
    const char *without = text_of("without");
    snprintf(profile.without, sizeof profile.without, "%.*s", (int)strcspn(without, " "), without);
    read_cards();
    if (profile.family_count > MOST_FAMILIES || profile.queue_count > MOST_QUEUES)
        violation("TEST_GPU has too many families or queues");
}
