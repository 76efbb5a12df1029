/* Reads numbers as spreadsheets show them. */
#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <tonnage/tonnage.h>

#include "parts.h"

#define DIGITS "0123456789"
#define NOT_A_NUMBER "is not a number"

enum {
    MAX_NUMBER_BYTES = 100
};

typedef struct number_text {
    char text[MAX_NUMBER_BYTES + 1];
} number_text;

/* Rewrites the number with no sign or grouping, and with a point. What follows it is kept. */
static const char *simplify(const char *text, char mark, number_text *out)
{
    if (strlen(text) > MAX_NUMBER_BYTES)
        return NOT_A_NUMBER;
    if ((*text == '-' && strpbrk(text, DIGITS)) || strncmp(text, "\xE2\x88\x92", 3) == 0)
        return "is negative";
    text += *text == '+';
    size_t used = strspn(text, DIGITS);
    if (!used && (*text != mark || !strspn(text + 1, DIGITS)))
        return *text ? NOT_A_NUMBER : "is empty";
    memcpy(out->text, text, used);
    bool may_group = used > 0 && used <= 3 && *text != '0';
    text += used;
    char gap = *text;
    may_group = may_group && gap && gap != mark && strchr(".,' _", gap);
    for (; may_group && *text == gap && strspn(text + 1, DIGITS) == 3; text += 4, used += 3)
        memcpy(out->text + used, text + 1, 3);
    if (*text == mark) {
        out->text[used++] = '.';
        text++;
    }
    if (strpbrk(text, ".,"))
        return NOT_A_NUMBER;
    memcpy(out->text + used, text, strlen(text) + 1);
    return NULL;
}

/* For "2.1E+09" and "4096.00": moves the point by the exponent, and drops zeros after it. */
static const char *make_whole(number_text *number)
{
    char *text = number->text;
    size_t whole = strspn(text, DIGITS);
    char *fraction = text + whole + (text[whole] == '.');
    size_t places = strspn(fraction, DIGITS);
    char *rest = fraction + places;
    long exponent = 0;
    if ((*rest == 'e' || *rest == 'E') && rest[1])
        exponent = strtol(rest + 1, &rest, 10);
    if (*rest)
        return NULL; /* a unit, or nonsense: the library tells which */
    if (exponent > 0 && (size_t)exponent > places)
        return "may have been rounded, as a spreadsheet shows long numbers; write all its digits";
    if (exponent < 0 || strspn(fraction + exponent, "0") < places - (size_t)exponent)
        return "is not a whole number";
    memmove(text + whole, fraction, (size_t)exponent);
    text[whole + (size_t)exponent] = '\0';
    return NULL;
}

const char *number_read_bytes(const char *text, char mark, uint64_t *out)
{
    number_text number;
    const char *error = simplify(text, mark, &number);
    if (!error)
        error = make_whole(&number);
    if (error || tonn_size_parse(number.text, out) == TONN_OK)
        return error;
    return number.text[strspn(number.text, DIGITS)]
               ? "is not a number of bytes or a size such as 1.5GiB, below 8 EiB"
               : "is too large";
}

const char *number_read_real(const char *text, char mark, double *out)
{
    number_text number;
    const char *error = simplify(text, mark, &number);
    if (error)
        return error;
    char *rest;
    *out = strtod(number.text, &rest);
    if (*rest || strpbrk(number.text, "xX"))
        return NOT_A_NUMBER;
    return *out <= DBL_MAX / 0x1p32 ? NULL : "is too large"; /* so that their sum is finite */
}
