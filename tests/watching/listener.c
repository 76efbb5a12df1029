#include "watching/listener.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/target.h"

static const char *keep(char copy[1024], const char *text)
{
    snprintf(copy, 1024, "%s", text ? text : "");
    return text ? copy : NULL;
}

static void hear(const tonn_log_entry *entry, void *user_data)
{
    listener *self = user_data;
    size_t index = self->count++;
    if (index >= KEPT_ENTRIES)
        return;
    self->entries[index] = *entry;
    self->entries[index].text = keep(self->texts[index][0], entry->text);
    self->entries[index].label = keep(self->texts[index][1], entry->label);
    self->entries[index].site = keep(self->texts[index][2], entry->site);
}

listener *listen_to(tonn_context *context)
{
    listener *self = case_memory(sizeof *self);
    CHECK_OK(tonn_context_set_log(context, hear, self));
    return self;
}

fixture open_to_close(const char *options)
{
    fixture f = {0};
    CHECK_OK(
        tonn_open(case_format("environment=off;%s;%s", target_options(), options), &f.context));
    f.device = tonn_device_at(f.context, 0);
    f.stream = default_stream(f.device);
    f.info = device_info(f.device);
    return f;
}

static void remove_file(void *path)
{
    unlink(path);
}

const char *scratch_path(const char *name)
{
    const char *path = case_format("watching-%d-%s", (int)getpid(), name);
    case_defer(remove_file, (void *)path);
    return path;
}

const char *text_of(const char *path)
{
    FILE *file = fopen(path, "rb");
    CHECK(file && fseek(file, 0, SEEK_END) == 0);
    size_t bytes = (size_t)ftell(file);
    char *text = case_memory(bytes + 1);
    bool is_read = fseek(file, 0, SEEK_SET) == 0 && fread(text, 1, bytes, file) == bytes;
    fclose(file);
    CHECK(is_read);
    return text;
}

const char *site_text(const char *file, int line)
{
    return case_format("(%s:%d)", strrchr(file, '/') + 1, line);
}

tonn_buffer new_labelled_buffer(tonn_stream *stream, size_t bytes, const char *label)
{
    tonn_buffer buffer;
    tonn_alloc_options options = {.struct_size = sizeof options, .label = label};
    CHECK_OK(tonn_alloc_with(stream, bytes, &options, &buffer));
    return buffer;
}
