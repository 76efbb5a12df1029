/* The functions that clang's sanitizer passes make a program call, and the switch between stacks.
 *
 * Only this code switches stacks, and each call from here into the emulator returns. So a sanitizer
 * in the application sees ordinary calls, and a work-item that goes wrong is simply never resumed.
 */
#define TONN_EXPORT __attribute__((__visibility__("default")))
#define TONN_UNCHECKED __attribute__((no_sanitize("address", "undefined"), noinline))

extern "C" {

/* Saves the registers that a call must preserve, and stores the stack pointer in `*from`. It then
 * calls `entry` on the stack below `to`, or if that is null, restores what was saved at `to`. */
void tonn_switch(void **from, void *to, void (*entry)());
asm(".pushsection .text\n.p2align 4\n.hidden tonn_switch\n.globl tonn_switch\ntonn_switch:\n"
#ifdef TONN_X86_64
    "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
    "mov %rsp, (%rdi); mov %rsi, %rsp\n"
    "test %rdx, %rdx; jz 1f\n"
    "xor %ebp, %ebp; push %rbp; jmp *%rdx\n"
    "1: pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
    "pop %rcx; jmp *%rcx\n"
#else
    "sub sp, sp, 160\n"
    "stp x19, x20, [sp]; stp x21, x22, [sp, 16]; stp x23, x24, [sp, 32]\n"
    "stp x25, x26, [sp, 48]; stp x27, x28, [sp, 64]; stp x29, x30, [sp, 80]\n"
    "stp d8, d9, [sp, 96]; stp d10, d11, [sp, 112]; stp d12, d13, [sp, 128]\n"
    "stp d14, d15, [sp, 144]\n"
    "mov x3, sp; str x3, [x0]; mov sp, x1\n"
    "cbz x2, 1f\n"
    "mov x29, 0; mov x30, 0; br x2\n"
    "1: ldp x19, x20, [sp]; ldp x21, x22, [sp, 16]; ldp x23, x24, [sp, 32]\n"
    "ldp x25, x26, [sp, 48]; ldp x27, x28, [sp, 64]; ldp x29, x30, [sp, 80]\n"
    "ldp d8, d9, [sp, 96]; ldp d10, d11, [sp, 112]; ldp d12, d13, [sp, 128]\n"
    "ldp d14, d15, [sp, 144]\n"
    "add sp, sp, 160; ret\n"
#endif
    ".popsection");

tonn_emu_runtime tonn_state;
void *tonn_scheduler;
unsigned long __asan_shadow_memory_dynamic_address;

TONN_UNCHECKED void tonn_stop(unsigned why, unsigned line, unsigned long value)
{
    tonn_state.stop = why;
    tonn_state.line = line;
    tonn_state.value = value;
    tonn_switch(&tonn_state.context, tonn_scheduler, nullptr);
}

TONN_UNCHECKED void tonn_item()
{
    tonn_state.call();
    tonn_stop(TONN_EMU_ENDED, 0, 0);
}
TONN_UNCHECKED void tonn_start(void *top)
{
    tonn_switch(&tonn_scheduler, top, tonn_item);
}
TONN_UNCHECKED void tonn_resume(void *context)
{
    tonn_switch(&tonn_scheduler, context, nullptr);
}

TONN_EXPORT TONN_UNCHECKED tonn_emu_runtime *tonn_runtime()
{
    tonn_state.start = tonn_start;
    tonn_state.resume = tonn_resume;
    tonn_state.shadow_offset = &__asan_shadow_memory_dynamic_address;
    return &tonn_state;
}

TONN_UNCHECKED void *tonn_check(const void *address, unsigned long bytes, unsigned access)
{
    void *real = tonn_state.check(tonn_state.checker, (void *)address, bytes, access);
    if (!real)
        tonn_stop(TONN_EMU_BAD_ACCESS, 0, 0);
    return real;
}

#define TONN_HOOKS(suffix, bytes, ...)                                                             \
    TONN_UNCHECKED void tonn_load##suffix(__VA_ARGS__)                                             \
    {                                                                                              \
        tonn_check(p, bytes, 0);                                                                   \
    }                                                                                              \
    TONN_UNCHECKED void tonn_store##suffix(__VA_ARGS__)                                            \
    {                                                                                              \
        tonn_check(p, bytes, TONN_EMU_STORES);                                                     \
    }
TONN_HOOKS(1_noabort, 1, void *p)
TONN_HOOKS(2_noabort, 2, void *p)
TONN_HOOKS(4_noabort, 4, void *p)
TONN_HOOKS(8_noabort, 8, void *p)
TONN_HOOKS(16_noabort, 16, void *p)
TONN_HOOKS(N_noabort, bytes, void *p, unsigned long bytes)

/* Copies and initializers of structs and arrays become calls of these. */
TONN_UNCHECKED void *memmove(void *to, const void *from, unsigned long bytes)
{
    if (bytes) {
        const void *source = tonn_check(from, bytes, TONN_EMU_DIRECT);
        tonn_state.move(tonn_check(to, bytes, TONN_EMU_STORES | TONN_EMU_DIRECT), source, bytes);
    }
    return to;
}
void *memcpy(void *, const void *, unsigned long) __attribute__((alias("memmove")));
TONN_UNCHECKED void *memset(void *to, int byte, unsigned long bytes)
{
    if (bytes)
        tonn_state.set(tonn_check(to, bytes, TONN_EMU_STORES | TONN_EMU_DIRECT), byte, bytes);
    return to;
}

TONN_UNCHECKED void __asan_register_globals(const tonn_emu_global *globals, unsigned long count)
{
    tonn_state.globals = globals;
    tonn_state.global_count = count;
}

/* What UndefinedBehaviorSanitizer passes to its handlers. Only some have the types. */
struct tonn_type {
    unsigned short kind, is_signed : 1, log_bits : 15;
    char name[1];
};
struct tonn_place {
    const char *file;
    unsigned line, column;
    const tonn_type *first, *second;
};

TONN_UNCHECKED long tonn_number(const tonn_type *type, unsigned long bits)
{
    unsigned spare = type->is_signed && type->log_bits < 6 ? 64 - (1 << type->log_bits) : 0;
    return (long)(bits << spare) >> spare;
}

TONN_UNCHECKED void __ubsan_handle_out_of_bounds(const tonn_place *at, unsigned long index)
{
    tonn_state.text = at->first->name;
    tonn_stop(TONN_EMU_BAD_INDEX, at->line, tonn_number(at->second, index));
}
TONN_UNCHECKED void __ubsan_handle_type_mismatch_v1(const tonn_place *at, unsigned long address)
{
    tonn_state.text = at->first->name;
    tonn_stop(TONN_EMU_MISALIGNED, at->line, address);
}
TONN_UNCHECKED void __ubsan_handle_shift_out_of_bounds(const tonn_place *at, unsigned long,
                                                       unsigned long count)
{
    tonn_state.text = at->first->name;
    tonn_stop(TONN_EMU_BAD_SHIFT, at->line, tonn_number(at->second, count));
}
TONN_UNCHECKED void __ubsan_handle_divrem_overflow(const tonn_place *at, unsigned long,
                                                   unsigned long divisor)
{
    tonn_stop(divisor ? TONN_EMU_QUOTIENT_OVERFLOWED : TONN_EMU_DIVIDED_BY_ZERO, at->line, 0);
}
TONN_UNCHECKED void __ubsan_handle_missing_return(const tonn_place *at)
{
    tonn_stop(TONN_EMU_NO_RESULT, at->line, 0);
}

/* Signed arithmetic wraps, as on a GPU. It is instrumented only for the sake of INT_MIN / -1. */
TONN_UNCHECKED void tonn_ignore()
{
}
#define TONN_IGNORE(name) void name() __attribute__((alias("tonn_ignore")));
TONN_IGNORE(__ubsan_handle_add_overflow)
TONN_IGNORE(__ubsan_handle_sub_overflow)
TONN_IGNORE(__ubsan_handle_mul_overflow)
TONN_IGNORE(__ubsan_handle_negate_overflow)
TONN_IGNORE(__asan_handle_no_return)
TONN_IGNORE(__asan_unregister_globals)

} // extern "C"
