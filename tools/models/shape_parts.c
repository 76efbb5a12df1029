/* What the two readers of shapes share. */
#include "shape_parts.h"

#include "parts.h"

double rows_of(const model *read, size_t layer, const char *ending)
{
    size_t low = 0;
    for (size_t high = read->tensor_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (read->tensors[middle].layer < layer)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < read->tensor_count && read->tensors[low].layer == layer; low++)
        if (has_ending(read->tensors[low].name, ending))
            return (double)read->tensors[low].rows;
    return 0;
}

bool has_blocks(const model *read, double count)
{
    uint64_t found = 0;
    for (size_t i = 0; i < read->layer_count; i++)
        found += read->layers[i].is_main && read->layers[i].number == found;
    return (double)found >= count;
}

void widen(model_shape *shape, double values)
{
    shape->widest = values > shape->widest ? values : shape->widest;
}

/* A gated network holds its gate, its input and their product. Each expert also has a copy of the
 * token and a result. */
void widen_for_feed_forward(model_shape *shape, double dense, double experts_used, double expert)
{
    widen(shape, 3 * dense);
    widen(shape, experts_used * (3 * (expert > 0 ? expert : dense) + 2 * shape->hidden));
}
