/* The architectures whose memory is known, with what their loaders' code adds to their files.
 * tests/placement/against_llama_cpp.py and against_transformers.py check them. */
#include "keys.h"

/* By general.architecture. */
static const family gguf_families[] = {
    {FAMILY_DECODER,
     "apertus arcee arctic baichuan bailingmoe bailingmoe2 bitnet bloom chameleon chatglm "
     "codeshell cogvlm command-r dbrx deci deepseek deepseek2 deepseek2-ocr dots1 ernie4_5 "
     "ernie4_5-moe exaone falcon gemma glm-dsa glm4 glm4moe gpt2 gptneox granite granitemoe "
     "grovemoe hunyuan-dense hunyuan-moe hunyuan_vl internlm2 jais jais2 llama maincoder minicpm "
     "minicpm3 minimax-m2 mistral3 mistral4 mpt nemotron olmo olmoe openelm orion paddleocr "
     "pangu-embedded phi2 phi3 phimoe plamo plm qwen qwen2 qwen2moe qwen2vl qwen3 qwen3moe "
     "qwen3vl qwen3vlmoe refact seed_oss smollm3 stablelm starcoder starcoder2 xverse "
     "granitehybrid jamba lfm2moe plamo2",
     ""},
    {FAMILY_DECODER, "arwkv7 mamba mamba2 rwkv6 rwkv6qwen2 rwkv7", "_only_state=1"},
    {FAMILY_DECODER, "afmoe cohere2 olmo2", "_period=4"},
    {FAMILY_DECODER, "deepseek32", "_caches_index=1"},
    {FAMILY_DECODER, "exaone-moe", "_period=4 _drafts_cache=1"},
    {FAMILY_DECODER, "exaone4", "_period=4 attention.sliding_window=4096 _window_needs_blocks=64"},
    {FAMILY_DECODER, "falcon-h1", "_both_in_each=1"},
    {FAMILY_DECODER, "gemma2 gpt-oss", "_period=2 attention.sliding_window=4096"},
    {FAMILY_DECODER, "gemma3", "_period=6"},
    {FAMILY_DECODER, "gemma3n", "_period=5 _caching_blocks=20"},
    {FAMILY_DECODER, "gemma4 mimo2 step35", "_lists_windows=1"},
    {FAMILY_DECODER, "kimi-linear", "ssm.conv_kernel=4"},
    {FAMILY_DECODER, "lfm2", "_all_have_windows=1"},
    {FAMILY_DECODER, "llama4", "_period=4 attention.sliding_window=8192 _fixed_window=8192"},
    {FAMILY_DECODER, "nemotron_h nemotron_h_moe", "_one_part_each=1"},
    {FAMILY_DECODER, "plamo3", "_period=8"},
    {FAMILY_DECODER, "qwen35 qwen35moe qwen3next", "full_attention_interval=4"},
    {FAMILY_DECODER, "smallthinker", "_period=4 _full_comes_first=1 _fixed_window=4096"},
    {FAMILY_ENCODER,
     "bert eurobert gemma-embedding jina-bert-v2 jina-bert-v3 modern-bert neo-bert nomic-bert "
     "nomic-bert-moe",
     ""},
    {FAMILY_ENCODER, "dream llada llada-moe rnd1", "_gives_tokens=1"},
    {FAMILY_UNKNOWN, "", ""}};

/* The language model of a vision-language config often states only what is not its default. */
#define LLAMA_7B "hidden_size=4096 num_hidden_layers=32 num_attention_heads=32 vocab_size=32000 "
#define GEMMA "head_dim=256 num_attention_heads=8 num_key_value_heads=4 vocab_size=262208 "
#define MAMBA "mamba_d_conv=4 mamba_d_state=256 mamba_n_groups=1 "

/* By model_type. */
static const family config_families[] = {
    {FAMILY_DECODER,
     "apertus arcee biogpt bitnet cohere ernie4_5_moe exaone flex_olmo glm4_moe glm4v glm4v_text "
     "glm4v_moe glm4v_moe_text gpt2 gpt_neox granite granitemoe granitemoeshared hunyuan_v1_dense "
     "hunyuan_v1_moe internlm2 jais2 nanochat nemotron olmo olmo2 olmoe opt persimmon phi smollm3 "
     "stablelm qwen2_moe deepseek_v2 deepseek_v3 glm4_moe_lite kimi_k2 youtu lfm2 lfm2_moe "
     "olmo_hybrid",
     ""},
    {FAMILY_DECODER, "minicpm3",
     "qk_nope_head_dim=64 qk_rope_head_dim=32 v_head_dim=64 _gguf_expands_latent=1"},
    {FAMILY_DECODER, "llama", LLAMA_7B "intermediate_size=11008 max_position_embeddings=2048"},
    {FAMILY_DECODER, "mistral ministral",
     LLAMA_7B "intermediate_size=14336 num_key_value_heads=8 sliding_window=4096 "
              "_all_have_windows=1"},
    {FAMILY_DECODER, "mixtral phi3 phimoe starcoder2", "_all_have_windows=1"},
    {FAMILY_DECODER,
     "ernie4_5 glm glm4 helium internlm3 minimax_m2 ministral3 qwen3_vl qwen3_vl_text seed_oss "
     "solar_open",
     "head_dim=128"},
    {FAMILY_DECODER, "qwen2", "use_sliding_window=0 max_window_layers=28"},
    {FAMILY_DECODER, "qwen2_vl qwen2_vl_text qwen2_5_vl qwen2_5_vl_text",
     "use_sliding_window=0 max_window_layers=80"},
    {FAMILY_DECODER, "qwen3", "use_sliding_window=0 max_window_layers=28 head_dim=128"},
    {FAMILY_DECODER, "qwen3_moe qwen3_vl_moe qwen3_vl_moe_text",
     "use_sliding_window=0 _all_have_windows=1"},
    {FAMILY_DECODER, "qwen3_next qwen3_5 qwen3_5_text qwen3_5_moe qwen3_5_moe_text",
     "head_dim=256 full_attention_interval=4"},
    {FAMILY_DECODER, "gemma", "head_dim=256"},
    {FAMILY_DECODER, "gemma2 vaultgemma", GEMMA "sliding_window=4096 sliding_window_pattern=2"},
    {FAMILY_DECODER, "gemma3 gemma3_text",
     GEMMA "sliding_window=4096 sliding_window_pattern=6 max_position_embeddings=131072"},
    {FAMILY_DECODER, "gemma3n gemma3n_text",
     "head_dim=256 sliding_window=512 sliding_window_pattern=5 num_kv_shared_layers=15"},
    {FAMILY_DECODER, "gemma4 gemma4_text",
     "head_dim=256 global_head_dim=512 sliding_window=512 sliding_window_pattern=6"},
    {FAMILY_DECODER, "afmoe cohere2 exaone4 exaone_moe olmo3", "sliding_window_pattern=4"},
    {FAMILY_DECODER, "gpt_oss", "head_dim=64 sliding_window_pattern=2 _holds_scores=1"},
    {FAMILY_DECODER, "llama4 llama4_text",
     "head_dim=128 attention_chunk_size=8192 sliding_window_pattern=4"},
    {FAMILY_DECODER, "bloom codegen gpt_neo gptj mpt xglm", "_holds_scores=1"},
    {FAMILY_DECODER, "falcon gpt_bigcode", "multi_query=1"},
    {FAMILY_DECODER, "falcon_mamba mamba",
     "_only_state=1 conv_kernel=4 state_size=16 _inner_is_intermediate=1"},
    {FAMILY_DECODER, "mamba2", "_only_state=1 conv_kernel=4 state_size=128 n_groups=8"},
    {FAMILY_DECODER, "jamba",
     "attn_layer_period=8 attn_layer_offset=4 mamba_d_conv=4 mamba_d_state=16"},
    {FAMILY_DECODER, "bamba granitemoehybrid", MAMBA "_only_state=1"},
    {FAMILY_DECODER, "falcon_h1", MAMBA "_both_in_each=1"},
    {FAMILY_DECODER, "nemotron_h", "head_dim=128 conv_kernel=4 n_groups=8"},
    {FAMILY_ENCODER,
     "albert beit bert camembert clip_text_model clip_vision_model deberta deberta-v2 deit dinov2 "
     "distilbert electra esm hubert modernbert mpnet nomic_bert roberta siglip_vision_model vit "
     "wav2vec2 wavlm xlm-roberta",
     ""},
    {FAMILY_ENCODER_DECODER, "bart blenderbot m2m_100 marian mbart pegasus whisper", ""},
    {FAMILY_ENCODER_DECODER, "mt5 t5 umt5", "_holds_scores=1"},
    {FAMILY_UNKNOWN, "", ""}};

static const family *find_family(const family *each, const char *name)
{
    while (each->kind != FAMILY_UNKNOWN && !is_listed(name, each->names))
        each++;
    return each;
}

const family *config_family(const char *model_type)
{
    return find_family(config_families, model_type);
}

key_view gguf_keys(const json_t *header)
{
    const char *name = text_of(json_object_get(header, "general.architecture"));
    return (key_view){header, name, true, find_family(gguf_families, name), NULL};
}

key_view config_keys(const json_t *config)
{
    key_view keys = {.object = config};
    const json_t *inner = key_value(&keys, "text_config llm_config language_config");
    const char *name = text_of(json_object_get(inner, "model_type"));
    keys.object = json_is_object(inner) ? inner : config;
    keys.architecture = *name ? name : text_of(json_object_get(config, "model_type"));
    keys.family = config_family(keys.architecture);
    return keys;
}
