/* What the emulator and a compiled program share. Each loaded copy of a program has one
 * tonn_emu_runtime, and runs one kernel at a time. This text is also the start of the C++ prelude,
 * so it includes nothing. */
#ifndef TONN_EMU_COMPILE_RUNTIME_H
#define TONN_EMU_COMPILE_RUNTIME_H

/* The core refuses a kernel that has more. */
enum {
    TONN_EMU_MOST_PARAMETERS = 64,
    TONN_EMU_MOST_ARGUMENT_BYTES = 1024
};

/* Why a work-item has handed control back. Only after a barrier does it go on. */
enum {
    TONN_EMU_ENDED,
    TONN_EMU_AT_BARRIER, /* `value` is its column */
    TONN_EMU_BAD_ACCESS, /* `check` has refused an access */
    TONN_EMU_MISALIGNED, /* `value` is the address, and `text` the type */
    TONN_EMU_BAD_INDEX,  /* `value` is the index, and `text` the array's type */
    TONN_EMU_BAD_SHIFT,  /* `value` is the count, and `text` the type */
    TONN_EMU_DIVIDED_BY_ZERO,
    TONN_EMU_QUOTIENT_OVERFLOWED,
    TONN_EMU_NO_RESULT
};

/* Bits of an access. */
enum {
    TONN_EMU_STORES = 1,
    TONN_EMU_DIRECT = 2 /* it will use the address that `check` returns */
};

/* A variable at a fixed address, as clang's AddressSanitizer pass describes it. */
typedef struct tonn_emu_global {
    unsigned long start;
    unsigned long bytes;
    unsigned long padded_bytes;
    const char *name;
    const void *unused[4];
} tonn_emu_global;

typedef struct tonn_emu_runtime {
    /* The emulator sets these. */
    unsigned long global_size[3], local_size[3], group_count[3];
    unsigned long global_id[3], local_id[3], group_id[3];
    const void *arguments[TONN_EMU_MOST_PARAMETERS]; /* each points into `values` */
    char values[TONN_EMU_MOST_ARGUMENT_BYTES];
    void *kernel;
    void (*call)(void); /* calls the kernel with the arguments */
    void *(*move)(void *to, const void *from, unsigned long bytes);
    void *(*set)(void *to, int byte, unsigned long bytes);
    void *checker;
    /* Comes before each access to memory. Returns null to refuse it. */
    void *(*check)(void *checker, void *address, unsigned long bytes, unsigned access);

    /* The program sets these when it is loaded. `start` runs a work-item on the stack below `top`,
     * and `resume` continues one. Both return when it stops. */
    void (*start)(void *top);
    void (*resume)(void *context);
    unsigned long *shadow_offset; /* from an address on a stack, divided by 8, to its shadow */
    const tonn_emu_global *globals;
    unsigned long global_count;

    /* A work-item sets these when it stops. */
    void *context;
    unsigned stop;
    unsigned line;
    unsigned long value;
    const char *text;
} tonn_emu_runtime;

#endif
