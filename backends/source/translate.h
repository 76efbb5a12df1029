/* Prepares a user's source for a compiler. Only the headers of kernels and the address space
 * qualifiers change, in place, so the compiler's own preprocessor and line numbers still apply.
 *
 * A construct that cannot be rewritten becomes TONN_REFUSE("why"). The prelude makes that a compile
 * error, so a construct in a branch of #if that is not taken does no harm. The prelude also defines
 * TONN_JOIN(a, b), which pastes its arguments after expanding them. */
#ifndef TONN_SOURCE_TRANSLATE_H
#define TONN_SOURCE_TRANSLATE_H

/* In what follows, ALONE is 1 if the kernel cannot tell how its work-items are grouped or how many
 * there are, and otherwise 0. X, Y and Z come from reqd_work_group_size, or are 0. */
typedef enum tonn_dialect {
    /* `__kernel void k(__global float *p, int n) {` becomes
     *
     *     __kernel void TONN_JOIN(tonn_describe_, k)(TONN_DESCRIBE(ALONE),
     *         __global float *p, TONN_POINTER(p), int n, TONN_VALUE(n)) {}
     *     __kernel void k(__global float *p, ulong TONN_JOIN(tonn_offset_, p), int n) {
     *         TONN_MOVE(__global, p);
     *
     * so that a pointer can start at any offset, and the driver can describe the parameters. */
    TONN_DIALECT_OPENCL,
    /* The same becomes
     *
     *     void TONN_JOIN(tonn_declare_, k)(float *p, int n);
     *     enum { TONN_JOIN(tonn_pointers_, k) = 0 + 1 };
     *     TONN_DESCRIBE(k, ALONE, X, Y, Z)
     *     TONN_KERNEL(k, X, Y, Z)(TONN_GRID, float *p, int n) { TONN_ENTER
     *
     * The enum counts the parameters that were written with a * or [. A pointer that a typedef or a
     * macro hides cannot be moved on OpenCL, so TONN_DESCRIBE must refuse it.
     *
     * __global and __private go, and so does __local before a pointer. __constant before a pointer
     * becomes const. Any other __local becomes TONN_LOCAL, and any other __constant becomes
     * TONN_CONSTANT, followed by const unless the declaration has one. restrict becomes
     * __restrict__.
     *
     * A macro may hide the * of a __local pointer, which would then be shared by the group. So a
     * declaration with TONN_LOCAL is followed by TONN_NO_POINTER(name), which must refuse that. */
    TONN_DIALECT_CXX
} tonn_dialect;

/* Returns `prelude` and then the rewritten source, from malloc; NULL if memory ran out. */
char *tonn_source_translate(const char *prelude, const char *source, tonn_dialect dialect);

#endif
