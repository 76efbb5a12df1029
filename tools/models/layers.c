/* Groups tensors into layers by their names, which follow conventions and no specification. */
#include <stdlib.h>
#include <string.h>

#include "parts.h"

/* Each word is matched against the parts of a tensor's name, between dots. */
static const char *const output_words[] = {
    "lm_head",  "output", "output_layer", "output_projection", "embed_out",
    "proj_out", "ff_out", "unembed",      "predictions",       NULL};
/* The small parts of an output, which a tied one stores too. */
static const char *const output_extra_words[] = {"bias", "dense", "layer_norm", "transform", NULL};
/* These name a head that gives scores or classes instead of tokens. */
static const char *const task_words[] = {"score",       "classifier", "classification_head",
                                         "cls",         "pooler",     "qa_outputs",
                                         "reward_head", "value_head", NULL};
static const char *const head_words[] = {
    "norm",       "ln_f", "ln_out", "norm_f", "output_norm", "final_layernorm", "final_layer_norm",
    "final_norm", "head", "v_head", NULL};
static const char *const token_words[] = {"embed_tokens",   "wte",
                                          "token_embd",     "tok_embeddings",
                                          "tok_emb",        "word_embeddings",
                                          "word_embedding", "embed_in",
                                          "shared",         NULL};
/* These also name modules that hold others, so they count only right before ".weight". */
static const char *const plain_token_words[] = {"embeddings", "embedding", "embed", "emb", NULL};
static const char *const plain_output_words[] = {"head", NULL};

/* Any part of a name that contains one of these is beside the language model. */
static const char *const tower_pieces[] = {
    "vision", "visual", "audio_tower", "audio_model", "multi_modal_projector", NULL};
/* A block of these predicts further tokens, and does not run by default. */
static const char *const draft_words[] = {"mtp", NULL};
/* In diffusion models, these stacks run after the others. */
static const char *const middle_words[] = {"mid_block", "middle_block", NULL};
static const char *const late_words[] = {"single_transformer_blocks", "single_blocks", "up_blocks",
                                         "output_blocks", NULL};

typedef enum phase {
    PHASE_TOWER,
    PHASE_USUAL,
    PHASE_MIDDLE,
    PHASE_LATE
} phase;

/* A tensor, and the layer that its name points to. */
typedef struct entry {
    model_tensor tensor;
    layer_role role;
    size_t stack_length; /* of a block's name up to its number, "model.layers." */
    size_t name_length;  /* of the block's name, "model.layers.7" */
    phase phase;         /* of the block's stack */
    bool is_main;        /* of the stack that the head follows */
} entry;

/* The first of the words in the name, or NULL. */
static const char *find_word(const char *name, const char *const *words)
{
    for (const char *part = name; *part; part += *part == '.') {
        size_t length = strcspn(part, ".");
        for (const char *const *word = words; *word; word++)
            if (strlen(*word) == length && strncmp(part, *word, length) == 0)
                return part;
        part += length;
    }
    return NULL;
}

static bool is_weight_of(const char *name, const char *const *words)
{
    const char *word = find_word(name, words);
    return word && strcmp(word + strcspn(word, "."), ".weight") == 0;
}

bool is_tower_name(const char *name)
{
    for (const char *const *piece = tower_pieces; *piece; piece++)
        if (strstr(name, *piece))
            return true;
    return false;
}

static phase phase_of(const char *name, size_t stack_length)
{
    char stack[MODEL_MAX_NAME_BYTES + 1];
    snprintf(stack, sizeof stack, "%.*s", (int)stack_length, name);
    if (is_tower_name(stack) || find_word(stack, draft_words))
        return PHASE_TOWER;
    if (find_word(stack, late_words))
        return PHASE_LATE;
    return find_word(stack, middle_words) ? PHASE_MIDDLE : PHASE_USUAL;
}

/* Only the first number counts: a later one is an expert, or a step of a sequence, as is one in a
 * task's head. */
static entry classify(model_tensor tensor)
{
    const char *name = tensor.name;
    const char *task = find_word(name, task_words);
    for (const char *part = name; *part && part != task; part += *part == '.') {
        size_t length = strcspn(part, ".");
        size_t at = (size_t)(part - name);
        if (length > 0 && strspn(part, "0123456789") == length)
            return (entry){tensor, ROLE_BLOCK, at, at + length, phase_of(name, at), false};
        part += length;
    }
    if (is_tower_name(name))
        return (entry){.tensor = tensor, .role = ROLE_EMBEDDING};
    bool is_head =
        find_word(name, output_words) ||
        ((task || find_word(name, head_words)) && !strstr(name, "embed") && !strstr(name, "vis"));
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
    if (a->phase != b->phase)
        return a->phase < b->phase ? -1 : 1;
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

/* The stack that runs last is of the latest phase. Within that it is a decoder, or the largest. */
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
        uint64_t rank = bytes + (2 * entries[i].phase + decodes) * MODEL_MAX_BYTES;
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
    if (!model_add_layer(out, path, first->tensor.name, first->name_length, ROLE_BLOCK))
        return false;
    model_layer *block = &out->layers[out->layer_count - 1];
    block->is_main = first->is_main;
    block->is_tower = first->phase == PHASE_TOWER && !first->is_main;
    block->number = strtoull(first->tensor.name + first->stack_length, NULL, 10);
    bool follows = out->layer_count > 1 && block[-1].is_main;
    out->is_one_stack &= block->is_tower ||
                         (block->is_main && block->number == (follows ? block[-1].number + 1 : 0));
    return true;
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
    }
    for (size_t i = 0, layer = 0; i < out->tensor_count; i++) {
        layer += i > 0 && compare_layers(&entries[i - 1], &entries[i]);
        out->tensors[i] = entries[i].tensor;
        out->tensors[i].layer = layer;
    }
    return true;
}

typedef struct head_parts {
    uint64_t matrix_bytes; /* of an output matrix of its own */
    bool gives_tokens;
    bool has_task;
} head_parts;

static head_parts inspect_head(const model *out)
{
    head_parts head = {0};
    for (const model_tensor *tensor = out->tensors; tensor < out->tensors + out->tensor_count;
         tensor++) {
        if (out->layers[tensor->layer].role != ROLE_HEAD)
            continue;
        bool is_output =
            find_word(tensor->name, output_words) || is_weight_of(tensor->name, plain_output_words);
        head.matrix_bytes +=
            is_output && !find_word(tensor->name, output_extra_words) ? tensor->bytes : 0;
        head.gives_tokens |= is_output;
        head.has_task |= find_word(tensor->name, task_words) != NULL;
    }
    return head;
}

uint64_t output_matrix_bytes(const model *read)
{
    return inspect_head(read).matrix_bytes;
}

/* Marks the token embedding as tied and returns its bytes. If the user says that there is one and
 * no name shows it, it is the largest tensor before the blocks. */
static uint64_t mark_tokens(model *out, model_tie tie)
{
    uint64_t bytes = 0;
    model_tensor *largest = NULL;
    for (size_t i = 0; i < out->tensor_count; i++) {
        model_tensor *tensor = &out->tensors[i];
        if (out->layers[tensor->layer].role != ROLE_EMBEDDING)
            break;
        tensor->is_tied =
            !is_tower_name(tensor->name) &&
            (find_word(tensor->name, token_words) || is_weight_of(tensor->name, plain_token_words));
        bytes += tensor->is_tied ? tensor->bytes : 0;
        largest = !largest || tensor->bytes > largest->bytes ? tensor : largest;
    }
    if (bytes || !largest || tie != TIE_YES)
        return bytes;
    largest->is_tied = true;
    return largest->bytes;
}

/* A model that gives tokens and has no output matrix uses its token embedding as one. */
static bool tie_head(model *out, const char *path, model_tie tie)
{
    head_parts head = inspect_head(out);
    bool seems_tied = !head.matrix_bytes && (head.gives_tokens || !head.has_task);
    model_tie stated = tie == TIE_BY_NAMES ? keys_tie(out) : tie;
    out->may_tie_output = stated == TIE_YES && head.matrix_bytes;
    if (stated == TIE_NO || (tie == TIE_BY_NAMES && !seems_tied))
        return true;
    uint64_t bytes = mark_tokens(out, tie);
    if (!bytes && tie == TIE_YES)
        return MODEL_FAIL(out, path, "the head cannot be tied: the model has no embedding");
    /* Some checkpoints store the head's copy, which must not count again. */
    if (head.matrix_bytes >= bytes) {
        for (size_t i = 0; i < out->tensor_count; i++)
            out->tensors[i].is_tied = false;
        return true;
    }
    out->is_tie_assumed = stated == TIE_BY_NAMES;
    return out->layers[out->layer_count - 1].role == ROLE_HEAD ||
           model_add_layer(out, path, "head", strlen("head"), ROLE_HEAD);
}

bool layers_form(model *out, const char *path, model_tie tie)
{
    size_t count = out->tensor_count;
    if (count == 0)
        return MODEL_FAIL(out, path, "the model has no tensors");
    if (!model_measure(out, path))
        return false;
    entry *entries = calloc(count, sizeof *entries);
    if (!entries)
        return MODEL_FAIL_MEMORY(out, path);
    for (size_t i = 0; i < count; i++)
        entries[i] = classify(out->tensors[i]);
    qsort(entries, count, sizeof *entries, in_running_order);
    mark_main_stack(entries, count);
    qsort(entries, count, sizeof *entries, in_running_order);
    bool ok = gather(out, path, entries) && tie_head(out, path, tie);
    free(entries);
    return ok && layers_measure(out, path);
}
