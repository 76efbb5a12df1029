/* Reads the headers of GGUF files, versions 2 and 3, in either byte order. */
#include <inttypes.h>
#include <string.h>

#include "parts.h"

enum {
    VALUE_FLOAT32 = 6,
    VALUE_STRING = 8,
    VALUE_ARRAY = 9,
    VALUE_FLOAT64 = 12,
    MAX_KEPT_KEYS = 1024,
    MAX_ARRAY_DEPTH = 8,
    MAX_HEADER_MIB = 256,
    MAX_DIMENSIONS = 4,
    DEFAULT_ALIGNMENT = 32,
    MIN_KEY_BYTES = 13,
    MIN_TENSOR_BYTES = 24
};
#define NOT_GIVEN UINT64_MAX

/* By value type; 0 for those of no fixed size. */
static const uint8_t value_bytes[] = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};

/* By ggml type: a block's elements and bytes. */
static const struct {
    uint16_t elements;
    uint16_t bytes;
} blocks[] = {
    [0] = {1, 4},      [1] = {1, 2},      [2] = {32, 18},    [3] = {32, 20},    [6] = {32, 22},
    [7] = {32, 24},    [8] = {32, 34},    [9] = {32, 36},    [10] = {256, 84},  [11] = {256, 110},
    [12] = {256, 144}, [13] = {256, 176}, [14] = {256, 210}, [15] = {256, 292}, [16] = {256, 66},
    [17] = {256, 74},  [18] = {256, 98},  [19] = {256, 50},  [20] = {32, 18},   [21] = {256, 110},
    [22] = {256, 82},  [23] = {256, 136}, [24] = {1, 1},     [25] = {1, 2},     [26] = {1, 4},
    [27] = {1, 8},     [28] = {1, 8},     [29] = {256, 56},  [30] = {1, 2},     [34] = {256, 54},
    [35] = {256, 66},  [39] = {32, 17},   [40] = {64, 36},   [41] = {128, 18},  [42] = {64, 18}};

/* After a failure every read gives 0, so the callers need not test each one. */
typedef struct cursor {
    model *out;
    const weight_file *file;
    uint64_t at;
    bool is_big_endian;
    bool failed;
    uint64_t alignment;
    uint64_t split_number;
    uint64_t split_count;
    uint64_t split_tensor_count;
} cursor;

#define REFUSE(in, ...)                                                                            \
    ((in)->failed ? (void)0 : model_set_error((in)->out, (in)->file->path, __VA_ARGS__),           \
     (void)((in)->failed = true))

static bool has_left(cursor *in, uint64_t count, uint64_t each_bytes)
{
    if (count > (in->file->bytes - in->at) / each_bytes)
        REFUSE(in,
               "the file is truncated or damaged: its header, at byte %" PRIu64
               ", runs past its %" PRIu64 " bytes",
               in->at, in->file->bytes);
    else if (count * each_bytes > ((uint64_t)MAX_HEADER_MIB << 20) - in->at)
        REFUSE(in, "its header, at byte %" PRIu64 ", runs past %d MiB, the limit", in->at,
               MAX_HEADER_MIB);
    return !in->failed;
}

static void take(cursor *in, void *into, size_t bytes)
{
    if (has_left(in, bytes, 1) && fread(into, 1, bytes, in->file->stream) != bytes)
        REFUSE(in, "cannot read it");
    if (in->failed)
        memset(into, 0, bytes);
    else
        in->at += bytes;
}

static void skip(cursor *in, uint64_t count, uint64_t each_bytes)
{
    char dropped[256];
    if (!has_left(in, count, each_bytes))
        return;
    /* A tokenizer has a string for every token, and each seek is a system call. */
    if (count * each_bytes <= sizeof dropped) {
        take(in, dropped, count * each_bytes);
        return;
    }
    in->at += count * each_bytes;
    if (fseeko(in->file->stream, (off_t)in->at, SEEK_SET) != 0)
        REFUSE(in, "cannot read it");
}

static uint64_t take_number(cursor *in, size_t bytes)
{
    unsigned char raw[8];
    take(in, raw, bytes);
    uint64_t number = 0;
    for (size_t i = 0; i < bytes; i++)
        number = number << 8 | raw[in->is_big_endian ? i : bytes - 1 - i];
    return number;
}

/* It holds one byte more than the limit, so that a longer string is still too long once cut. */
typedef struct name_text {
    char text[MODEL_MAX_NAME_BYTES + 2];
} name_text;

static void take_name(cursor *in, name_text *name)
{
    uint64_t length = take_number(in, 8);
    size_t kept = length < sizeof name->text ? length : sizeof name->text - 1;
    take(in, name->text, kept);
    name->text[kept] = '\0';
    skip(in, length - kept, 1);
}

static void skip_values(cursor *in, uint64_t type, uint64_t count, unsigned depth)
{
    if (type >= sizeof value_bytes)
        REFUSE(in, "the header is damaged: before byte %" PRIu64 ", %" PRIu64 " is no value type",
               in->at, type);
    else if (depth > MAX_ARRAY_DEPTH)
        REFUSE(in, "its arrays nest over %d deep, the limit", MAX_ARRAY_DEPTH);
    else if (value_bytes[type])
        skip(in, count, value_bytes[type]);
    else
        for (; has_left(in, count, 8) && count > 0; count--) {
            /* A string is laid out as an array of bytes, type 0, that omits its type. */
            uint64_t inner = type == VALUE_ARRAY ? take_number(in, 4) : 0;
            skip_values(in, inner, take_number(in, 8), depth + (type == VALUE_ARRAY));
        }
}

static bool is_integer_type(uint64_t type)
{
    return type < sizeof value_bytes && value_bytes[type] && type != VALUE_FLOAT32 &&
           type != VALUE_FLOAT64;
}

static json_t *take_integer(cursor *in, uint64_t type)
{
    return json_real((double)take_number(in, value_bytes[type]));
}

/* A model's shapes are integers, alone or in short arrays. Any other array gives NULL. */
static json_t *take_array(cursor *in)
{
    uint64_t type = take_number(in, 4);
    uint64_t count = take_number(in, 8);
    if (!is_integer_type(type) || count > MAX_SIZED_BLOCKS) {
        skip_values(in, type, count, 1);
        return NULL;
    }
    json_t *items = json_array();
    for (; count > 0; count--)
        if (json_array_append_new(items, take_integer(in, type)) != 0)
            REFUSE(in, "the host has no memory left");
    return items;
}

/* Adds the value to the model's keys, if it could say something of the model's shape. */
static void keep_value(cursor *in, const char *key, uint64_t type)
{
    json_t *value = NULL;
    bool has_room = json_object_size(in->out->keys) < MAX_KEPT_KEYS;
    if (type == VALUE_STRING && strcmp(key, "general.architecture") == 0) {
        name_text name;
        take_name(in, &name);
        value = json_string_nocheck(name.text);
    } else if (has_room && type == VALUE_ARRAY) {
        value = take_array(in);
    } else if (has_room && is_integer_type(type)) {
        value = take_integer(in, type);
    } else {
        skip_values(in, type, 1, 0);
    }
    if (value && json_object_set_new_nocheck(in->out->keys, key, value) != 0)
        REFUSE(in, "the host has no memory left");
}

static void read_key(cursor *in)
{
    name_text key;
    take_name(in, &key);
    uint64_t type = take_number(in, 4);
    uint64_t *wanted = strcmp(key.text, "general.alignment") == 0     ? &in->alignment
                       : strcmp(key.text, "split.no") == 0            ? &in->split_number
                       : strcmp(key.text, "split.count") == 0         ? &in->split_count
                       : strcmp(key.text, "split.tensors.count") == 0 ? &in->split_tensor_count
                                                                      : NULL;
    if (!wanted)
        keep_value(in, key.text, type);
    else if (type < sizeof value_bytes && value_bytes[type])
        *wanted = take_number(in, value_bytes[type]);
    else
        REFUSE(in, "%s is not a number", key.text);
}

/* Adds it with its offset into the data, and NOT_GIVEN bytes if its type is unknown. */
static void read_tensor(cursor *in)
{
    name_text name;
    take_name(in, &name);
    uint64_t dimension_count = take_number(in, 4);
    if (dimension_count > MAX_DIMENSIONS)
        REFUSE(in, "tensor \"%.200s\" has %" PRIu64 " dimensions, and GGUF allows %d", name.text,
               dimension_count, MAX_DIMENSIONS);
    uint64_t row = 1;
    uint64_t extent = 0;
    uint64_t elements = 1;
    bool overflows = false;
    for (uint64_t i = 0; i < dimension_count && !in->failed; i++) {
        extent = take_number(in, 8);
        row = i == 0 ? extent : row;
        overflows |= extent > INT64_MAX || __builtin_mul_overflow(elements, extent, &elements);
    }
    uint64_t type = take_number(in, 4);
    uint64_t offset = take_number(in, 8);
    uint64_t block = type < sizeof blocks / sizeof *blocks ? blocks[type].elements : 0;
    uint64_t bytes = NOT_GIVEN;
    if (block)
        overflows |= __builtin_mul_overflow(elements / block, blocks[type].bytes, &bytes) ||
                     bytes > MODEL_MAX_BYTES;
    if (overflows)
        REFUSE(in, "the shape of tensor \"%.200s\" is negative or too large", name.text);
    else if (block && row % block)
        REFUSE(in, "the rows of tensor \"%.200s\" are not whole blocks of %" PRIu64 " elements",
               name.text, block);
    model_tensor tensor = {.offset = offset, .bytes = elements ? bytes : 0, .rows = extent};
    if (!in->failed)
        in->failed = !model_add_tensor(in->out, name.text, tensor);
}

/* Turns offsets into the data to offsets in the file, checking each tensor against the next. Data
 * that no tensor claims is a sign that the header has lost one. */
static void lay_out(cursor *in, size_t first)
{
    model *out = in->out;
    uint64_t data_at = (in->at + in->alignment - 1) / in->alignment * in->alignment;
    uint64_t end = in->file->bytes > data_at ? in->file->bytes - data_at : 0;
    model_omission unclaimed = {.kind = OMITTED_DATA};
    model_sort_by_offset(out, first);
    for (size_t i = out->tensor_count; i-- > first && !in->failed;) {
        model_tensor *tensor = &out->tensors[i];
        if (tensor->bytes == NOT_GIVEN && tensor->offset < end)
            tensor->bytes = end - tensor->offset;
        bool is_cut = tensor->offset > end || tensor->bytes > end - tensor->offset;
        if (is_cut && i + 1 == out->tensor_count)
            REFUSE(in, "the file is truncated: tensor \"%.200s\" ends past its %" PRIu64 " bytes",
                   tensor->name, in->file->bytes);
        else if (is_cut)
            REFUSE(in, "tensor \"%.200s\" overlaps another", tensor->name);
        else if (tensor->offset % in->alignment)
            REFUSE(in, "tensor \"%.200s\" is not aligned to %" PRIu64 " bytes", tensor->name,
                   in->alignment);
        else /* less the padding */
            unclaimed.bytes += (end - tensor->offset - tensor->bytes) & -in->alignment;
        end = tensor->offset;
        tensor->offset += data_at;
    }
    unclaimed.bytes += end & -in->alignment;
    const char *name = base_name(in->file->path);
    if (unclaimed.bytes && !in->failed)
        in->failed = !model_add_omission(out, in->file->path, unclaimed, name, strlen(name));
}

static void read_start(cursor *in)
{
    char magic[4];
    take(in, magic, sizeof magic);
    if (memcmp(magic, "GGUF", sizeof magic) != 0)
        REFUSE(in, "it is not GGUF: it does not start with those letters");
    uint32_t version = (uint32_t)take_number(in, 4);
    in->is_big_endian = (version & 0xFFFF) == 0;
    if (in->is_big_endian)
        version = __builtin_bswap32(version);
    if (version != 2 && version != 3)
        REFUSE(in, "it is GGUF version %" PRIu32 ", and only 2 and 3 can be read", version);
}

/* `declared_count` is the count of tensors that the set's files say they have together. */
static void check_split(cursor *in, shard which, uint64_t *declared_count)
{
    /* A merged file keeps the keys, with a count of zero. */
    uint64_t count = in->split_count ? in->split_count : 1;
    if (count != which.count || in->split_number + 1 != which.number)
        REFUSE(in,
               "it says that it is part %" PRIu64 " of %" PRIu64 ", but its name makes it %u of "
               "%u; the parts must be named as in NAME-00001-of-00003.gguf",
               in->split_number + 1, count, which.number, which.count);
    if (which.number == 1 && count > 1)
        *declared_count = in->split_tensor_count;
    if (which.number == count && *declared_count != NOT_GIVEN &&
        *declared_count != in->out->tensor_count)
        REFUSE(in, "the parts hold %zu tensors, but split.tensors.count is %" PRIu64,
               in->out->tensor_count, *declared_count);
}

static bool read_header(model *out, const weight_file *file, shard which, void *declared_count)
{
    cursor in = {
        .out = out, .file = file, .alignment = DEFAULT_ALIGNMENT, .split_tensor_count = NOT_GIVEN};
    read_start(&in);
    uint64_t tensor_count = take_number(&in, 8);
    uint64_t key_count = take_number(&in, 8);
    for (; has_left(&in, key_count, MIN_KEY_BYTES) && key_count > 0; key_count--)
        read_key(&in);
    if (!in.alignment || in.alignment & (in.alignment - 1) || in.alignment > UINT32_MAX)
        REFUSE(&in, "general.alignment is %" PRIu64 ", not a power of two of 32 bits",
               in.alignment);
    size_t first = out->tensor_count;
    if (has_left(&in, tensor_count, MIN_TENSOR_BYTES) && tensor_count > MODEL_MAX_ITEMS - first)
        REFUSE(&in, "there are over %d tensors, the limit", MODEL_MAX_ITEMS);
    for (; has_left(&in, tensor_count, MIN_TENSOR_BYTES) && tensor_count > 0; tensor_count--)
        read_tensor(&in);
    if (in.failed)
        return false;
    lay_out(&in, first);
    check_split(&in, which, declared_count);
    return !in.failed;
}

bool gguf_read(model *out, const char *path)
{
    out->format = "gguf";
    out->keys = json_object();
    if (!out->keys)
        return MODEL_FAIL_MEMORY(out, path);
    uint64_t declared_count = NOT_GIVEN;
    return shards_read(out, path, read_header, &declared_count);
}
