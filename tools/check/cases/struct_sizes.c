/* Programs built against older or newer headers pass shorter or longer structs. */
#include <string.h>

#include "support/arenas.h"
#include "support/target.h"

enum {
    ROOM = 512,
    UNTOUCHED = 0xa5
};

/* The output structs, in the order of the calls in fill_output. */
static const struct {
    const char *name;
    size_t bytes;
    size_t older_bytes;
} outputs[] = {
    {"tonn_stats", sizeof(tonn_stats), offsetof(tonn_stats, remaining_bytes)},
    {"tonn_device_info", sizeof(tonn_device_info), offsetof(tonn_device_info, free_bytes)},
    {"tonn_buffer_info", sizeof(tonn_buffer_info), offsetof(tonn_buffer_info, kind)},
    {"tonn_backend_info", sizeof(tonn_backend_info), offsetof(tonn_backend_info, path)},
    {"tonn_arena_info", sizeof(tonn_arena_info), offsetof(tonn_arena_info, state)},
    {"tonn_option_info", sizeof(tonn_option_info), offsetof(tonn_option_info, syntax)},
};

static tonn_status fill_output(size_t i, const fixture *f, tonn_buffer buffer, void *out)
{
    switch (i) {
    case 0:
        return tonn_device_stats(f->device, out);
    case 1:
        return tonn_device_describe(f->device, out);
    case 2:
        return tonn_buffer_describe(f->context, buffer, out);
    case 3:
        return tonn_backend_describe(f->context, 0, out);
    case 4:
        return tonn_arena_describe(new_arena(f->device, NULL), out);
    default:
        return tonn_option_describe(f->context, 0, out);
    }
}

static unsigned char *new_struct(size_t struct_size)
{
    unsigned char *memory = memset(case_memory(ROOM), UNTOUCHED, ROOM);
    return memcpy(memory, &struct_size, sizeof struct_size);
}

/* Fills output `i` at `struct_size`, and compares its start with the output at its true size. */
static unsigned char *fill_at(size_t i, size_t struct_size)
{
    case_note("%s", outputs[i].name);
    fixture f = open_target("");
    tonn_buffer buffer = new_buffer(f.stream, 1001);
    unsigned char *exact = new_struct(outputs[i].bytes), *other = new_struct(struct_size);
    CHECK_OK(fill_output(i, &f, buffer, exact));
    CHECK_OK(fill_output(i, &f, buffer, other));
    CHECK(memcmp(other, &struct_size, sizeof struct_size) == 0);
    /* Compare only up to the older size, since a device's free memory comes next and may change. */
    CHECK(memcmp(other + sizeof(size_t), exact + sizeof(size_t),
                 outputs[i].older_bytes - sizeof(size_t)) == 0);
    CHECK(all_bytes_are(other + struct_size, ROOM - struct_size, UNTOUCHED));
    return other;
}

CASE(struct_sizes, shorter_output_is_filled_only_to_its_end)
{
    for (size_t i = 0; i < COUNT(outputs); i++)
        fill_at(i, outputs[i].older_bytes);
}

CASE(struct_sizes, longer_output_has_zeros_in_the_members_this_version_lacks)
{
    for (size_t i = 0; i < COUNT(outputs); i++)
        CHECK(all_bytes_are(fill_at(i, outputs[i].bytes + 24) + outputs[i].bytes, 24, 0));
}

FIXTURE_CASE(struct_sizes, output_with_its_size_unset_is_refused_and_not_written)
{
    tonn_buffer buffer = new_buffer(f.stream, 1);
    for (size_t i = 0; i < COUNT(outputs); i++) {
        case_note("%s", outputs[i].name);
        unsigned char *out = new_struct(0);
        CHECK_FAILS(fill_output(i, &f, buffer, out), TONN_INVALID_ARGUMENT);
        CHECK_SAYS("struct_size");
        CHECK(all_bytes_are(out + sizeof(size_t), ROOM - sizeof(size_t), UNTOUCHED));
    }
}

FIXTURE_CASE(struct_sizes, shorter_options_are_read_only_to_their_end)
{
    tonn_alloc_options *options = (void *)new_struct(offsetof(tonn_alloc_options, alignment));
    options->label = "old";
    tonn_buffer buffer;
    CHECK_OK(tonn_alloc_with(f.stream, KIB, options, &buffer));
    CHECK_TEXT(buffer_info(f.context, buffer).label, "old");
    CHECK(!buffer_info(f.context, buffer).dedicated);

    tonn_arena *arena;
    CHECK_OK(tonn_arena_create(f.device, (void *)new_struct(sizeof(size_t)), &arena));
    CHECK(arena_info(arena).label == NULL);

    tonn_open_options *opening = (void *)new_struct(offsetof(tonn_open_options, overrides));
    opening->options = isolated_options("budget=2MiB");
    tonn_context *context;
    CHECK_OK(tonn_open_with(opening, &context));
    CHECK_EQ(stats_of(tonn_device_at(context, 0)).budget_bytes, 2 * MIB);
    CHECK_OK(tonn_close(context));
}

FIXTURE_CASE(struct_sizes, longer_options_work_unless_they_ask_for_something_new)
{
    struct {
        tonn_alloc_options known;
        uint64_t newer;
    } options = {.known = {.struct_size = sizeof options, .dedicated = 1}};
    tonn_buffer buffer;
    CHECK_OK(tonn_alloc_with(f.stream, KIB, &options.known, &buffer));
    CHECK(buffer_info(f.context, buffer).dedicated);

    options.newer = 1;
    CHECK_FAILS(tonn_alloc_with(f.stream, KIB, &options.known, &buffer), TONN_UNSUPPORTED);
    CHECK_EQ(buffer.id, 0);

    struct {
        tonn_arena_options known;
        uint64_t newer;
    } for_arena = {.known = {.struct_size = sizeof for_arena}};
    tonn_arena *arena;
    CHECK_OK(tonn_arena_create(f.device, &for_arena.known, &arena));
    for_arena.newer = 1;
    CHECK_FAILS(tonn_arena_create(f.device, &for_arena.known, &arena), TONN_UNSUPPORTED);
    CHECK(arena == NULL);
}

FIXTURE_CASE(struct_sizes, options_with_their_size_unset_are_refused)
{
    tonn_buffer buffer = {1};
    CHECK_FAILS(tonn_alloc_with(f.stream, KIB, &(tonn_alloc_options){.dedicated = 1}, &buffer),
                TONN_INVALID_ARGUMENT);
    CHECK_SAYS("struct_size");
    tonn_arena *arena;
    CHECK_FAILS(tonn_arena_create(f.device, &(tonn_arena_options){0}, &arena),
                TONN_INVALID_ARGUMENT);
    CHECK_SAYS("struct_size");
    tonn_context *context = f.context;
    CHECK_FAILS(tonn_open_with(&(tonn_open_options){.options = target_options()}, &context),
                TONN_INVALID_ARGUMENT);
    CHECK_SAYS("struct_size");
    CHECK(buffer.id == 0 && context == NULL);
}
