/* Reads a model's shape from the keys of a GGUF header, as llama.cpp does. */
#include "keys.h"
#include "shape_parts.h"

#define HEADS "attention.head_count"
#define WINDOW "attention.sliding_window"
#define PATTERN "attention.sliding_window_pattern"

/* Of every so many blocks, the last, or for a few architectures the first, sees all tokens. */
static bool has_window(const key_view *keys, size_t block)
{
    if (key_number(keys, "block_count", 0) != key_number(keys, "_window_needs_blocks", 0) &&
        key_number(keys, "_window_needs_blocks", 0) > 0)
        return false;
    if (key_number(keys, "_lists_windows", 0) > 0 ||
        (keys->family->kind == FAMILY_UNKNOWN && json_is_array(key_value(keys, PATTERN))))
        return key_number_at(keys, PATTERN, block, 0) > 0;
    if (key_number(keys, "_all_have_windows", 0) > 0)
        return true;
    /* llama.cpp ignores the keys of an architecture that it gives no windows. */
    size_t period = (size_t)key_number(keys, "_period", 0);
    if (!period)
        return false;
    if (json_is_number(key_value(keys, PATTERN)))
        period = (size_t)key_number(keys, PATTERN, 0);
    return !period ||
           block % period != (key_number(keys, "_full_comes_first", 0) > 0 ? 0 : period - 1);
}

static double key_value_heads(const key_view *keys, size_t block)
{
    return key_number_at(keys, HEADS "_kv", block, key_number_at(keys, HEADS, block, 0));
}

static void add_attention(const key_view *keys, size_t block, model_shape *shape, block_shape *out)
{
    double first_heads = key_number_at(keys, HEADS, 0, 0);
    double heads = first_heads > 0 ? first_heads : key_number(keys, HEADS, 0);
    double usual = heads > 0 ? (double)(uint64_t)(shape->hidden / heads) : 0;
    double key = key_number(keys, "attention.key_length", usual);
    double value = key_number(keys, "attention.value_length", usual);
    if (has_window(keys, block) && key_number(keys, WINDOW, 0) > 0) {
        out->window = key_number(keys, "_fixed_window", key_number(keys, WINDOW, 0));
        key = key_number(keys, "attention.key_length_swa", key);
        value = key_number(keys, "attention.value_length_swa", value);
    }
    /* Latent attention stores one vector, which serves as both key and value. */
    bool is_latent = key_number(keys, "attention.key_length_mla", 0) > 0;
    out->token_values = key_value_heads(keys, block) * (key + (is_latent ? 0 : value));
    if (key_number(keys, "_caches_index", 0) > 0)
        out->token_values += key_number(keys, "attention.indexer.key_length", 0);
    shape->head_size = key;
    widen(shape, 2 * key_number_at(keys, HEADS, block, 0) * (key + value));
}

static void add_state(const key_view *keys, model_shape *shape, block_shape *out)
{
    double rwkv_head = key_number(keys, "wkv.head_size", 0);
    double short_kernel = key_number(keys, "shortconv.l_cache", 0);
    double delta_head = key_number(keys, "kda.head_dim", 0);
    double inner = key_number(keys, "ssm.inner_size", 0);
    double state = key_number(keys, "ssm.state_size", 0);
    out->conv_channels = shape->hidden;
    out->conv_kernel = key_number(keys, "ssm.conv_kernel", 0);
    if (rwkv_head > 0) {
        out->conv_kernel = key_number(keys, "token_shift_count", 2) + 1;
        out->state_values = shape->hidden * rwkv_head;
    } else if (short_kernel > 0) {
        out->conv_kernel = short_kernel;
    } else if (delta_head > 0) {
        inner = key_number(keys, HEADS, 0) * delta_head;
        out->conv_channels = 3 * inner;
        out->state_values = inner * delta_head;
    } else {
        out->conv_channels = inner + 2 * key_number(keys, "ssm.group_count", 0) * state;
        out->state_values = inner * state;
    }
    widen(shape, (rwkv_head > 0 ? 24 : 5) * out->conv_channels);
}

static bool is_recurrent(const key_view *keys, size_t block)
{
    if (!key_value(keys, "ssm.state_size wkv.head_size shortconv.l_cache kda.head_dim"))
        return false;
    size_t interval = (size_t)key_number(keys, "full_attention_interval", 0);
    if (interval)
        return (block + 1) % interval != 0;
    if (key_number(keys, "_one_part_each", 0) > 0 &&
        key_number_at(keys, "feed_forward_length", block, 0) > 0)
        return false;
    return key_number(keys, "_only_state", 0) > 0 || key_value_heads(keys, block) == 0;
}

/* The last blocks may use the cache of earlier ones, or only draft further tokens. */
static double count_caching_blocks(const key_view *keys)
{
    double drafts = key_number(keys, "nextn_predict_layers", 0);
    return key_number(keys, "_caching_blocks",
                      key_number(keys, "block_count", 0) -
                          key_number(keys, "attention.shared_kv_layers", 0) -
                          (key_number(keys, "_drafts_cache", 0) > 0 ? 0 : drafts));
}

static bool is_short_list(const json_t *value, double count)
{
    return json_is_array(value) && (double)json_array_size(value) < count;
}

const char *shape_from_gguf(const model *read, model_shape *out)
{
    const key_view view = gguf_keys(read->keys), *keys = &view;
    double count = key_number(keys, "block_count", 0);
    out->hidden = key_number(keys, "embedding_length", 0);
    if (count == 0 || out->hidden == 0)
        return "its header lacks block_count or embedding_length";
    if (count > MAX_SIZED_BLOCKS)
        return TOO_MANY_BLOCKS;
    if (!has_blocks(read, count))
        return "its block_count is more than the blocks in its files";
    if (is_short_list(key_value(keys, HEADS), count) ||
        is_short_list(key_value(keys, HEADS "_kv"), count))
        return "its header lists the heads of only some of its blocks";
    out->is_encoder = keys->family->kind == FAMILY_ENCODER;
    out->trained_context = key_number(keys, "context_length", 0);
    bool has_logits = !out->is_encoder || key_number(keys, "_gives_tokens", 0) > 0;
    out->vocabulary = has_logits ? rows_of(read, 0, "token_embd.weight") : 0;
    double expert = key_number(keys, "expert_feed_forward_length", 0);
    bool has_shared =
        key_number(keys, "expert_shared_count expert_shared_feed_forward_length", 0) > 0;
    widen_for_feed_forward(out, key_number(keys, "feed_forward_length", 0),
                           key_number(keys, "expert_used_count", 0) + has_shared, expert);
    bool keeps_any = false;
    double caching = count_caching_blocks(keys);
    for (size_t i = 0; i < read->layer_count; i++) {
        size_t number = read->layers[i].number;
        if (!read->layers[i].is_main || (double)number >= caching)
            continue;
        block_shape block = {0};
        bool recurs = is_recurrent(keys, number);
        if (recurs || key_number(keys, "_both_in_each", 0) > 0)
            add_state(keys, out, &block);
        if (!recurs)
            add_attention(keys, number, out, &block);
        keeps_any |= block.token_values > 0 || block.conv_kernel > 0;
        if (!out->is_encoder)
            out->blocks[i] = block;
    }
    return keeps_any ? NULL : "its header describes neither attention nor a recurrent state";
}
