/* Calls into AddressSanitizer. It is looked up at run time, since it is the application that is
 * built with it. Without it, these calls do nothing. */
#ifndef TONN_EMU_HOST_SANITIZER_H
#define TONN_EMU_HOST_SANITIZER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The sanitizer tracks memory in granules. It can allow any prefix of a granule. */
enum {
    TONN_EMU_GRANULE_BYTES = 8
};

/* All null if it was not found. */
typedef struct {
    void (*poison)(const volatile void *start, size_t bytes);
    void (*unpoison)(const volatile void *start, size_t bytes);
    void *(*first_poisoned)(void *start, size_t bytes);
    size_t shadow_scale;
    size_t shadow_offset;
} tonn_emu_sanitizer;

tonn_emu_sanitizer tonn_emu_sanitizer_find(void);

/* Forbidding commits an eighth as many bytes of shadow memory; allowing gives them back. */
void tonn_emu_forbid(const tonn_emu_sanitizer *sanitizer, const void *start, uint64_t bytes);
void tonn_emu_allow(const tonn_emu_sanitizer *sanitizer, const void *start, uint64_t bytes);

/* Saves which bytes of a range are allowed, as one byte of `state` for each granule. */
void tonn_emu_sanitizer_save(const tonn_emu_sanitizer *sanitizer, const void *start, size_t bytes,
                             uint8_t *state);
/* Call with the whole range allowed. */
void tonn_emu_sanitizer_restore(const tonn_emu_sanitizer *sanitizer, const void *start,
                                size_t bytes, const uint8_t *state);

#endif
