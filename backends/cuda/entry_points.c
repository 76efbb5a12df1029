#include "gpu/api.h"

#include <pthread.h>
#include <string.h>

tonn_cuda_entry_points tonn_cuda;

static tonn_status fetch(const tonn_backend_host *host, const char *symbol, void *member)
{
    void *address = NULL;
    enum cudaDriverEntryPointQueryResult result;
#if CUDART_VERSION >= 12050
    tonn_status status = GPU_CALL(host, GetDriverEntryPointByVersion, symbol, &address, 12000,
                                  cudaEnableLegacyStream, &result);
#else
    tonn_status status =
        GPU_CALL(host, GetDriverEntryPoint, symbol, &address, cudaEnableLegacyStream, &result);
#endif
    if (status == TONN_OK && !address)
        return host->fail(TONN_UNAVAILABLE, "the NVIDIA driver lacks %s; update it", symbol);
    memcpy(member, &address, sizeof address);
    return status;
}

static tonn_status fetch_all(const tonn_backend_host *host)
{
#define ROW(name, version) {"cu" #name, &tonn_cuda.name},
    static const struct {
        const char *symbol;
        void *member;
    } rows[] = {TONN_CUDA_ENTRY_POINTS(ROW)};
#undef ROW
    tonn_status status = TONN_OK;
    for (size_t i = 0; status == TONN_OK && i < sizeof rows / sizeof rows[0]; i++)
        status = fetch(host, rows[i].symbol, rows[i].member);
    return status;
}

tonn_status tonn_cuda_fetch_entry_points(const tonn_backend_host *host)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool fetched;
    pthread_mutex_lock(&lock);
    tonn_status status = fetched ? TONN_OK : fetch_all(host);
    fetched = status == TONN_OK;
    pthread_mutex_unlock(&lock);
    return status;
}

tonn_status tonn_cuda_check(const tonn_backend_host *host, const char *call, CUresult result)
{
    if (result == CUDA_SUCCESS)
        return TONN_OK;
    const char *name = NULL, *text = NULL;
    (void)tonn_cuda.GetErrorName(result, &name);
    (void)tonn_cuda.GetErrorString(result, &text);
    return tonn_gpu_fail(host, call, (int)result, name, text);
}
