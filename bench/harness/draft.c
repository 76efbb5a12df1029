#include "draft.h"

#include <stdlib.h>

#include "support.h"

void draft_add(draft *self, step next)
{
    script *made = &self->made;
    if (self->step_count == self->capacity) {
        self->capacity = 2 * self->capacity + 1024;
        step *steps = realloc(made->steps, self->capacity * sizeof *steps);
        if (!steps)
            die("the host has no memory left");
        made->steps = steps;
    }
    made->steps[self->step_count++] = next;
    if (next.slot >= made->slot_count)
        made->slot_count = next.slot + (size_t)1;
    made->lap_allocations += next.kind == STEP_ALLOCATE || next.kind >= STEP_ALLOCATE_GROWING;
}

void draft_add_on_stream(draft *self, step_kind kind, size_t stream)
{
    draft_add(self, (step){.stream = (uint16_t)stream, .kind = (uint16_t)kind});
}

void draft_end_setup(draft *self)
{
    self->made.setup_steps = self->step_count;
    self->made.lap_allocations = 0;
}

script draft_finish(draft *self, size_t warm_cycles)
{
    self->made.lap_steps = self->step_count - self->made.setup_steps;
    self->made.lap_count = 1;
    self->made.warm_cycles = warm_cycles;
    return self->made;
}
