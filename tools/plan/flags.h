/* What the flags of tonnage plan ask for. */
#ifndef TONNAGE_PLAN_FLAGS_H
#define TONNAGE_PLAN_FLAGS_H

#include <tonnage/tonnage.h>

#include "../command.h"
#include "../models/model.h"

typedef struct plan_flags {
    tonn_plan_options options;
    const char *strategy;
    model_tie tie;
    uint64_t cache_bytes; /* of each block */
    tonn_stage *stages;   /* one for each device; from malloc */
    size_t stage_count;
} plan_flags;

/* Each says what is wrong. The first needs no device, so it comes before anything slow. */
exit_code plan_flags_read(const request *asked, plan_flags *out);
exit_code plan_flags_read_stages(const request *asked, tonn_context *context, plan_flags *out);

#endif
