/* How long a model in an arena takes to sleep and to wake. */
#include "card.h"
#include "cells.h"
#include "measurements.h"
#include "sleep.h"
#include "support.h"

enum {
    TENSOR_COUNT = 310, /* as in a transformer of 28 layers */
    REPEATS = 2
};

void measure_model_sleep(const char *options, uint64_t bytes, bool keeps)
{
    card_need_room(bytes * 5 / (keeps ? 2 : 4));
    tonn_context *context;
    must(tonn_open(options, &context));
    const sleep_plan plan = {bytes, TENSOR_COUNT,
                             .mode = keeps ? TONN_PAUSE_KEEP : TONN_PAUSE_DISCARD,
                             .clock_ns = now_ns};
    const sleep_times times = time_sleep(tonn_device_at(context, 0), &plan, REPEATS);
    print_ms("sleep", times.pause_ns);
    print_ms("wake", times.resume_ns);
    if (keeps) {
        print_ms("plain read", times.read_ns);
        print_ms("plain write", times.write_ns);
        print_cell("sleep / read", "%.2f", times.pause_ns / times.read_ns);
        print_cell("wake / write", "%.2f", times.resume_ns / times.write_ns);
    }
    must(tonn_close(context));
}
