/* Goes through the pairs of a target. */
#include "support/pairs.h"

#include <string.h>

#include "support/target.h"

void for_each_pair(const char *options, uint32_t from_needs, void (*run)(pair))
{
    fixture f = open_target(options);
    second_device(&f);
    size_t count = tonn_device_count(f.context), runs = 0;
    for (size_t from = 0; from < (target_is_one_pair() ? 1 : count); from++) {
        for (size_t to = 0; to < count; to++) {
            tonn_device *a = tonn_device_at(f.context, from), *b = tonn_device_at(f.context, to);
            if (a == b || (device_info(a).capabilities & from_needs) != from_needs)
                continue;
            if (!target_is_one_pair())
                case_note("from %zu, %s, to %zu, %s", from, device_info(a).name, to,
                          device_info(b).name);
            run((pair){new_stream(a), new_stream(b)});
            runs++;
        }
    }
    if (runs == 0)
        case_skip("%s does not run work asynchronously", f.info.name);
}

bool is_one_backend(pair p)
{
    return strcmp(device_info(tonn_stream_device(p.from)).backend,
                  device_info(tonn_stream_device(p.to)).backend) == 0;
}
