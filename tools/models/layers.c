/* Groups tensors into layers by their names, which follow conventions and no specification. */
#include <stdlib.h>
#include <string.h>

#include "parts.h"

/* Each is a part of a name, between dots. */
static const char *const output_words[] = {"lm_head", "output", "embed_out", "proj_out", NULL};
static const char *const head_words[] = {
    "norm",   "ln_f",       "norm_f", "output_norm", "final_layernorm", "final_layer_norm", "head",
    "pooler", "classifier", "score",  "cls",         "final_norm",      "qa_outputs",       NULL};
static const char *const token_words[] = {"embed_tokens",   "wte",    "token_embd",
                                          "tok_embeddings", "shared", NULL};

/* A tensor, and the layer that its name points to. */
typedef struct entry {
    model_tensor tensor;
    layer_role role;
    size_t stack_length; /* of a block's name up to its number, "model.layers." */
    size_t name_length;  /* of the block's name, "model.layers.7" */
    bool is_main;        /* of the stack that the head follows */
} entry;

static bool has_word(const char *name, const char *const *words)
{
    for (const char *part = name; *part; part += *part == '.') {
        size_t length = strcspn(part, ".");
        for (const char *const *word = words; *word; word++)
            if (strlen(*word) == length && strncmp(part, *word, length) == 0)
                return true;
        part += length;
    }
    return false;
}

/* Only the first number counts: a later one is an expert, or a step of a sequence. */
static entry classify(model_tensor tensor)
{
    const char *name = tensor.name;
    for (const char *part = name; *part; part += *part == '.') {
        size_t length = strcspn(part, ".");
        size_t at = (size_t)(part - name);
        if (length > 0 && strspn(part, "0123456789") == length)
            return (entry){tensor, ROLE_BLOCK, at, at + length, false};
        part += length;
    }
    bool is_head = has_word(name, output_words) ||
                   (has_word(name, head_words) && !strstr(name, "embed") && !strstr(name, "vis"));
    return (entry){.tensor = tensor, .role = is_head ? ROLE_HEAD : ROLE_EMBEDDING};
}

static int compare_starts(const char *a, size_t a_length, const char *b, size_t b_length)
{
    int order = strncmp(a, b, a_length < b_length ? a_length : b_length);
    return order ? order : (a_length > b_length) - (a_length < b_length);
}

static int compare_stacks(const entry *a, const entry *b)
{
    return compare_starts(a->tensor.name, a->stack_length, b->tensor.name, b->stack_length);
}

static int compare_layers(const entry *a, const entry *b)
{
    if (a->role != b->role)
        return a->role < b->role ? -1 : 1;
    if (a->is_main != b->is_main)
        return a->is_main ? 1 : -1;
    int order = compare_stacks(a, b);
    if (!order && a->name_length != b->name_length) /* the number with fewer digits is less */
        order = a->name_length < b->name_length ? -1 : 1;
    return order ? order : strncmp(a->tensor.name, b->tensor.name, a->name_length);
}

static int in_running_order(const void *left, const void *right)
{
    const entry *a = left;
    const entry *b = right;
    int order = compare_layers(a, b);
    return order ? order : strcmp(a->tensor.name, b->tensor.name);
}

/* A decoder runs after its encoder, and a language model after its smaller vision tower. */
static void mark_main_stack(entry *entries, size_t count)
{
    entry best = {.role = ROLE_HEAD};
    uint64_t best_rank = 0;
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        if (entries[i].role != ROLE_BLOCK)
            continue;
        bool goes_on = i > 0 && compare_stacks(&entries[i - 1], &entries[i]) == 0;
        bytes = (goes_on ? bytes : 0) + entries[i].tensor.bytes;
        bool decodes = memmem(entries[i].tensor.name, entries[i].stack_length, "decoder", 7);
        uint64_t rank = bytes + (decodes ? MODEL_MOST_BYTES : 0);
        if (rank >= best_rank) {
            best = entries[i];
            best_rank = rank;
        }
    }
    for (size_t i = 0; best.role == ROLE_BLOCK && i < count; i++)
        entries[i].is_main = entries[i].role == ROLE_BLOCK && !compare_stacks(&entries[i], &best);
}

static bool add_layer_of(model *out, const char *path, const entry *first)
{
    if (first->role != ROLE_BLOCK) {
        const char *name = first->role == ROLE_HEAD ? "head" : "embed";
        return model_add_layer(out, path, name, strlen(name), first->role);
    }
    size_t block_count = out->layer_count - (out->layer_count && out->layers[0].role != ROLE_BLOCK);
    out->is_one_stack &= first->is_main && strtoull(first->tensor.name + first->stack_length, NULL,
                                                    10) == block_count;
    return model_add_layer(out, path, first->tensor.name, first->name_length, ROLE_BLOCK);
}

static bool gather(model *out, const char *path, const entry *entries)
{
    out->is_one_stack = true;
    for (size_t i = 0; i < out->tensor_count; i++) {
        const model_tensor *tensor = &entries[i].tensor;
        if (i > 0 && strcmp(tensor->name, entries[i - 1].tensor.name) == 0)
            return MODEL_FAIL(out, path,
                              "tensor \"%.200s\" comes twice, in %.500s and in %.500s; is there "
                              "more than one model?",
                              tensor->name, out->files[entries[i - 1].tensor.file],
                              out->files[tensor->file]);
        if ((i == 0 || compare_layers(&entries[i - 1], &entries[i])) &&
            !add_layer_of(out, path, &entries[i]))
            return false;
        out->layers[out->layer_count - 1].bytes += tensor->bytes;
    }
    for (size_t i = 0, layer = 0; i < out->tensor_count; i++) {
        layer += i > 0 && compare_layers(&entries[i - 1], &entries[i]);
        out->tensors[i] = entries[i].tensor;
        out->tensors[i].layer = layer;
    }
    return true;
}

/* A model with a token embedding and no output matrix uses the one for the other. */
static bool tie_head(model *out, const char *path)
{
    for (size_t i = 0; i < out->tensor_count; i++)
        if (out->layers[out->tensors[i].layer].role == ROLE_HEAD &&
            has_word(out->tensors[i].name, output_words))
            return true;
    for (size_t i = 0; i < out->tensor_count; i++) {
        model_tensor *tensor = &out->tensors[i];
        tensor->is_tied = out->layers[tensor->layer].role == ROLE_EMBEDDING &&
                          has_word(tensor->name, token_words);
        out->tied_bytes += tensor->is_tied ? tensor->bytes : 0;
    }
    return !out->tied_bytes || out->layers[out->layer_count - 1].role == ROLE_HEAD ||
           model_add_layer(out, path, "head", strlen("head"), ROLE_HEAD);
}

/* Generating a token is bound by the bytes read, and of the embedding that is one row. */
static void estimate_costs(model *out)
{
    for (model_layer *layer = out->layers; layer < out->layers + out->layer_count; layer++)
        if (layer->role != ROLE_EMBEDDING)
            layer->cost = (double)(layer->bytes + (layer->role == ROLE_HEAD ? out->tied_bytes : 0));
}

bool layers_form(model *out, const char *path)
{
    size_t count = out->tensor_count;
    if (count == 0)
        return MODEL_FAIL(out, path, "the model has no tensors");
    for (size_t i = 0; i < count; i++)
        if (!model_add_bytes(out, path, out->tensors[i].bytes))
            return false;
    entry *entries = calloc(count, sizeof *entries);
    if (!entries)
        return MODEL_FAIL_MEMORY(out, path);
    for (size_t i = 0; i < count; i++)
        entries[i] = classify(out->tensors[i]);
    qsort(entries, count, sizeof *entries, in_running_order);
    mark_main_stack(entries, count);
    qsort(entries, count, sizeof *entries, in_running_order);
    bool ok = gather(out, path, entries) && tie_head(out, path);
    free(entries);
    estimate_costs(out);
    return ok;
}
