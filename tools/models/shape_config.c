/* Reads a model's shape from config.json, as Transformers does. */
#include <stdio.h>
#include <string.h>

#include "keys.h"
#include "shape_parts.h"

#define BLOCKS "num_decoder_layers decoder_layers num_hidden_layers n_layer n_layers num_layers"
#define HEADS "decoder_attention_heads num_attention_heads n_head n_heads num_heads attention_heads"

/* The parts of a block that keep something. */
enum {
    PART_ATTENTION = 1,
    PART_WINDOW = 2,
    PART_STATE = 4,
    PART_UNKNOWN = 8
};

static unsigned parts_named(const char *type)
{
    static const struct {
        const char *names;
        unsigned parts;
    } types[] = {{"full_attention attention *", PART_ATTENTION},
                 {"sliding_attention chunked_attention", PART_ATTENTION | PART_WINDOW},
                 {"linear_attention mamba conv M", PART_STATE},
                 {"hybrid", PART_ATTENTION | PART_STATE},
                 {"mlp moe - E", 0}};
    for (size_t i = 0; type && i < sizeof types / sizeof *types; i++)
        if (is_listed(type, types[i].names))
            return types[i].parts;
    return PART_UNKNOWN;
}

static bool lists(const json_t *numbers, size_t block)
{
    for (size_t i = 0; i < json_array_size(numbers) && i < MAX_SIZED_BLOCKS; i++)
        if (json_number_value(json_array_get(numbers, i)) == (double)block)
            return true;
    return false;
}

static double window_of(const key_view *keys)
{
    return key_number(keys, "use_sliding_window", 1) *
           key_number(keys, "sliding_window attention_chunk_size", 0);
}

static bool has_window(const key_view *keys, size_t block)
{
    if (json_array_size(key_value(keys, "no_rope_layers")))
        return key_number(keys, "attention_chunk_size", 0) *
                   key_number_at(keys, "no_rope_layers", block, 0) >
               0;
    size_t period = (size_t)key_number(keys, "sliding_window_pattern _sliding_window_pattern", 0);
    if (period)
        return (block + 1) % period != 0;
    if (family_number(keys, "max_window_layers") > 0)
        return (double)block >= key_number(keys, "max_window_layers", 0);
    /* Where the blocks with a window are not known, none has one, which takes the most memory. */
    return key_number(keys, "_all_have_windows", 0) > 0;
}

/* Newer configs list each block's type. Older ones each have a rule of their own. */
static unsigned parts_of(const key_view *keys, size_t block)
{
    const json_t *types = key_value(keys, "layer_types layers_block_type");
    if (json_is_array(types))
        return parts_named(json_string_value(json_array_get(types, block)));
    const json_t *letters = key_value(keys, "hybrid_override_pattern");
    if (block < json_string_length(letters))
        return parts_named((char[]){json_string_value(letters)[block], '\0'});
    const json_t *attending = key_value(keys, "attn_layer_indices full_attn_idxs");
    if (json_is_array(attending))
        return lists(attending, block) ? PART_ATTENTION : PART_STATE;
    size_t period = (size_t)key_number(keys, "attn_layer_period full_attention_interval", 0);
    if (period)
        return (double)(block % period) == key_number(keys, "attn_layer_offset", (double)period - 1)
                   ? PART_ATTENTION
                   : PART_STATE;
    if (key_number(keys, "_only_state", 0) > 0)
        return PART_STATE;
    if (key_number(keys, "_both_in_each", 0) > 0)
        return PART_ATTENTION | PART_STATE;
    return PART_ATTENTION | (has_window(keys, block) ? PART_WINDOW : 0);
}

/* Many settings may be null, which means the usual value. */
static double number_or(const key_view *keys, const char *names, double usual)
{
    double number = key_number(keys, names, 0);
    return number > 0 ? number : usual;
}

static double values_of_token(const key_view *keys, bool is_windowed, model_shape *shape)
{
    double heads = key_number(keys, HEADS, 0);
    double rank = key_number(keys, "kv_lora_rank", 0);
    if (rank > 0) {
        shape->head_size = rank + key_number(keys, "qk_rope_head_dim", 64);
        widen(shape, 4 * heads * (key_number(keys, "qk_nope_head_dim", 128) + 64));
        return shape->head_size;
    }
    if (heads == 0)
        return 0;
    double key = number_or(keys, "head_dim d_kv kv_channels", shape->hidden / heads);
    bool shares_one = key_number(keys, "multi_query", 0) > 0 &&
                      key_number(keys, "new_decoder_architecture", 0) == 0;
    double groups = shares_one ? 1 : number_or(keys, "num_key_value_heads", heads);
    if (!is_windowed && !key_value(keys, "per_layer_config")) {
        key = number_or(keys, "global_head_dim", key);
        if (key_number(keys, "attention_k_eq_v", 0) > 0)
            groups = number_or(keys, "num_global_key_value_heads", groups);
    }
    shape->head_size = key = (double)(uint64_t)key;
    widen(shape, 4 * heads * key);
    return groups * (key + number_or(keys, "v_head_dim", key));
}

static bool add_state(const key_view *keys, model_shape *shape, block_shape *out)
{
    out->conv_kernel =
        key_number(keys, "linear_conv_kernel_dim conv_L_cache mamba_d_conv conv_kernel", 0);
    double delta_values = key_number(keys, "linear_num_value_heads", 0) *
                          key_number(keys, "linear_value_head_dim", 0);
    double state = key_number(keys, "mamba_d_state ssm_state_size state_size", 0);
    if (delta_values > 0) {
        double key = key_number(keys, "linear_key_head_dim", 0);
        out->conv_channels = 2 * key_number(keys, "linear_num_key_heads", 0) * key + delta_values;
        out->state_values = delta_values * key;
    } else if (state > 0) {
        double inner =
            key_number(keys, "mamba_num_heads", 0) * key_number(keys, "mamba_head_dim", 0);
        if (key_number(keys, "_inner_is_intermediate", 0) > 0)
            inner = key_number(keys, "intermediate_size", 0);
        if (inner == 0)
            inner = number_or(keys, "mamba_d_ssm",
                              key_number(keys, "mamba_expand expand", 2) * shape->hidden);
        out->conv_channels = inner + 2 * key_number(keys, "mamba_n_groups n_groups", 0) * state;
        out->state_values = inner * state;
    } else if (key_number(keys, "conv_L_cache", 0) > 0) {
        out->conv_channels = shape->hidden;
    }
    widen(shape, 8 * out->conv_channels);
    return out->conv_channels > 0 && out->conv_kernel > 0;
}

static const char *read_block(const key_view *keys, size_t number, model_shape *shape,
                              block_shape *out)
{
    unsigned parts = parts_of(keys, number);
    if (parts & PART_UNKNOWN)
        return "its config.json lists a type of layer that tonnage does not know";
    if (parts & PART_STATE && !add_state(keys, shape, out))
        return "its config.json does not give the size of its recurrent state";
    if (!(parts & PART_ATTENTION))
        return NULL;
    out->window = parts & PART_WINDOW ? window_of(keys) : 0;
    out->token_values = values_of_token(keys, parts & PART_WINDOW, shape);
    if (out->token_values == 0)
        return "its config.json does not give its attention heads";
    /* A decoder also keeps the keys and values of its encoder's output. Unless that has a fixed
     * length, it is taken to be as long as the context. */
    if (keys->family->kind == FAMILY_ENCODER_DECODER ||
        key_number(keys, "is_encoder_decoder", 0) > 0) {
        out->source_values = out->token_values * key_number(keys, "max_source_positions", 0);
        out->token_values *= out->source_values > 0 ? 1 : 2;
    }
    return NULL;
}

/* per_layer_config holds the settings in which a block differs, under its number. */
static key_view keys_of_block(const key_view *keys, size_t number)
{
    key_view own = *keys;
    for (int digits = 1; digits <= 4 && !own.overrides; digits++) {
        char name[24];
        snprintf(name, sizeof name, "%0*zu", digits, number);
        own.overrides = json_object_get(key_value(keys, "per_layer_config"), name);
    }
    return own;
}

/* llama.cpp keeps to a window only in the families that mix windows with full attention, and stores
 * the latent attention of a few expanded. */
static void follow_llama_cpp(const key_view *keys, block_shape *block)
{
    if (family_number(keys, "sliding_window_pattern") == 0)
        block->window = 0;
    if (family_number(keys, "_gguf_expands_latent") > 0)
        block->token_values =
            key_number(keys, HEADS, 0) *
            (key_number(keys, "qk_nope_head_dim", 0) + key_number(keys, "qk_rope_head_dim", 0) +
             key_number(keys, "v_head_dim", 0));
}

static bool is_encoder(const model *read, const key_view *keys)
{
    const char *name = config_class(read->keys);
    if (keys->family->kind == FAMILY_UNKNOWN)
        return strstr(name, "ForMaskedLM") || strstr(name, "ForImageClassification");
    return strstr(name, "EncoderModel") ||
           (keys->family->kind == FAMILY_ENCODER && key_number(keys, "is_decoder", 0) == 0);
}

/* Such a size would read as 0, and a usual value, which may be smaller, would take its place. */
static bool has_bad_size(const key_view *keys)
{
    static const char *const names[] = {"head_dim", "v_head_dim", "num_key_value_heads",
                                        "intermediate_size", "vocab_size"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const json_t *value = key_value(keys, names[i]);
        if (json_is_string(value) || json_number_value(value) < 0)
            return true;
    }
    return false;
}

const char *shape_from_config(const model *read, bool as_gguf, model_shape *out)
{
    const key_view view = config_keys(read->keys), *keys = &view;
    double listed = (double)json_array_size(key_value(keys, "layer_types layers_block_type"));
    double count = number_or(keys, BLOCKS, listed);
    out->hidden = key_number(keys, "hidden_size n_embd d_model n_embed dim", 0);
    if (count == 0 || out->hidden == 0)
        return "its config.json does not give the number and width of its layers";
    if (has_bad_size(keys))
        return "its config.json gives a size as text, or below zero";
    if (count > MAX_SIZED_BLOCKS)
        return TOO_MANY_BLOCKS;
    if (!has_blocks(read, count) && keys->family->kind != FAMILY_ENCODER)
        return "its config.json gives more layers than its files hold";
    double caching = count - key_number(keys, "num_kv_shared_layers", 0);
    if (caching <= 0)
        return "its config.json has every layer share the cache of another";
    out->is_encoder = is_encoder(read, keys);
    out->trained_context =
        key_number(keys, "max_target_positions max_position_embeddings n_positions max_seq_len", 0);
    if (!out->is_encoder && !class_lacks_tokens(config_class(read->keys)))
        out->vocabulary = key_number(keys, "vocab_size", 0);
    out->scoring_heads = key_number(keys, "_holds_scores", 0) * key_number(keys, HEADS, 0);
    widen_for_feed_forward(
        out,
        number_or(keys, "intermediate_size decoder_ffn_dim ffn_dim n_inner d_ff", 4 * out->hidden),
        key_number(keys, "num_experts_per_tok experts_per_token", 0),
        key_number(keys, "moe_intermediate_size", 0));
    const char *doubt = NULL;
    for (size_t i = 0; !doubt && !out->is_encoder && i < read->layer_count; i++) {
        size_t number = read->layers[i].number;
        if (!read->layers[i].is_main || (double)number >= caching)
            continue;
        key_view own = keys_of_block(keys, number);
        doubt = read_block(&own, number, out, &out->blocks[i]);
        if (as_gguf)
            follow_llama_cpp(&own, &out->blocks[i]);
    }
    return doubt;
}
