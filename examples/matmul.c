/* Multiplies two matrices with CLBlast, on tonnage's buffers and queue, and checks the product.
 *
 *   matmul [OPTIONS]     such as "backend=opencl; devices=opencl:1" */
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>
#include <stdio.h>
#include <stdlib.h>
#include <tonnage/tonnage.h>

enum {
    M = 48,
    K = 80,
    N = 64
};

static void check(tonn_status status)
{
    if (status != TONN_OK) {
        fprintf(stderr, "matmul: %s\n", tonn_last_error());
        exit(1);
    }
}

typedef struct matrices {
    void *a, *b, *c; /* each a cl_mem */
} matrices;

static int launch_sgemm(const tonn_launch *launch)
{
    const matrices *on = launch->arguments;
    cl_command_queue queue = launch->native_stream;
    return CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, M, N, K, 1,
                        on->a, 0, K, on->b, 0, N, 0, on->c, 0, N, &queue, NULL);
}

static tonn_tensor upload(tonn_stream *stream, int64_t rows, int64_t columns, const void *cells,
                          size_t bytes)
{
    tonn_tensor matrix = {.struct_size = sizeof matrix};
    check(tonn_tensor_alloc(stream, TONN_FLOAT32, (int64_t[]){rows, columns}, 2, NULL, &matrix));
    check(tonn_tensor_write(stream, &matrix, cells, bytes));
    return matrix;
}

int main(int argc, char **argv)
{
    /* Small whole numbers, so that the product is exact in any order of adding. */
    static float a[M][K], b[K][N], c[M][N];
    for (int k = 0; k < K; k++) {
        for (int m = 0; m < M; m++)
            a[m][k] = (float)((3 * m + k) % 7 - 2);
        for (int n = 0; n < N; n++)
            b[k][n] = (float)((k * k + n) % 11 - 4);
    }

    tonn_context *context;
    tonn_stream *stream;
    tonn_device_info info = {.struct_size = sizeof info};
    check(tonn_open(argc > 1 ? argv[1] : "backend=opencl", &context));
    check(tonn_device_describe(tonn_device_at(context, 0), &info));
    check(tonn_device_stream(tonn_device_at(context, 0), &stream));

    const tonn_tensor left = upload(stream, M, K, a, sizeof a);
    const tonn_tensor right = upload(stream, K, N, b, sizeof b);
    const tonn_tensor product = upload(stream, M, N, c, sizeof c);
    matrices natives;
    check(tonn_buffer_native(context, left.buffer, 0, 0, &natives.a));
    check(tonn_buffer_native(context, right.buffer, 0, 0, &natives.b));
    check(tonn_buffer_native(context, product.buffer, 0, 0, &natives.c));
    const tonn_use uses[] = {{.buffer = left.buffer, .access = TONN_READS},
                             {.buffer = right.buffer, .access = TONN_READS},
                             {.buffer = product.buffer, .access = TONN_READS | TONN_WRITES}};
    check(tonn_submit(stream, &(tonn_work){.struct_size = sizeof(tonn_work),
                                           .label = "sgemm",
                                           .kernels = &(tonn_kernel){"opencl", launch_sgemm},
                                           .kernel_count = 1,
                                           .uses = uses,
                                           .use_count = 3,
                                           .arguments = &natives,
                                           .argument_bytes = sizeof natives}));
    /* These frees are safe: the memory is reused only after the multiplication has run. */
    check(tonn_free(stream, left.buffer));
    check(tonn_free(stream, right.buffer));
    check(tonn_tensor_read(stream, c, &product, sizeof c));

    int wrong = 0;
    for (int m = 0; m < M; m++)
        for (int n = 0; n < N; n++) {
            float sum = 0;
            for (int k = 0; k < K; k++)
                sum += a[m][k] * b[k][n];
            wrong += c[m][n] != sum;
        }
    printf("%d x %d times %d x %d on %s: %d cells are wrong\n", M, K, K, N, info.name, wrong);
    CLBlastClearCache(); /* its programs hold on to the device's context */
    check(tonn_close(context));
    return wrong != 0;
}
