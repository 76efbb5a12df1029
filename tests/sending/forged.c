/* Messages that are whole, but wrong. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sending/message.h"
#include "support/pattern.h"
#include "support/plugin_folder.h"
#include "support/sockets.h"

#define BYTES (4 * MIB)

typedef struct forgery {
    fixture f;
    socket_pair pair;
    tonn_message good;
    int descriptor;
} forgery;

static forgery new_forgery(uint32_t flags)
{
    forgery self = {.f = open_target(""), .pair = new_sockets(SOCK_DGRAM)};
    raw_message raw = intercept_message(self.f.stream, new_shareable(self.f.stream, BYTES), flags);
    CHECK_EQ(raw.length, sizeof self.good);
    memcpy(&self.good, raw.bytes, sizeof self.good);
    self.descriptor = raw.descriptor;
    return self;
}

/* Gives the message a sound checksum, so that only its contents can betray it. */
static void post(const forgery *self, tonn_message message, int descriptor, size_t copies)
{
    message.checksum = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < offsetof(tonn_message, checksum); i++)
        message.checksum =
            (message.checksum ^ ((unsigned char *)&message)[i]) * UINT64_C(0x100000001b3);
    write_raw(*self->pair.near, &message, sizeof message, descriptor, copies);
}

/* The next message is refused for that cause, and leaves nothing behind. */
static void check_refused(const forgery *self, const char *cause)
{
    const size_t descriptor_count = open_descriptor_count();
    tonn_buffer buffer = {1};
    CHECK(tonn_buffer_receive(self->f.stream, *self->pair.far, 0, &buffer) != TONN_OK);
    CHECK_SAYS(cause);
    CHECK_EQ(buffer.id, 0);
    CHECK_EQ(open_descriptor_count(), descriptor_count);
    post(self, self->good, self->descriptor, 1);
    CHECK_OK(tonn_buffer_receive(self->f.stream, *self->pair.far, 0, &buffer));
}

#define CHECK_FORGERY(self, change, cause)                                                         \
    do {                                                                                           \
        tonn_message message = (self).good;                                                        \
        case_note("%s", #change);                                                                  \
        (change);                                                                                  \
        post(&(self), message, (self).descriptor, 1);                                              \
        check_refused(&(self), cause);                                                             \
    } while (0)

CASE(forged, each_wrong_field_is_refused_by_name)
{
    forgery self = new_forgery(0);
    CHECK_FORGERY(self, message.magic[0] = 'T', "not from tonn_buffer_send");
    CHECK_FORGERY(self, message.version = 2, "has version 2 and this library reads version 1");
    CHECK_FORGERY(self, message.flags = 2, "unknown flags");
    CHECK_FORGERY(self, strcpy(message.device.backend, "vulkan"), "of the backend \"vulkan\"");
    CHECK_FORGERY(self, memset(&message.device, '\n', sizeof message.device), "of the backend");
    CHECK_FORGERY(self, message.device.uuid[0] = 'z', "on another device, whose UUID");
    CHECK_FORGERY(self, message.device.pci_address[0] = 'z', "on another device, whose PCI");
    CHECK_FORGERY(self, message.bytes = 0, "gives a size of 0 bytes");
    CHECK_FORGERY(self, message.bytes++, "does not suit");
    CHECK_FORGERY(self, message.bytes = UINT64_MAX, "does not suit");
    CHECK_FORGERY(self, message.bytes = 1, "does not suit");
    CHECK_FORGERY(self, message.bytes = message.mapped_bytes = UINT64_C(1) << 63, "has only");
    /* Only the driver can know that these two are wrong. */
    CHECK_FORGERY(self, message.bytes = message.mapped_bytes = 2 * BYTES, "message's descriptor");
    CHECK_FORGERY(self, message.bytes = message.mapped_bytes = BYTES / 2, "message's descriptor");
}

CASE(forged, wrong_length_or_number_of_descriptors_is_refused_and_none_leaks)
{
    forgery self = new_forgery(0);
    const size_t counts[] = {0, 2, 253};
    for (size_t i = 0; i < COUNT(counts); i++) {
        post(&self, self.good, self.descriptor, counts[i]);
        check_refused(&self, counts[i] ? "more than one descriptor" : "without its descriptor");
    }
    const tonn_message two[] = {self.good, self.good};
    write_raw(*self.pair.near, two, sizeof two, self.descriptor, 1);
    check_refused(&self, "longer than");
    write_raw(*self.pair.near, two, 0, self.descriptor, 1);
    check_refused(&self, "truncated: it has 0 of");
}

static int new_memory_file(size_t bytes, int seals)
{
    int file = *own_descriptor(memfd_create("forged", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    CHECK(ftruncate(file, (off_t)bytes) == 0 && fcntl(file, F_ADD_SEALS, seals) == 0);
    return file;
}

CASE(forged, descriptor_of_anything_but_the_devices_memory_is_refused)
{
    forgery self = new_forgery(0);
    const char *folder = new_folder();
    int plain = *own_descriptor(open(case_format("%s/plain", folder), O_RDWR | O_CREAT, 0600));
    CHECK(ftruncate(plain, BYTES) == 0);
    const int fixed = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;
    const int others[] = {plain,
                          *own_descriptor(open(folder, O_RDONLY)),
                          *own_descriptor(open("/dev/zero", O_RDWR)),
                          *self.pair.near,
                          new_memory_file(BYTES, 0), /* which could shrink once it is mapped */
                          new_memory_file(4 * KIB, fixed),
                          new_memory_file(BYTES, fixed | F_SEAL_WRITE)};
    for (size_t i = 0; i < COUNT(others); i++) {
        case_note("descriptor %zu", i);
        post(&self, self.good, others[i], 1);
        check_refused(&self, "from the message's descriptor");
    }
}

CASE(forged, emulated_memory_cannot_be_shortened_nor_made_writable)
{
    forgery self = new_forgery(TONN_SEND_READ_ONLY);
    if (self.f.info.type != TONN_DEVICE_EMULATED)
        case_skip("a GPU's driver has no read-only descriptors");
    CHECK(mmap(NULL, BYTES, PROT_WRITE, MAP_SHARED, self.descriptor, 0) == MAP_FAILED);
    CHECK_FORGERY(self, message.flags = 0, "its memory is read-only");
    CHECK(ftruncate(new_forgery(0).descriptor, 0) != 0);
}
