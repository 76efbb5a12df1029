/* Which of the machine's cards each device is, and whether the vendor's variables hide it.
 *
 * Each variable lists cards by index or UUID, and the next counts among those that it leaves:
 *
 *   AMD's OpenCL   ROCR_VISIBLE_DEVICES, then GPU_DEVICE_ORDINAL
 *   HIP            ROCR_VISIBLE_DEVICES, then HIP_VISIBLE_DEVICES or else CUDA_VISIBLE_DEVICES
 *   CUDA, and NVIDIA's OpenCL
 *                  CUDA_VISIBLE_DEVICES
 *
 *   Level Zero     ZE_AFFINITY_MASK
 *
 * Mesa and Vulkan obey none. AMD's OpenCL gives neither a UUID nor a PCI domain, so those come from
 * KFD. */
#include "cards.h"

#include "kfd.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_CARDS = 128,
    NO_CARD = MOST_CARDS,
    UUID_PREFIX_LENGTH = sizeof "GPU-" - 1
};

/* One vendor's cards in this machine, and that vendor's devices on one platform. */
typedef struct {
    tonn_kfd_card cards[MOST_CARDS];
    size_t card_count;
    tonn_listed_device *devices[MOST_CARDS];
    size_t card_of[MOST_CARDS]; /* for each device */
    size_t device_count;
    bool is_order_unknown; /* the vendor's API may number the cards otherwise */
} vendor_cards;

/* Cards, in the order in which a runtime numbers them. */
typedef struct {
    size_t cards[MOST_CARDS];
    size_t count;
} selection;

void tonn_pci_address_set(tonn_driver_device_info *info, tonn_pci_location at)
{
    int length = snprintf(info->pci_address, sizeof info->pci_address, "%04x:%02x:%02x.%x",
                          at.domain, at.bus, at.device, at.function);
    if (length < 0 || (size_t)length >= sizeof info->pci_address)
        info->pci_address[0] = '\0';
}

static void locate(tonn_listed_device *device, tonn_pci_location at)
{
    device->location = at;
    tonn_pci_address_set(device->info, at);
}

static selection all_cards(const vendor_cards *of)
{
    selection all = {.count = of->card_count};
    for (size_t i = 0; i < all.count; i++)
        all.cards[i] = i;
    return all;
}

static bool holds(const size_t *cards, size_t count, size_t card)
{
    for (size_t i = 0; i < count; i++)
        if (cards[i] == card)
            return true;
    return false;
}

static bool has_uuid(const uint8_t uuid[16])
{
    static const uint8_t none[16];
    return memcmp(uuid, none, sizeof none) != 0;
}

/* Copies the next entry of a comma-separated list, without blanks or quotes, and advances `*list`
 * past it. */
static bool next_entry(const char **list, char entry[64])
{
    size_t length = 0;
    for (; **list && **list != ','; ++*list)
        if (!strchr(" \t\"", **list) && length < 63)
            entry[length++] = (char)tolower((unsigned char)**list);
    entry[length] = '\0';
    *list += **list == ',';
    return length > 0;
}

static bool is_index(const char *entry)
{
    return entry[strspn(entry, "0123456789")] == '\0';
}

static bool is_uuid(const char *entry)
{
    return (strncmp(entry, "gpu-", UUID_PREFIX_LENGTH) == 0 ||
            strncmp(entry, "mig-", UUID_PREFIX_LENGTH) == 0) &&
           strlen(entry) > UUID_PREFIX_LENGTH;
}

static bool starts_uuid(const char *digits, const uint8_t uuid[16])
{
    size_t place = 0;
    for (; *digits; digits++) {
        if (*digits == '-')
            continue;
        if (place == 32 ||
            *digits != "0123456789abcdef"[uuid[place / 2] >> (place % 2 ? 0 : 4) & 15])
            return false;
        place++;
    }
    return has_uuid(uuid);
}

static size_t card_named(const vendor_cards *of, const selection *among, const char *entry)
{
    if (is_index(entry)) {
        unsigned long index = strtoul(entry, NULL, 10);
        return index < among->count ? among->cards[index] : NO_CARD;
    }
    for (size_t i = 0; is_uuid(entry) && i < among->count; i++)
        if (starts_uuid(entry + UUID_PREFIX_LENGTH, of->cards[among->cards[i]].uuid))
            return among->cards[i];
    return NO_CARD;
}

/* As in the runtimes, the first entry that names no card ends the list, so "-1" leaves none. */
static selection narrow(const vendor_cards *of, const selection *among, const char *variable)
{
    const char *list = secure_getenv(variable);
    if (!list)
        return *among;
    selection kept = {.count = 0};
    bool has_index = false;
    for (char entry[64]; next_entry(&list, entry);) {
        size_t card = card_named(of, among, entry);
        if (card == NO_CARD)
            break;
        has_index |= is_index(entry);
        if (!holds(kept.cards, kept.count, card))
            kept.cards[kept.count++] = card;
    }
    if (has_index && of->is_order_unknown && kept.count < among->count)
        kept.count = 0;
    return kept;
}

/* Whether the vendor's driver has already applied the variable to its list of devices. It has not
 * if the variable was set after the driver started. The list is then longer than the variable's. */
static bool is_obeyed(const vendor_cards *of, const char *variable)
{
    const char *list = secure_getenv(variable);
    size_t count = 0;
    for (char entry[64]; list && next_entry(&list, entry) && (is_index(entry) || is_uuid(entry));)
        count++;
    return of->devices[0]->has_vendors_driver && of->device_count <= count;
}

static bool is_same_but_for_domain(tonn_pci_location a, tonn_pci_location b)
{
    return a.bus == b.bus && a.device == b.device && a.function == b.function;
}

static bool could_be(const tonn_listed_device *device, const tonn_kfd_card *card)
{
    return device->info->pci_address[0] &&
           is_same_but_for_domain(device->location, card->location) &&
           (device->lacks_domain || device->location.domain == card->location.domain);
}

/* Matches each device to the first unclaimed card in `listed` that has its PCI address. Returns
 * false if a device has no match, or if an unclaimed card would match it as well. */
static bool match_by_address(vendor_cards *of, const selection *listed)
{
    for (size_t i = 0; i < of->device_count; i++) {
        of->card_of[i] = NO_CARD;
        for (size_t k = 0; k < listed->count && of->card_of[i] == NO_CARD; k++)
            if (!holds(of->card_of, i, listed->cards[k]) &&
                could_be(of->devices[i], &of->cards[listed->cards[k]]))
                of->card_of[i] = listed->cards[k];
    }
    for (size_t i = 0; i < of->device_count; i++)
        for (size_t k = 0; k < listed->count; k++)
            if (!holds(of->card_of, of->device_count, listed->cards[k]) &&
                could_be(of->devices[i], &of->cards[listed->cards[k]]))
                return false;
    return !holds(of->card_of, of->device_count, NO_CARD);
}

static bool find_in_kfd(vendor_cards *of, bool is_ordered)
{
    of->card_count = tonn_kfd_read(of->cards, MOST_CARDS);
    selection all = all_cards(of), listed = all;
    if (of->devices[0]->has_vendors_driver) {
        listed = narrow(of, &all, "ROCR_VISIBLE_DEVICES");
        listed = narrow(of, &listed, "GPU_DEVICE_ORDINAL");
    }
    if (!match_by_address(of, &listed) && !match_by_address(of, &all))
        return false;
    for (size_t i = 0; i < of->device_count; i++) {
        tonn_listed_device *device = of->devices[i];
        const tonn_kfd_card *card = &of->cards[of->card_of[i]];
        device->lacks_domain = false;
        locate(device, card->location);
        /* Vulkan's drivers make a UUID of the PCI address, which no other API would match. */
        if (!has_uuid(device->info->uuid) || (!is_ordered && has_uuid(card->uuid)))
            memcpy(device->info->uuid, card->uuid, sizeof card->uuid);
    }
    of->is_order_unknown = false;
    return true;
}

/* Without KFD, assume one card for each device, in the same order. If the driver has applied
 * `variable`, each device is the card that its entry names. */
static void assume_card_per_device(vendor_cards *of, const char *variable)
{
    memset(of->cards, 0, sizeof of->cards);
    of->card_count = MOST_CARDS;
    selection all = all_cards(of), listed = all;
    if (variable && is_obeyed(of, variable))
        listed = narrow(of, &all, variable);
    else
        of->card_count = of->device_count;
    for (size_t i = 0; i < of->device_count; i++) {
        of->card_of[i] = i < listed.count ? listed.cards[i] : NO_CARD;
        if (of->card_of[i] != NO_CARD)
            memcpy(of->cards[of->card_of[i]].uuid, of->devices[i]->info->uuid,
                   sizeof of->cards->uuid);
    }
}

/* Narrows `visible` by a variable, and marks the devices that this leaves out. */
static void hide(const vendor_cards *of, selection *visible, const char *variable,
                 const char *backend)
{
    if (!secure_getenv(variable))
        return;
    *visible = narrow(of, visible, variable);
    for (size_t i = 0; i < of->device_count; i++) {
        tonn_driver_device_info *info = of->devices[i]->info;
        if (info->is_hidden)
            continue;
        snprintf(info->visibility_variable, sizeof info->visibility_variable, "%s", variable);
        snprintf(info->vendor_backend, sizeof info->vendor_backend, "%s", backend);
        info->is_hidden = !holds(visible->cards, visible->count, of->card_of[i]);
    }
}

static void identify_amd(vendor_cards *of, bool is_ordered)
{
    const char *rocr = "ROCR_VISIBLE_DEVICES", *hip = "HIP_VISIBLE_DEVICES";
    of->is_order_unknown = !is_ordered;
    bool is_in_kfd = find_in_kfd(of, is_ordered);
    if (!is_in_kfd)
        assume_card_per_device(of, "GPU_DEVICE_ORDINAL");
    selection visible = all_cards(of);
    if (is_in_kfd || !is_obeyed(of, rocr))
        hide(of, &visible, rocr, "hip");
    const char *variable = secure_getenv(hip) ? hip : "CUDA_VISIBLE_DEVICES";
    if (!is_ordered && !secure_getenv(variable))
        variable = "GPU_DEVICE_ORDINAL";
    hide(of, &visible, variable, "hip");
}

/* CUDA puts the fastest card first unless it is told otherwise, and equal cards in bus order. */
static bool is_in_cudas_order(const vendor_cards *of)
{
    const char *order = secure_getenv("CUDA_DEVICE_ORDER");
    bool is_by_bus = order && strcmp(order, "PCI_BUS_ID") == 0;
    for (size_t i = 0; i < of->device_count; i++) {
        const tonn_driver_device_info *info = of->devices[i]->info;
        if (!info->pci_address[0] ||
            (!is_by_bus && strcmp(info->name, of->devices[0]->info->name) != 0))
            return false;
    }
    return true;
}

static void identify_nvidia(vendor_cards *of, bool is_ordered)
{
    of->is_order_unknown = !is_ordered && !is_in_cudas_order(of);
    assume_card_per_device(of, NULL);
    selection visible = all_cards(of);
    if (!is_obeyed(of, "CUDA_VISIBLE_DEVICES"))
        hide(of, &visible, "CUDA_VISIBLE_DEVICES", "cuda");
}

/* Level Zero's order is its driver's choice. An empty mask hides nothing. */
static void identify_intel(vendor_cards *of)
{
    const char *variable = "ZE_AFFINITY_MASK", *mask = secure_getenv(variable);
    of->is_order_unknown = true;
    assume_card_per_device(of, NULL);
    selection visible = all_cards(of);
    if (mask && *mask)
        hide(of, &visible, variable, "");
}

static bool gather(vendor_cards *out, tonn_listed_device *devices, size_t count, uint32_t vendor_id)
{
    out->device_count = 0;
    for (size_t i = 0; i < count && out->device_count < MOST_CARDS; i++)
        if (devices[i].vendor_id == vendor_id && devices[i].info->type == TONN_DEVICE_GPU)
            out->devices[out->device_count++] = &devices[i];
    return out->device_count > 0;
}

/* Gives distinct addresses to devices that differ only by an unknown PCI domain. On an MI300A node,
 * the domains count from 0 in the order that the driver lists the devices. */
static void guess_domains(tonn_listed_device *devices, size_t count)
{
    for (tonn_listed_device *device = devices; device < devices + count; device++) {
        if (!device->lacks_domain)
            continue;
        tonn_pci_location at = device->location;
        for (const tonn_listed_device *other = devices; other < devices + count; other++) {
            if (other->lacks_domain && is_same_but_for_domain(other->location, at)) {
                device->info->count_without_domain++;
                at.domain += other < device;
            }
        }
        locate(device, at);
    }
}

static void identify(tonn_listed_device *devices, size_t count, bool is_ordered)
{
    vendor_cards found;
    if (gather(&found, devices, count, TONN_VENDOR_AMD))
        identify_amd(&found, is_ordered);
    if (gather(&found, devices, count, TONN_VENDOR_NVIDIA))
        identify_nvidia(&found, is_ordered);
    /* Intel's OpenCL applies the mask itself. */
    if (!is_ordered && gather(&found, devices, count, TONN_VENDOR_INTEL))
        identify_intel(&found);
    guess_domains(devices, count);
}

void tonn_cards_identify(tonn_listed_device *devices, size_t count)
{
    identify(devices, count, true);
}

static int by_address(const void *a, const void *b)
{
    return strcmp(((const tonn_listed_device *)a)->info->pci_address,
                  ((const tonn_listed_device *)b)->info->pci_address);
}

void tonn_cards_identify_unordered(tonn_listed_device *devices, size_t count)
{
    qsort(devices, count, sizeof *devices, by_address);
    identify(devices, count, false);
}
