/* The handles and macros that the other headers share. */
#ifndef TONNAGE_TYPES_H
#define TONNAGE_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TONN_VERSION "0.1.0"

/* Exports a symbol from the module that is being built, such as a plugin's entry point. */
#if defined(_WIN32)
#define TONN_EXPORT __declspec(dllexport)
#elif defined(__GNUC__)
#define TONN_EXPORT __attribute__((visibility("default")))
#else
#define TONN_EXPORT
#endif

/* Marks the library's functions. Define TONN_STATIC to use the static library; its CMake target and
 * `pkg-config --static` do that for you. TONN_BUILDING is for the library's own sources. */
#if defined(TONN_STATIC)
#define TONN_API
#elif defined(_WIN32) && !defined(TONN_BUILDING)
#define TONN_API __declspec(dllimport)
#else
#define TONN_API TONN_EXPORT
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
typedef struct tonn_arena tonn_arena;

/* A handle to device memory. Using it after it is freed returns an error and corrupts nothing. A
 * handle whose id is 0 is the "zero buffer", which has no memory, like a null pointer. */
typedef struct {
    uint64_t id;
} tonn_buffer;

#endif
