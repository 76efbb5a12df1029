/* The handles and macros that the other headers share. */
#ifndef TONNAGE_TYPES_H
#define TONNAGE_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TONN_VERSION "0.1.0"

#if defined(__GNUC__) && !defined(_WIN32)
#define TONN_API __attribute__((visibility("default")))
#else
#define TONN_API
#endif

#ifdef __cplusplus
#define TONN_BEGIN_DECLS extern "C" {
#define TONN_END_DECLS }
#else
#define TONN_BEGIN_DECLS
#define TONN_END_DECLS
#endif

typedef struct tonn_context tonn_context;
typedef struct tonn_device tonn_device;
typedef struct tonn_stream tonn_stream;
typedef struct tonn_event tonn_event;

/* A checked value: using it after its free is an error, never a corruption. Zero is "no buffer". */
typedef struct {
    uint64_t id;
} tonn_buffer;

#endif
