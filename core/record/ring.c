#include "record/ring.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "record/recorder.h"
#include "util/numbers.h"

enum {
    FRAMES_PER_WAKE = TONN_TRACE_RING_FRAMES / 8,
    LONGEST_EVENT_FRAMES = 2 + TONN_FRAME_TEXT_BYTES / sizeof(tonn_frame)
};

/* If the recorder's thread has fallen behind, the caller writes the events itself. */
static void make_room(tonn_trace_ring *ring)
{
    ring->pause_at = atomic_load(&ring->put) + FRAMES_PER_WAKE;
    if (ring->pause_at + LONGEST_EVENT_FRAMES > atomic_load(&ring->taken) + TONN_TRACE_RING_FRAMES)
        tonn_recorder_flush(ring->recorder);
    else
        tonn_recorder_wake(ring->recorder);
}

void tonn_trace_ring_put(tonn_trace_ring *ring, tonn_frame frame, const tonn_trace_line *line)
{
    uint64_t put = atomic_load_explicit(&ring->put, memory_order_relaxed);
    if (put >= ring->pause_at)
        make_room(ring);
    size_t text_bytes = line && line->length ? line->length + 1 : 0;
    frame.head |= text_bytes ? TONN_FRAME_HAS_TEXT : 0;
    frame.head |= line && line->is_version_2 ? TONN_FRAME_IS_VERSION_2 : 0;
    ring->frames[put++ % TONN_TRACE_RING_FRAMES] = frame;
    for (size_t done = 0; done < text_bytes; done += sizeof frame)
        memcpy(&ring->frames[put++ % TONN_TRACE_RING_FRAMES], line->text + done,
               tonn_min(sizeof frame, text_bytes - done));
    atomic_store_explicit(&ring->put, put, memory_order_release);
}

void tonn_trace_line_add(tonn_trace_line *line, const char *format, ...)
{
    size_t room = sizeof line->text - line->length;
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it was just started */
    int length = vsnprintf(line->text + line->length, room, format, arguments);
    va_end(arguments);
    line->length += length > 0 && (size_t)length < room ? (size_t)length : 0;
    line->text[line->length] = '\0';
}

void tonn_trace_line_add_field(tonn_trace_line *line, const char *key, const char *value)
{
    if (value && *value)
        tonn_trace_line_add(line, " %s=", key);
    for (; value && *value && line->length + sizeof "%00" < sizeof line->text; value++) {
        unsigned char byte = (unsigned char)*value;
        /* 0xA0 is the last byte of a no-break space, which readers treat as a separator. */
        if (byte <= ' ' || byte == 0x7F || byte == 0xA0 || strchr("%#,;\"", byte))
            tonn_trace_line_add(line, "%%%02X", byte);
        else
            line->text[line->length++] = *value;
    }
    line->text[line->length] = '\0';
}
