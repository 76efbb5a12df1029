/* The part of libjansson.so.4's interface that the command uses. A wheel is built with this, since
 * machines that have the library seldom have its header, and no Python package supplies one. */
#ifndef TONN_WHEEL_JANSSON_H
#define TONN_WHEEL_JANSSON_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    JSON_OBJECT,
    JSON_ARRAY,
    JSON_STRING,
    JSON_INTEGER,
    JSON_REAL,
    JSON_TRUE,
    JSON_FALSE,
    JSON_NULL
};

typedef long long json_int_t;

typedef struct json_t {
    int type;
    size_t references; /* SIZE_MAX in true, false and null, which are never freed */
} json_t;

typedef struct json_error_t {
    int line, column, position;
    char source[80], text[160];
} json_error_t;

static inline int json_has_type(const json_t *value, int first, int last)
{
    return value && value->type >= first && value->type <= last;
}

#define json_is_object(value) json_has_type(value, JSON_OBJECT, JSON_OBJECT)
#define json_is_array(value) json_has_type(value, JSON_ARRAY, JSON_ARRAY)
#define json_is_string(value) json_has_type(value, JSON_STRING, JSON_STRING)
#define json_is_integer(value) json_has_type(value, JSON_INTEGER, JSON_INTEGER)
#define json_is_real(value) json_has_type(value, JSON_REAL, JSON_REAL)
#define json_is_number(value) json_has_type(value, JSON_INTEGER, JSON_REAL)
#define json_is_true(value) json_has_type(value, JSON_TRUE, JSON_TRUE)
#define json_is_false(value) json_has_type(value, JSON_FALSE, JSON_FALSE)
#define json_is_boolean(value) json_has_type(value, JSON_TRUE, JSON_FALSE)
#define json_is_null(value) json_has_type(value, JSON_NULL, JSON_NULL)

void json_delete(json_t *value);

/* Unlike Jansson's own, these two are for values that only one thread uses. */
static inline json_t *json_incref(json_t *value)
{
    if (value && value->references != SIZE_MAX)
        value->references++;
    return value;
}

static inline void json_decref(json_t *value)
{
    if (value && value->references != SIZE_MAX && --value->references == 0)
        json_delete(value);
}

json_t *json_copy(json_t *value);
json_t *json_null(void);
json_t *json_true(void);
json_t *json_false(void);
#define json_boolean(truth) ((truth) ? json_true() : json_false())

json_t *json_integer(json_int_t number);
json_t *json_real(double number);
json_int_t json_integer_value(const json_t *value);
double json_number_value(const json_t *value);

json_t *json_string(const char *text);
json_t *json_stringn(const char *text, size_t length);
json_t *json_string_nocheck(const char *text);
const char *json_string_value(const json_t *value);
size_t json_string_length(const json_t *value);

json_t *json_array(void);
size_t json_array_size(const json_t *array);
json_t *json_array_get(const json_t *array, size_t index);
int json_array_append_new(json_t *array, json_t *value);

json_t *json_object(void);
size_t json_object_size(const json_t *object);
json_t *json_object_get(const json_t *object, const char *key);
int json_object_set_new(json_t *object, const char *key, json_t *value);
int json_object_set_new_nocheck(json_t *object, const char *key, json_t *value);
int json_object_del(json_t *object, const char *key);
void *json_object_iter(json_t *object);
void *json_object_iter_next(json_t *object, void *at);
const char *json_object_iter_key(void *at);
json_t *json_object_iter_value(void *at);

enum {
    JSON_REJECT_DUPLICATES = 1 << 0,
    JSON_DECODE_INT_AS_REAL = 1 << 3,
    JSON_ALLOW_NUL = 1 << 4
};
json_t *json_load_callback(size_t (*read)(void *out, size_t bytes, void *argument), void *argument,
                           size_t flags, json_error_t *error);

#define JSON_INDENT(spaces) (spaces)
#define JSON_ENSURE_ASCII (1 << 6)
#define JSON_REAL_PRECISION(digits) ((digits) << 11)
int json_dumpf(const json_t *value, FILE *file, size_t flags);

#endif
