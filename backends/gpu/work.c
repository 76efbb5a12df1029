#include "work.h"

#include "stream.h"

#include <string.h>

/* Older ROCm refuses a copy or a memset that crosses from one mapping into the next, so a refused
 * call is retried page by page. Page boundaries lie at the offsets that are multiples of the page
 * size. */

static uint64_t bytes_in_page(const tonn_driver_device *device, uint64_t offset, uint64_t bytes)
{
    uint64_t rest = device->page_bytes - offset % device->page_bytes;
    return rest < bytes ? rest : bytes;
}

static bool may_work_by_pages(const tonn_driver_device *device, tonn_status status, uint64_t offset,
                              uint64_t bytes)
{
    return !GPU_WORK_SPANS_PAGES && status == TONN_DRIVER_ERROR && device->page_bytes &&
           bytes_in_page(device, offset, bytes) < bytes;
}

/* Ends work that took several calls. The core assumes that a failure leaves nothing queued, so this
 * waits for the calls that succeeded. A capture has queued none, and a wait would invalidate it. */
static tonn_status drain_if_failed(const tonn_driver_stream *stream, tonn_status status)
{
    enum GPU(StreamCaptureStatus) state = GPU(StreamCaptureStatusNone);
    if (status != TONN_OK && GPU_QUIET(StreamIsCapturing, stream->native, &state) &&
        state == GPU(StreamCaptureStatusNone))
        GPU_QUIET(StreamSynchronize, stream->native);
    return status;
}

static tonn_status transfer(const tonn_driver_stream *stream, char *dst, uint64_t dst_offset,
                            const char *src, uint64_t src_offset, uint64_t bytes,
                            enum GPU(MemcpyKind) kind)
{
    const tonn_driver_device *device = stream->device;
    tonn_status status = GPU_CALL(device->host, MemcpyAsync, dst + dst_offset, src + src_offset,
                                  bytes, kind, stream->native);
    if (!may_work_by_pages(device, status, dst_offset, bytes) &&
        !may_work_by_pages(device, status, src_offset, bytes))
        return status;
    status = TONN_OK;
    for (uint64_t done = 0, step; status == TONN_OK && done < bytes; done += step) {
        step = bytes_in_page(device, dst_offset + done, bytes - done);
        step = bytes_in_page(device, src_offset + done, step);
        status = GPU_CALL(device->host, MemcpyAsync, dst + dst_offset + done,
                          src + src_offset + done, step, kind, stream->native);
    }
    return drain_if_failed(stream, status);
}

tonn_status tonn_gpu_write(tonn_driver_stream *stream, const tonn_driver_location *dst,
                           const tonn_driver_location *src, uint64_t bytes)
{
    return GPU_ON(stream->device, transfer(stream, dst->handle, dst->offset, src->address, 0, bytes,
                                           GPU(MemcpyHostToDevice)));
}

tonn_status tonn_gpu_read(tonn_driver_stream *stream, const tonn_driver_location *dst,
                          const tonn_driver_location *src, uint64_t bytes)
{
    return GPU_ON(stream->device, transfer(stream, dst->address, 0, src->handle, src->offset, bytes,
                                           GPU(MemcpyDeviceToHost)));
}

/* Addresses are unified, so this is also the peer copy. The *MemcpyPeer calls name devices, and so
 * would create the primary context of one that runs in a lent context. */
tonn_status tonn_gpu_copy(tonn_driver_stream *stream, const tonn_driver_location *dst,
                          const tonn_driver_location *src, uint64_t bytes)
{
    return GPU_ON(stream->device, transfer(stream, dst->handle, dst->offset, src->handle,
                                           src->offset, bytes, GPU(MemcpyDeviceToDevice)));
}

static tonn_status transfer_rows(const tonn_driver_stream *stream, const tonn_driver_location *dst,
                                 const tonn_driver_location *src, uint64_t row_bytes,
                                 uint64_t row_count)
{
    enum GPU(MemcpyKind) kind = dst->on_host   ? GPU(MemcpyDeviceToHost)
                                : src->on_host ? GPU(MemcpyHostToDevice)
                                               : GPU(MemcpyDeviceToDevice);
    GPU(Error_t)
    error = GPU(Memcpy2DAsync)(dst->address, dst->pitch, src->address, src->pitch, row_bytes,
                               row_count, kind, stream->native);
    tonn_status status = tonn_gpu_check(stream->device->host, GPU_PREFIX "Memcpy2DAsync", error);
    /* A driver may refuse a pitch that it did not choose. */
    bool is_declined = error == GPU(ErrorInvalidPitchValue) || error == GPU(ErrorInvalidValue);
    return is_declined ? TONN_UNSUPPORTED : status;
}

tonn_status tonn_gpu_copy_rows(tonn_driver_stream *stream, const tonn_driver_location *dst,
                               const tonn_driver_location *src, uint64_t row_bytes,
                               uint64_t row_count)
{
    /* The driver's own refusal could invalidate a capture. */
    uint64_t longest = stream->device->longest_pitch_bytes;
    if (longest && (dst->pitch > longest || src->pitch > longest))
        return stream->device->host->fail(TONN_UNSUPPORTED,
                                          "the pitch is beyond the driver's limit");
    return GPU_ON(stream->device, transfer_rows(stream, dst, src, row_bytes, row_count));
}

/* `period` is 1, 2 or 4. */
static tonn_status set(const tonn_driver_stream *stream, char *at, const char *pattern,
                       size_t period, uint64_t bytes)
{
    const tonn_backend_host *host = stream->device->host;
    if (period == 1)
        return GPU_CALL(host, MemsetAsync, at, (unsigned char)*pattern, bytes, stream->native);
    if (period == 2) {
        unsigned short half;
        memcpy(&half, pattern, sizeof half);
        return GPU_DRIVER_CALL(host, MemsetD16Async, (gpu_address)at, half, bytes / sizeof half,
                               stream->native);
    }
    gpu_word word;
    memcpy(&word, pattern, sizeof word);
    return GPU_DRIVER_CALL(host, MemsetD32Async, (gpu_address)at, word, bytes / sizeof word,
                           stream->native);
}

/* The drivers set at most four bytes at a time, so a wider pattern is set once and then doubled. */
static tonn_status fill_by_doubling(const tonn_driver_stream *stream, char *memory, uint64_t offset,
                                    const char *pattern, size_t pattern_bytes, uint64_t bytes)
{
    tonn_status status = TONN_OK;
    for (size_t i = 0; status == TONN_OK && i < pattern_bytes; i += sizeof(gpu_word))
        status = set(stream, memory + offset + i, pattern + i, sizeof(gpu_word), sizeof(gpu_word));
    for (uint64_t filled = pattern_bytes; status == TONN_OK && filled < bytes; filled *= 2)
        status =
            transfer(stream, memory, offset + filled, memory, offset,
                     filled < bytes - filled ? filled : bytes - filled, GPU(MemcpyDeviceToDevice));
    return drain_if_failed(stream, status);
}

static tonn_status fill(const tonn_driver_stream *stream, char *memory, uint64_t offset,
                        const char *pattern, size_t period, uint64_t bytes)
{
    while (period > 1 && memcmp(pattern, pattern + period / 2, period / 2) == 0)
        period /= 2;
    if (period > sizeof(gpu_word))
        return fill_by_doubling(stream, memory, offset, pattern, period, bytes);
    tonn_status status = set(stream, memory + offset, pattern, period, bytes);
    if (!may_work_by_pages(stream->device, status, offset, bytes))
        return status;
    status = TONN_OK;
    for (uint64_t done = 0, step; status == TONN_OK && done < bytes; done += step) {
        step = bytes_in_page(stream->device, offset + done, bytes - done);
        status = set(stream, memory + offset + done, pattern, period, step);
    }
    return drain_if_failed(stream, status);
}

tonn_status tonn_gpu_fill(tonn_driver_stream *stream, const tonn_driver_location *dst,
                          const void *pattern, size_t pattern_bytes, uint64_t bytes)
{
    return GPU_ON(stream->device,
                  fill(stream, dst->handle, dst->offset, pattern, pattern_bytes, bytes));
}

tonn_status tonn_gpu_call(tonn_driver_stream *stream, tonn_host_function function, void *user_data)
{
    const tonn_driver_device *device = stream->device;
    return GPU_ON(device,
                  tonn_vendor_queue_call(device->host, stream->native, function, user_data));
}

tonn_status tonn_gpu_stream_launch(tonn_driver_stream *stream, const tonn_driver_launch *launch)
{
    return GPU_ON(stream->device, (tonn_gpu_call_back(launch->run, launch->user_data), TONN_OK));
}
