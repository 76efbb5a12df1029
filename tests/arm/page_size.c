/* Prints the machine, and its page size both as reported and as measured. */
#include <stdio.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    SPAN_BYTES = 1 << 20
};

/* How much of a mapping is lost when access to its first byte is taken away. */
static long measure_page(void)
{
    int ends[2];
    char *span = mmap(NULL, SPAN_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (span == MAP_FAILED || mprotect(span, 1, PROT_NONE) != 0 || pipe(ends) != 0)
        return 0;
    long offset = 0;
    while (offset < SPAN_BYTES && write(ends[1], span + offset, 1) != 1)
        offset += 1024;
    return offset;
}

int main(void)
{
    struct utsname system;
    if (uname(&system) != 0)
        return 1;
    printf("%s: pages of %ld bytes, measured as %ld\n", system.machine, sysconf(_SC_PAGESIZE),
           measure_page());
    return 0;
}
