#include "emu/kernel/checker.h"

#include "util/compiler.h"
#include "util/numbers.h"

enum {
    /* A mirror keeps the low bits of an address, and so its alignment. */
    KEPT_ALIGNMENT_BYTES = 4096,
    NULL_REACH_BYTES = 1 << 30
};

TONN_INLINE void copy(void *to, const void *from, uint64_t bytes)
{
    if (bytes == 4)
        memcpy(to, from, 4);
    else if (bytes == 8)
        memcpy(to, from, 8);
    else if (bytes == 2)
        memcpy(to, from, 2);
    else if (bytes == 1)
        memcpy(to, from, 1);
    else
        memcpy(to, from, bytes);
}

TONN_INLINE void flush(tonn_emu_checker *self)
{
    if (self->pending.bytes)
        copy(self->pending.real, self->pending.mirror, self->pending.bytes);
    self->pending.bytes = 0;
}

void tonn_emu_checker_flush(tonn_emu_checker *checker)
{
    flush(checker);
}

TONN_INLINE bool lies_in(uint64_t address, uint64_t bytes, uint64_t start, uint64_t room)
{
    return address - start <= room && bytes <= room - (address - start);
}

static bool is_private(const tonn_emu_checker *self, uintptr_t address, uint64_t bytes)
{
    const uintptr_t bottom = (uintptr_t)__builtin_frame_address(0);
    if (!lies_in(address, bytes, bottom, self->stack_top - bottom))
        return false;
    const signed char *shadow = self->workspace->shadow;
    const uint64_t first = address - (uintptr_t)self->workspace->stacks, last = first + bytes - 1;
    for (uint64_t at = first / 8; at < last / 8; at++)
        if (shadow[at])
            return false;
    return !shadow[last / 8] || (int)(last % 8) < shadow[last / 8];
}

static bool is_in_program(tonn_emu_checker *self, uintptr_t address, uint64_t bytes, bool stores)
{
    const uint64_t offset = address - (uintptr_t)self->library->base;
    const tonn_emu_variable *variable = self->last_variable;
    if (!variable || offset - variable->offset >= variable->padded_bytes)
        variable = self->last_variable = tonn_emu_variable_at(self->layout, offset);
    if (!variable)
        return !stores &&
               lies_in(offset, bytes, self->layout->constants, self->layout->constant_bytes);
    return lies_in(offset, bytes, variable->offset, variable->bytes) &&
           (!stores || variable->kernel.length);
}

static TONN_NOINLINE void *check_elsewhere(tonn_emu_checker *self, void *address, uint64_t bytes,
                                           unsigned access)
{
    if (is_private(self, (uintptr_t)address, bytes) ||
        is_in_program(self, (uintptr_t)address, bytes, access & TONN_EMU_STORES))
        return address;
    self->refused = (tonn_emu_access){(uintptr_t)address, bytes, access};
    return NULL;
}

/* It runs on the work-item's stack. */
static void *check(void *checker, void *address, unsigned long bytes, unsigned access)
{
    tonn_emu_checker *self = checker;
    flush(self);
    for (const tonn_emu_range *range = self->ranges; range < self->ranges + self->range_count;
         range++) {
        if (!lies_in((uintptr_t)address, bytes, range->mirror, range->bytes) ||
            (access & TONN_EMU_STORES && !range->is_writable))
            continue;
        char *real = range->real + ((uintptr_t)address - range->mirror);
        if (!access) {
            copy(address, real, bytes);
        } else if (access == TONN_EMU_STORES) {
            self->pending.real = real;
            self->pending.mirror = address;
            self->pending.bytes = bytes;
        }
        return real;
    }
    return check_elsewhere(self, address, bytes, access);
}

static int compare_starts(const void *first, const void *second)
{
    const tonn_emu_range *a = first, *b = second;
    if (a->real != b->real)
        return (uintptr_t)a->real < (uintptr_t)b->real ? -1 : 1;
    return a->argument < b->argument ? -1 : 1;
}

/* Ranges that overlap share a mirror, so that their pointers compare as on a GPU. */
static bool place_ranges(tonn_emu_checker *self)
{
    qsort(self->ranges, self->range_count, sizeof *self->ranges, compare_starts);
    tonn_emu_mirror *mirror = self->workspace->mirrors;
    const tonn_emu_range *last = self->ranges + self->range_count;
    for (tonn_emu_range *first = self->ranges, *next; first < last; first = next) {
        const uint64_t start = tonn_round_down((uintptr_t)first->real, KEPT_ALIGNMENT_BYTES);
        uint64_t end = (uintptr_t)first->real + first->bytes;
        for (next = first + 1; next < last && (uintptr_t)next->real < end; next++)
            end = tonn_max(end, (uintptr_t)next->real + next->bytes);
        if (!first->real)
            continue;
        if (!tonn_emu_mirror_reserve(mirror, end - start + 1))
            return false;
        for (tonn_emu_range *each = first; each < next; each++) {
            each->mirror = (uintptr_t)mirror->start + ((uintptr_t)each->real - start);
            each->reach = mirror->reach;
        }
        mirror++;
    }
    return true;
}

bool tonn_emu_checker_bind(tonn_emu_checker *checker, const tonn_driver_run *run)
{
    const tonn_driver_kernel *kernel = &checker->layout->signatures[run->kernel].kernel;
    tonn_emu_runtime *runtime = checker->library->runtime;
    const void *const *value = run->values;
    char *room = runtime->values;
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const tonn_driver_parameter parameter = kernel->parameters[i];
        runtime->arguments[i] = room;
        if (!parameter.access) {
            room = mempcpy(room, *value++, parameter.bytes);
            continue;
        }
        const tonn_view *view = &run->views[checker->range_count];
        checker->ranges[checker->range_count++] = (tonn_emu_range){
            0, view->bytes, view->pointer, i, NULL_REACH_BYTES, parameter.access & TONN_WRITES};
        room += sizeof(uintptr_t);
    }
    if (!place_ranges(checker))
        return false;
    for (size_t i = 0; i < checker->range_count; i++) {
        const tonn_emu_range *range = &checker->ranges[i];
        memcpy((void *)runtime->arguments[range->argument], &range->mirror, sizeof range->mirror);
    }
    runtime->checker = checker;
    runtime->check = check;
    return true;
}
