__constant float weights[3] = {1, 2, 1};

/* A 3 x 3 blur that repeats the edges. */
__kernel void stencil(__global float *out, __global const float *in, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int j = -1; j <= 1; j++)
        for (int i = -1; i <= 1; i++)
            sum += weights[j + 1] * weights[i + 1] *
                   in[clamp(y + j, 0, height - 1) * width + clamp(x + i, 0, width - 1)];
    out[y * width + x] = sum * 0.0625f;
}
