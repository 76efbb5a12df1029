/* holder OPTIONS SIZE: holds that much of each device until its standard input ends. */
#include <stdio.h>
#include <tonnage/tonnage.h>

int main(int argc, char **argv)
{
    tonn_context *context = NULL;
    uint64_t bytes = 0;
    bool holds = argc == 3 && tonn_size_parse(argv[2], &bytes) == TONN_OK &&
                 tonn_open(argv[1], &context) == TONN_OK;
    for (size_t i = 0; holds && i < tonn_device_count(context); i++)
        holds = tonn_device_reserve(tonn_device_at(context, i), bytes) == TONN_OK;
    puts(holds ? "ready" : tonn_last_error());
    fflush(stdout);
    while (holds && getchar() != EOF)
        continue;
    return tonn_close(context) != TONN_OK || !holds;
}
