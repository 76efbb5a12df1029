/* UMF's disjoint pool, set to pool every size and never to give a slab back, over a provider of
 * bare addresses. Tracking is off, as it can be for a caller that knows each block's pool. */
#include <stdlib.h>

#include <umf/memory_provider_ops.h>
#include <umf/pools/pool_disjoint.h>

#include "allocator.h"
#include "support.h"

enum {
    PAGE_BYTES = 4096,
    SLAB_BYTES = 64 << 10,
    LEAST_BYTES = 256
};

static umf_result_t provider_open(const void *parameters, void **provider)
{
    (void)parameters;
    uint64_t *next = zeroed(1, sizeof *next);
    *next = UINT64_C(1) << 44;
    *provider = next;
    return UMF_RESULT_SUCCESS;
}

static umf_result_t provider_close(void *provider)
{
    free(provider);
    return UMF_RESULT_SUCCESS;
}

static umf_result_t provider_alloc(void *provider, size_t bytes, size_t alignment, void **out)
{
    uint64_t *next = provider;
    uint64_t unit = alignment > PAGE_BYTES ? alignment : PAGE_BYTES;
    uint64_t address = (*next + unit - 1) / unit * unit;
    *next = address + bytes;
    *out = (void *)(uintptr_t)address;
    return UMF_RESULT_SUCCESS;
}

static umf_result_t provider_free(void *provider, void *pointer, size_t bytes)
{
    (void)provider, (void)pointer, (void)bytes;
    return UMF_RESULT_SUCCESS;
}

static umf_result_t provider_error(void *provider, const char **message, int32_t *error)
{
    (void)provider;
    *message = "";
    *error = 0;
    return UMF_RESULT_SUCCESS;
}

static umf_result_t provider_best_page(void *provider, size_t bytes, size_t *page_bytes)
{
    (void)provider, (void)bytes;
    *page_bytes = PAGE_BYTES;
    return UMF_RESULT_SUCCESS;
}

static umf_result_t provider_least_page(void *provider, const void *pointer, size_t *page_bytes)
{
    (void)pointer;
    return provider_best_page(provider, 0, page_bytes);
}

static umf_result_t provider_name(void *provider, const char **name)
{
    (void)provider;
    *name = "addresses";
    return UMF_RESULT_SUCCESS;
}

static void check(umf_result_t result)
{
    if (result != UMF_RESULT_SUCCESS)
        die("UMF gave error %d", (int)result);
}

static void *open_umf(uint64_t capacity_bytes)
{
    (void)capacity_bytes; /* it has no limit: size classes need several times the live bytes */
    static const umf_memory_provider_ops_t operations = {
        .version = UMF_PROVIDER_OPS_VERSION_CURRENT,
        .initialize = provider_open,
        .finalize = provider_close,
        .alloc = provider_alloc,
        .free = provider_free,
        .get_last_native_error = provider_error,
        .get_recommended_page_size = provider_best_page,
        .get_min_page_size = provider_least_page,
        .get_name = provider_name,
    };
    umf_memory_provider_handle_t provider;
    umf_disjoint_pool_params_handle_t parameters;
    umf_memory_pool_handle_t pool;
    check(umfMemoryProviderCreate(&operations, NULL, &provider));
    check(umfDisjointPoolParamsCreate(&parameters));
    check(umfDisjointPoolParamsSetSlabMinSize(parameters, SLAB_BYTES));
    check(umfDisjointPoolParamsSetMinBucketSize(parameters, LEAST_BYTES));
    check(umfDisjointPoolParamsSetMaxPoolableSize(parameters, (size_t)1 << 31)); /* its maximum */
    check(umfDisjointPoolParamsSetCapacity(parameters, SIZE_MAX));
    check(umfPoolCreate(umfDisjointPoolOps(), provider, parameters,
                        UMF_POOL_CREATE_FLAG_OWN_PROVIDER | UMF_POOL_CREATE_FLAG_DISABLE_TRACKING,
                        &pool));
    check(umfDisjointPoolParamsDestroy(parameters));
    return pool;
}

static void close_umf(void *pool)
{
    check(umfPoolDestroy(pool));
}

static bool allocate(void *pool, uint64_t bytes, uint64_t *handle)
{
    *handle = (uintptr_t)umfPoolMalloc(pool, bytes);
    return *handle != 0;
}

static bool release(void *pool, uint64_t bytes, uint64_t handle)
{
    (void)bytes;
    return umfPoolFree(pool, (void *)(uintptr_t)handle) == UMF_RESULT_SUCCESS;
}

static bool play(void *pool, const step *first, const step *end, uint64_t *handles)
{
    return play_steps(pool, first, end, handles, allocate, release);
}

static uint64_t address(void *pool, uint64_t handle)
{
    (void)pool;
    return handle;
}

const allocator bench_umf = {"umf", open_umf, close_umf, play, address};
