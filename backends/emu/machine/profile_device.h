/* The keys of one device in a profile. */
#ifndef TONN_EMU_MACHINE_PROFILE_DEVICE_H
#define TONN_EMU_MACHINE_PROFILE_DEVICE_H

#include "emu/machine/machine.h"
#include "emu/machine/text_file.h"

/* A device whose section is being read. */
typedef struct {
    const tonn_emu_text *text;
    tonn_emu_machine *machine;
    size_t ordinal;
    size_t line_number; /* of the section */
    uint32_t keys_seen; /* a bit for each */
    bool takes_slabs;
} tonn_emu_section;

/* The device's spec and routes are zero, and `text` is at the line of its section. */
tonn_emu_section tonn_emu_section_start(const tonn_emu_text *text, tonn_emu_machine *machine,
                                        size_t ordinal);
tonn_status tonn_emu_section_set(tonn_emu_section *section, tonn_span key, tonn_span value);
tonn_status tonn_emu_section_finish(const tonn_emu_section *section);

#endif
