/* Preloaded, it has other programs hold 101 MiB of the CUDA stand-in's second device. */
#include "standins/standin.h"

__attribute__((constructor)) static void occupy(void)
{
    standin_cuda()->set_foreign_bytes(1, 101 << 20);
}
