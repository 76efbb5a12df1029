#include "config/selector.h"

#include <stdio.h>
#include <string.h>

#include "config/uuid.h"
#include "text/sizes.h"

enum {
    LONGEST_BACKEND_NAME = 63,
    MOST_LISTED = 8
};

static bool parse_hex(tonn_span text, size_t most_digits, uint64_t *out)
{
    *out = 0;
    if (text.length == 0 || text.length > most_digits)
        return false;
    for (size_t i = 0; i < text.length; i++) {
        int digit = tonn_hex_value(text.at[i]);
        if (digit < 0)
            return false;
        *out = *out << 4 | (uint64_t)digit;
    }
    return true;
}

/* lspci leaves the domain out, sysfs gives it four digits and nvidia-smi eight. */
static bool parse_pci_address(tonn_span text, uint64_t *out)
{
    size_t point = tonn_span_find(text, ".");
    tonn_span rest = {text.at, point};
    tonn_span fields[4];
    size_t count = 0;
    while (count < 4 && tonn_span_split(&rest, ":", &fields[count]))
        count++;
    uint64_t domain = 0;
    uint64_t bus = 0;
    uint64_t slot = 0;
    uint64_t function = 0;
    bool valid = (count == 2 || (count == 3 && parse_hex(fields[0], 8, &domain))) &&
                 parse_hex(fields[count - 2], 2, &bus) && parse_hex(fields[count - 1], 2, &slot) &&
                 parse_hex(tonn_span_from(text, point + 1), 1, &function);
    *out = domain << 24 | bus << 16 | slot << 8 | function;
    return valid;
}

bool tonn_is_backend_name(tonn_span name)
{
    return tonn_span_is_name(name, "_-") && name.length <= LONGEST_BACKEND_NAME;
}

static bool parse_ordinal(tonn_span text, tonn_span *backend, uint64_t *ordinal)
{
    *backend = (tonn_span){text.at, tonn_span_find(text, ":")};
    return tonn_parse_count(tonn_span_from(text, backend->length + 1), ordinal) &&
           tonn_is_backend_name(*backend);
}

bool tonn_selector_names_backend(const char *selector, const char *backend)
{
    tonn_span name;
    uint64_t ordinal;
    return parse_ordinal(tonn_span_trim(tonn_span_of(selector)), &name, &ordinal) &&
           tonn_span_is(name, backend);
}

bool tonn_span_is_selector(tonn_span selector)
{
    tonn_typed_uuid uuid;
    tonn_span backend;
    uint64_t number;
    return tonn_uuid_parse(selector, &uuid) || parse_pci_address(selector, &number) ||
           parse_ordinal(selector, &backend, &number) || tonn_parse_count(selector, &number);
}

const char *tonn_selector_error(tonn_span selector, const char *otherwise)
{
    return tonn_span_is(tonn_span_trim(selector), "GPU-XX")
               ? "is what rocminfo prints for a card with no unique id; " TONN_NAME_IT_OTHERWISE
               : otherwise;
}

bool tonn_span_selects(tonn_span selector, const tonn_device_identity *device)
{
    tonn_typed_uuid uuid;
    if (tonn_uuid_parse(selector, &uuid) && tonn_uuid_matches(&uuid, device->uuid))
        return true;
    uint64_t number;
    if (parse_pci_address(selector, &number)) {
        uint64_t its_address;
        return device->pci_address &&
               parse_pci_address(tonn_span_of(device->pci_address), &its_address) &&
               number == its_address;
    }
    tonn_span backend;
    if (parse_ordinal(selector, &backend, &number))
        return tonn_span_is(backend, device->backend) && number == device->native_ordinal;
    return tonn_parse_count(selector, &number) && number == device->index;
}

void tonn_candidates_consider(tonn_candidates *list, tonn_span selector,
                              const tonn_device_identity *device)
{
    tonn_typed_uuid uuid;
    if (!tonn_uuid_parse(tonn_span_trim(selector), &uuid) ||
        !tonn_uuid_matches(&uuid, device->uuid))
        return;
    if (list->count++ == 0) {
        list->first_uuid = device->uuid;
        snprintf(list->reason, sizeof list->reason, "%s",
                 uuid.is_partition ? "names a partition, and fits several devices; give the name"
                                   : "fits several devices; give more of the UUID");
    } else {
        /* Partitions may share their card's id, and HIP does not say which is which. */
        list->is_ambiguous |= uuid.is_partition || strcmp(list->first_uuid, device->uuid) != 0;
    }
    size_t used = strlen(list->reason), room = sizeof list->reason - used;
    if (list->count <= MOST_LISTED)
        snprintf(list->reason + used, room, "%s %s:%zu (%s)", list->count == 1 ? " of" : " or",
                 device->backend, device->native_ordinal,
                 uuid.is_partition && device->pci_address ? device->pci_address : device->uuid);
    else if (list->count == MOST_LISTED + 1)
        snprintf(list->reason + used, room, " or another");
}

bool tonn_selector_is_valid(const char *selector)
{
    return tonn_span_is_selector(tonn_span_trim(tonn_span_of(selector)));
}

bool tonn_selector_matches(const char *selector, const tonn_device_identity *device)
{
    return tonn_span_selects(tonn_span_trim(tonn_span_of(selector)), device);
}
