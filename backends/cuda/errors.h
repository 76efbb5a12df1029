/* What CUDA's error codes mean, where the vendors differ. */
#ifndef TONN_CUDA_ERRORS_H
#define TONN_CUDA_ERRORS_H

#include <stdbool.h>

/* Whether the error means that the device's work and memory are lost. These are numbers because no
 * single version's header names them all. */
static inline bool gpu_error_is_sticky(int code)
{
    switch (code) {
    case 214: /* uncorrectable ECC error */
    case 220: /* uncorrectable NVLink error */
    case 226: /* contained */
    case 700: /* illegal address */
    case 702: /* launch timed out */
    case 709: /* context destroyed */
    case 710: /* assertion */
    case 714: /* stack error */
    case 715: /* illegal instruction */
    case 716: /* misaligned address */
    case 717: /* invalid address space */
    case 718: /* invalid program counter */
    case 719: /* launch failed */
    case 721: /* tensor memory leaked */
    case 810: /* MPS client terminated */
    case 911: /* external device */
        return true;
    default:
        return false;
    }
}

/* What to add to the runtime's own text for an error. */
static inline const char *gpu_error_note(int code)
{
    (void)code;
    return "";
}

#endif
