#include "kfd.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NODE_PATH "/sys/class/kfd/kfd/topology/nodes/%zu/properties"

typedef struct {
    uint64_t simd_count; /* 0 for a CPU, and for a GPU that a cgroup keeps from this process */
    uint64_t domain;
    uint64_t location_id; /* the bus, the device and the function, packed as on the bus */
    uint64_t unique_id;
    uint64_t drm_render_minor;
} node;

static void take_property(const char *line, const char *name, uint64_t *out)
{
    size_t length = strlen(name);
    if (strncmp(line, name, length) == 0 && line[length] == ' ')
        *out = strtoull(line + length, NULL, 10);
}

/* Returns false if there is no such node. */
static bool read_node(size_t index, node *out)
{
    char path[sizeof NODE_PATH + 20];
    snprintf(path, sizeof path, NODE_PATH, index);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    *out = (node){0};
    for (char line[128]; fgets(line, sizeof line, file);) {
        take_property(line, "simd_count", &out->simd_count);
        take_property(line, "domain", &out->domain);
        take_property(line, "location_id", &out->location_id);
        take_property(line, "unique_id", &out->unique_id);
        take_property(line, "drm_render_minor", &out->drm_render_minor);
    }
    fclose(file);
    return true;
}

/* ROCm does not count a GPU whose render node it cannot open, as in a container. */
static bool is_usable_gpu(const node *found)
{
    char path[48];
    snprintf(path, sizeof path, "/dev/dri/renderD%u", (unsigned)found->drm_render_minor);
    return found->simd_count > 0 && access(path, R_OK | W_OK) == 0;
}

size_t tonn_kfd_read(tonn_kfd_card *cards, size_t capacity)
{
    size_t count = 0;
    node found;
    for (size_t index = 0; count < capacity && read_node(index, &found); index++) {
        if (!is_usable_gpu(&found))
            continue;
        uint32_t id = (uint32_t)found.location_id;
        tonn_kfd_card *card = &cards[count++];
        *card = (tonn_kfd_card){
            .location = {(uint32_t)found.domain, id >> 8 & 0xFF, id >> 3 & 0x1F, id & 7}};
        for (size_t i = 0; i < sizeof found.unique_id; i++)
            card->uuid[i] = (uint8_t)(found.unique_id >> (56 - 8 * i));
    }
    return count;
}
