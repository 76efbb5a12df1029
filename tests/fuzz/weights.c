/* Folders of safetensors or GGUF files, with their indexes. An input is a run of files, each as
 * "\n==NAME\n" and its bytes. The last is opened by name, and then the folder. */
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "read_model.h"

#define MARK "\n=="

/* Few mutations of a safetensors header would keep its length field right. So a header that has
 * no length field, and a zero byte before the data, gets one here. */
static const char *write_file(const char *name, tonn_span bytes)
{
    const char *zero = memchr(bytes.at, '\0', bytes.length);
    if (!zero || bytes.at[0] != '{')
        return fuzz_append(name, bytes);
    size_t header_bytes = (size_t)(zero - bytes.at);
    uint64_t length = htole64(header_bytes);
    fuzz_append(name, (tonn_span){(const char *)&length, sizeof length});
    fuzz_append(name, (tonn_span){bytes.at, header_bytes});
    return fuzz_append(name, tonn_span_from(bytes, header_bytes + 1));
}

static tonn_span take_file(tonn_span *rest)
{
    const char *mark = memmem(rest->at, rest->length, MARK, strlen(MARK));
    tonn_span file = {rest->at, mark ? (size_t)(mark - rest->at) : rest->length};
    *rest = tonn_span_from(*rest, file.length + strlen(MARK));
    return file;
}

void fuzz(tonn_span input)
{
    model_tie tie = (model_tie)(input.length % 3);
    const char *last = NULL;
    for (int count = 0; input.length > 0 && count < 8; count++) {
        tonn_span file = take_file(&input);
        size_t length = tonn_span_find(file, "\n");
        char *name = fuzz_string((tonn_span){file.at, length});
        if (name[0] && name[0] != '.' && length < 100 && !strchr(name, '/'))
            last = write_file(name, tonn_span_from(file, length + 1));
        free(name);
    }
    if (last)
        check_model(last, tie);
    check_model(fuzz_folder(), tie);
}
