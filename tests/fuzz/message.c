/* The message that comes with a sent buffer. An input is a byte that says what came with it, and
 * then the message. */
#include "sending/message.h"

#include <stdlib.h>
#include <string.h>

#include "fuzz.h"

static const tonn_message_end receiver = {
    {"cuda", "01234567-89ab-cdef-0123-456789abcdef", "0000:3b:00.0"}, 2 << 20, UINT64_C(80) << 30};

/* Whatever is accepted is exactly what a sender on this device would have written. */
static void check(const tonn_message *message, const tonn_os_delivery *delivery)
{
    tonn_sent_memory memory;
    tonn_driver_fail(TONN_OK, "%s", "");
    if (tonn_message_read(message, delivery, &receiver, &memory) != TONN_OK) {
        REQUIRE(strchr(tonn_driver_message(), ' ') && !strchr(tonn_driver_message(), '\n'));
        return;
    }
    REQUIRE(delivery->length == sizeof *message && !delivery->is_too_long);
    REQUIRE(delivery->descriptor_count == 1 && !delivery->has_lost_descriptors);
    REQUIRE(memory.bytes > 0 && memory.bytes <= memory.mapped_bytes);
    REQUIRE(memory.mapped_bytes - memory.bytes < receiver.page_bytes);
    REQUIRE(memory.mapped_bytes % receiver.page_bytes == 0);
    REQUIRE(memory.mapped_bytes <= receiver.total_bytes);
    const tonn_message again = tonn_message_of(&receiver.device, &memory);
    REQUIRE(memcmp(&again, message, sizeof again) == 0);
    for (size_t length = 0; length <= sizeof again; length++)
        REQUIRE(tonn_message_may_start(message, length));
}

void fuzz(tonn_span input)
{
    if (!input.length)
        return;
    const unsigned char extras = (unsigned char)input.at[0];
    input = tonn_span_from(input, 1);
    tonn_message message = {0};
    const tonn_os_delivery delivery = {.length = tonn_min(input.length, sizeof message),
                                       .descriptor_count = extras & 3,
                                       .is_too_long = input.length > sizeof message,
                                       .has_lost_descriptors = extras & 4};
    memcpy(&message, input.at, delivery.length);
    check(&message, &delivery);
    /* The same fields with a sound checksum, which mutation would seldom hit. */
    const tonn_sent_memory claimed = {message.id, message.bytes, message.mapped_bytes,
                                      message.flags & 1};
    message.checksum = tonn_message_of(&message.device, &claimed).checksum;
    check(&message, &delivery);
}
