#include "order/spans.h"

#include <string.h>

#include "util/numbers.h"

enum {
    MAX_LABEL_BYTES = 64 /* a report shows no more than this */
};

typedef tonn_span_node node;

tonn_access_record *tonn_access_record_create(uint64_t tick, const char *call, tonn_site site,
                                              const char *label)
{
    size_t length = label ? strnlen(label, MAX_LABEL_BYTES) : 0;
    tonn_access_record *record = malloc(sizeof *record + length + 1);
    if (!record)
        return NULL;
    *record = (tonn_access_record){.holds = 1, .tick = tick, .call = call, .site = site};
    memcpy(record->label, label ? label : "", length);
    record->label[length] = '\0';
    return record;
}

void tonn_access_record_release(tonn_access_record *record)
{
    if (record && --record->holds == 0)
        free(record);
}

static uint64_t hash(uint64_t value)
{
    value *= 0x9E3779B97F4A7C15U;
    return (value ^ value >> 32) * 0xD6E8FEB86659FD93U;
}

static node *create_node(tonn_span_counts *counts, uint64_t start, uint64_t end,
                         tonn_access_record *record)
{
    node *made = malloc(sizeof *made);
    if (!made) {
        counts->has_lost = true;
        return NULL;
    }
    *made = (node){.start = start,
                   .end = end,
                   .tick = record->tick,
                   .latest_tick = record->tick,
                   .priority = hash(++counts->created_count),
                   .record = record};
    record->holds++;
    counts->count++;
    return made;
}

static node *update_latest_tick(node *tree)
{
    tree->latest_tick = tonn_max(tree->tick, tonn_max(tree->left ? tree->left->latest_tick : 0,
                                                      tree->right ? tree->right->latest_tick : 0));
    return tree;
}

/* Returns the spans that start below `at`, and leaves the others in `rest`. */
static node *split(node *tree, uint64_t at, node **rest)
{
    if (!tree) {
        *rest = NULL;
        return NULL;
    }
    if (tree->start < at) {
        tree->right = split(tree->right, at, rest);
        return update_latest_tick(tree);
    }
    node *below = split(tree->left, at, &tree->left);
    *rest = update_latest_tick(tree);
    return below;
}

static node *join(node *low, node *high)
{
    if (!low || !high)
        return low ? low : high;
    if (low->priority > high->priority) {
        low->right = join(low->right, high);
        return update_latest_tick(low);
    }
    high->left = join(low, high->left);
    return update_latest_tick(high);
}

static node *last_of(node *tree)
{
    while (tree && tree->right)
        tree = tree->right;
    return tree;
}

/* Inserts a span that overlaps no other. Its tick is the latest, so it becomes the latest_tick of
 * every node above it. */
static void insert(node **link, node *made)
{
    for (; made && *link && (*link)->priority > made->priority;
         link = made->start < (*link)->start ? &(*link)->left : &(*link)->right)
        (*link)->latest_tick = made->tick;
    if (made) {
        made->left = split(*link, made->start, &made->right);
        *link = made;
    }
}

void tonn_spans_put(node **root, tonn_span_counts *counts, uint64_t start, uint64_t end,
                    tonn_access_record *record)
{
    if (record && !tonn_spans_find(*root, start, end, 0)) {
        insert(root, create_node(counts, start, end, record));
        return;
    }
    node *above;
    node *below = split(*root, start, &above);
    node *inside = split(above, end, &above);
    node *before = last_of(below), *last = inside ? last_of(inside) : before;
    if (last && last->end > end)
        above = join(create_node(counts, end, last->end, last->record), above);
    if (before)
        before->end = tonn_min(before->end, start);
    tonn_spans_drop(&inside, counts, UINT64_MAX);
    *root = join(join(below, record ? create_node(counts, start, end, record) : NULL), above);
}

const node *tonn_spans_find(const node *root, uint64_t start, uint64_t end, uint64_t tick)
{
    for (; root && root->latest_tick > tick; root = root->end < end ? root->right : NULL) {
        const node *found =
            start < root->start ? tonn_spans_find(root->left, start, end, tick) : NULL;
        if (found)
            return found;
        if (root->start < end && start < root->end && root->tick > tick)
            return root;
    }
    return NULL;
}

uint64_t *tonn_spans_list_ticks(const node *root, uint64_t *out)
{
    for (; root; root = root->right) {
        out = tonn_spans_list_ticks(root->left, out);
        *out++ = root->tick;
    }
    return out;
}

void tonn_spans_drop(node **root, tonn_span_counts *counts, uint64_t tick)
{
    node *tree = *root;
    if (!tree)
        return;
    tonn_spans_drop(&tree->left, counts, tick);
    tonn_spans_drop(&tree->right, counts, tick);
    if (tree->tick > tick) {
        update_latest_tick(tree);
        return;
    }
    *root = join(tree->left, tree->right);
    tonn_access_record_release(tree->record);
    counts->count--;
    free(tree);
}
