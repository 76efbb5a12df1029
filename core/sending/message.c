#include "sending/message.h"

#include <inttypes.h>
#include <string.h>
#include <tonnage/sending.h>

#include "text/text.h"

#define REFUSE(...) TONN_DRIVER_FAIL(TONN_INVALID_ARGUMENT, __VA_ARGS__)

static const tonn_message start = {.magic = "tonnage buffer\n", .version = TONN_MESSAGE_VERSION};

/* FNV-1a. It finds accidents, and is no defence against a sender that lies. */
static uint64_t checksum_of(const tonn_message *message)
{
    uint64_t sum = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < offsetof(tonn_message, checksum); i++)
        sum = (sum ^ ((const unsigned char *)message)[i]) * UINT64_C(0x100000001b3);
    return sum;
}

tonn_message tonn_message_of(const tonn_message_device *device, const tonn_sent_memory *memory)
{
    tonn_message message = start;
    message.flags = memory->is_read_only ? TONN_SEND_READ_ONLY : 0;
    message.id = memory->id;
    message.bytes = memory->bytes;
    message.mapped_bytes = memory->mapped_bytes;
    message.device = *device;
    message.checksum = checksum_of(&message);
    return message;
}

bool tonn_message_may_start(const tonn_message *message, size_t length)
{
    return memcmp(message, &start, tonn_min(length, offsetof(tonn_message, flags))) == 0;
}

static tonn_status check_length(const tonn_message *message, const tonn_os_delivery *delivery)
{
    size_t length = delivery->length;
    if (memcmp(message->magic, start.magic, tonn_min(length, sizeof start.magic)) != 0)
        return REFUSE("the message is not from tonn_buffer_send; read your own data from the "
                      "socket first");
    if (length >= offsetof(tonn_message, flags) && message->version != start.version)
        return TONN_DRIVER_FAIL(TONN_UNSUPPORTED,
                                "the message has version %" PRIu32 " and this library reads "
                                "version %d; give both programs one version of tonnage",
                                message->version, TONN_MESSAGE_VERSION);
    if (length < sizeof *message)
        return REFUSE("the message is truncated: it has %zu of %zu bytes", length, sizeof *message);
    if (delivery->is_too_long)
        return REFUSE("the message is longer than the %zu bytes of its version", sizeof *message);
    return TONN_OK;
}

static tonn_status check_descriptors(const tonn_os_delivery *delivery)
{
    if (delivery->has_lost_descriptors && !delivery->descriptor_count)
        return TONN_DRIVER_FAIL(TONN_OUT_OF_HOST_MEMORY,
                                "this process has no room for the message's descriptor; free "
                                "shareable or received buffers, or raise ulimit -n");
    if (!delivery->descriptor_count)
        return REFUSE("the message came without its descriptor");
    if (delivery->descriptor_count > 1 || delivery->has_lost_descriptors)
        return REFUSE("the message came with more than one descriptor");
    return TONN_OK;
}

#define SAME(member) (memcmp(theirs->member, ours->member, sizeof ours->member) == 0)
#define TEXT_OF(array) TONN_QUOTE(((tonn_span){array, strnlen(array, sizeof(array))}))

/* Partitions of one card may share either a UUID or an address, so both must match. */
static tonn_status check_device(const tonn_message_device *theirs, const tonn_message_device *ours)
{
    if (!SAME(backend))
        return REFUSE("the buffer is of the backend %s, and this device is of %s",
                      TEXT_OF(theirs->backend), TEXT_OF(ours->backend));
    if (!SAME(uuid))
        return REFUSE("the buffer is on another device, whose UUID is %s; receive it on a stream "
                      "of that one",
                      TEXT_OF(theirs->uuid));
    if (!SAME(pci_address))
        return REFUSE("the buffer is on another device, whose PCI address is %s; receive it on a "
                      "stream of that one",
                      TEXT_OF(theirs->pci_address));
    return TONN_OK;
}

static tonn_status check_sizes(const tonn_message *message, const tonn_message_end *receiver)
{
    if (message->mapped_bytes > receiver->total_bytes)
        return REFUSE("the message gives a size of %" PRIu64 " bytes, and the device has only %s",
                      message->mapped_bytes, TONN_SIZE(receiver->total_bytes));
    if (!message->bytes || message->bytes > message->mapped_bytes ||
        tonn_round_up(message->bytes, receiver->page_bytes) != message->mapped_bytes)
        return REFUSE("the message gives a size of %" PRIu64 " bytes in %" PRIu64
                      ", which does not suit this device's pages of %s",
                      message->bytes, message->mapped_bytes, TONN_SIZE(receiver->page_bytes));
    return TONN_OK;
}

tonn_status tonn_message_read(const tonn_message *message, const tonn_os_delivery *delivery,
                              const tonn_message_end *receiver, tonn_sent_memory *out)
{
    tonn_status status = check_length(message, delivery);
    if (status != TONN_OK || (status = check_descriptors(delivery)) != TONN_OK ||
        (status = check_device(&message->device, &receiver->device)) != TONN_OK ||
        (status = check_sizes(message, receiver)) != TONN_OK)
        return status;
    if (message->flags & ~(uint32_t)TONN_SEND_READ_ONLY)
        return REFUSE("the message has the unknown flags %#" PRIx32, message->flags);
    if (message->checksum != checksum_of(message))
        return REFUSE("the message is damaged: its checksum is wrong");
    *out = (tonn_sent_memory){.id = message->id,
                              .bytes = message->bytes,
                              .mapped_bytes = message->mapped_bytes,
                              .is_read_only = message->flags & TONN_SEND_READ_ONLY};
    return TONN_OK;
}
