/* What CUDA and HIP do differently. A gpu_context is what a thread makes current to work on a
 * device: a CUcontext on CUDA, and the device ordinal on HIP. */
#ifndef TONN_GPU_VENDOR_H
#define TONN_GPU_VENDOR_H

#include "api.h"

/* Starts the runtime, creating no context. It may be called again. */
tonn_status tonn_vendor_start(const tonn_backend_host *host, int *device_count);

/* Adds the vendor, architecture and UUID. Returns whether the device has virtual memory. */
bool tonn_vendor_describe(int ordinal, const gpu_properties *properties,
                          tonn_driver_device_info *out);

/* Whether a device with virtual memory says that its pages can be made RDMA-capable. */
bool tonn_vendor_offers_rdma(int ordinal);
void tonn_vendor_ask_for_rdma(gpu_page_properties *properties);
/* Whether a device with virtual memory can export its pages as file descriptors. */
bool tonn_vendor_offers_descriptors(int ordinal);
void tonn_vendor_ask_for_descriptor(gpu_page_properties *properties);
/* What the import call takes for a descriptor. */
void *tonn_vendor_import_argument(int *descriptor);
/* Whether the mappings in one range may differ in size. */
bool tonn_vendor_mixes_mapping_sizes(void);
/* Call after each unmapping of pages. */
void tonn_vendor_finish_unmap(gpu_address address, size_t bytes);

/* Whether an executable graph holds the user objects of the graph that it was made from. */
bool tonn_vendor_executables_hold_user_objects(void);

/* Whether the device can be opened without creating a context. */
bool tonn_vendor_has_context(int ordinal);
/* For a device that has no context. Returns false if the figure is not known. */
bool tonn_vendor_free_bytes_without_context(int ordinal, uint64_t *out);

tonn_link tonn_vendor_link(int from, int to);

tonn_status tonn_vendor_retain_context(const tonn_backend_host *host, int ordinal,
                                       gpu_context *out);
void tonn_vendor_release_context(int ordinal);
tonn_status tonn_vendor_borrow_context(const tonn_backend_host *host, int ordinal,
                                       void *native_context, gpu_context *out);
void *tonn_vendor_native_context(gpu_context context);
/* Makes `context` current, and stores the one that was current before. */
tonn_status tonn_vendor_enter(const tonn_backend_host *host, gpu_context context,
                              gpu_context *previous);
void tonn_vendor_restore(gpu_context previous);

/* Call the functions below with the device current. */

/* `changed` is false if the access was already as wanted. */
tonn_status tonn_vendor_set_peer_access(const tonn_backend_host *host, gpu_context peer,
                                        bool wanted, bool *changed);
/* The ordinal of the device that holds an address, or -1 for host memory and unknown addresses. */
int tonn_vendor_device_at(const void *address);
/* `stream` must not be a default stream. */
bool tonn_vendor_stream_is_in(GPU(Stream_t) stream, gpu_context context);
/* Fails if the runtime would mishandle the launch of a module's kernel on the stream. */
tonn_status tonn_vendor_check_launch(const tonn_backend_host *host, GPU(Stream_t) stream);
tonn_status tonn_vendor_queue_call(const tonn_backend_host *host, GPU(Stream_t) stream,
                                   tonn_host_function function, void *user_data);

#endif
