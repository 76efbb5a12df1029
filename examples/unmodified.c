/* A plain OpenCL program for `tonnage run`; it knows nothing of tonnage. It creates buffers of
 * 16 MiB until it has ten or is refused, and forgets to release the first. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

int main(void)
{
    cl_platform_id platform;
    cl_device_id device;
    cl_ulong memory_bytes;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) ||
        clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory_bytes, &memory_bytes,
                        NULL)) {
        fputs("there is no OpenCL device\n", stderr);
        return 1;
    }
    printf("The device has %llu MiB.\n", (unsigned long long)(memory_bytes >> 20));

    cl_int error;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    cl_mem buffers[10];
    int count = 0;
    while (count < 10 && error == CL_SUCCESS) {
        buffers[count] = clCreateBuffer(context, CL_MEM_READ_WRITE, 16 << 20, NULL, &error);
        count += error == CL_SUCCESS;
    }
    printf("It gave %d buffers, and the last status was %d.\n", count, error);
    fflush(stdout);

    while (count > 1)
        clReleaseMemObject(buffers[--count]);
    clReleaseContext(context);
    return 0;
}
