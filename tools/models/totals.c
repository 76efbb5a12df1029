/* Decides whether a row of a table is a total or a layer. */
#include <string.h>

#include "csv.h"
#include "parts.h"

static const char *const total_words[] = {
    "total", "totals", "subtotal", "grandtotal", "totalbytes", "totalsize", "totale", "gesamt",
    "Итого", "итого",  "Всего",    "всего",      "合计",       "总计",      "合計",   NULL};
/* These are also the name of an operation, so a layer may have them. */
static const char *const sum_words[] = {"sum", "summe", NULL};
/* These say nothing of which part of a model a row is. The first matches punctuation. */
static const char *const neutral_words[] = {
    "",       "all",     "of",   "the",   "in",     "grand", "sub", "overall", "model", "layer",
    "layers", "weights", "size", "bytes", "memory", "mb",    "gb",  "mib",     "gib",   NULL};

static bool is_one_of(const char *word, const char *const *words)
{
    while (*words && !csv_spells(word, *words))
        words++;
    return *words != NULL;
}

/* Only a row that is plainly a total is one. Counting a total only asks for too much memory, but
 * dropping a layer says that a model fits when it does not. Equalling the rows above means little
 * unless there are several of them. */
row_kind row_kind_of(const model *above, const char *name, uint64_t bytes, bool is_last)
{
    bool follows_several = above->layer_count > 1, is_sum = bytes == above->bytes;
    if (!*name) /* a spreadsheet's sum often has no label */
        return is_sum && is_last && follows_several && *above->layers[above->layer_count - 1].name
                   ? ROW_TOTAL
                   : ROW_LAYER;
    if (strlen(name) > MODEL_MAX_NAME_BYTES) /* it will be refused, so do not scan it */
        return ROW_LAYER;
    bool says_total = false, says_sum = false, says_more = false;
    /* Dots and underscores do not split words, so "sum.0" is not "sum". */
    for (const char *at = name; *at; at += *at != '\0') {
        char word[32];
        size_t length = strcspn(at, " (:");
        snprintf(word, sizeof word, "%.*s", (int)length, at);
        if (is_one_of(word, total_words))
            says_total = true;
        else if (is_one_of(word, sum_words))
            says_sum = true;
        else
            says_more |= !is_one_of(word, neutral_words);
        at += length;
    }
    if (!says_total && !says_sum)
        return ROW_LAYER;
    bool is_total = says_total ? !says_more || (follows_several && (is_sum || is_last))
                               : !says_more && (follows_several || is_last);
    return is_total ? ROW_TOTAL : ROW_LAYER_NAMED_LIKE_TOTAL;
}
