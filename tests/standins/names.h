/* The vendor's headers, and one spelling for what CUDA and HIP agree on: GPU(Malloc). The file that
 * includes this is compiled once with FOR_HIP as 0 and once as 1. */
#ifndef STANDINS_NAMES_H
#define STANDINS_NAMES_H

#include "standins/standin.h"

#pragma GCC visibility push(default)
#if FOR_HIP
#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>
#else
#include <cuda.h>
#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>
#endif
#pragma GCC visibility pop

#if FOR_HIP
#define GPU(name) hip##name
#define GPU_TEXT(name) "hip" #name
#define GPU_BACKEND "hip"
#define GPU_STANDIN standin_hip
#define GPU_EITHER(cuda, hip) hip
#define GPU_HAS_USER_OBJECTS (HIP_VERSION >= 50300000)
#else
#define GPU(name) cuda##name
#define GPU_TEXT(name) "cuda" #name
#define GPU_BACKEND "cuda"
#define GPU_STANDIN standin_cuda
#define GPU_EITHER(cuda, hip) cuda
#define GPU_HAS_USER_OBJECTS 1
#endif

typedef GPU(Error_t) gpu_error;
typedef GPU(Stream_t) gpu_stream;
typedef GPU(Event_t) gpu_event;
typedef GPU(Graph_t) gpu_graph;
typedef GPU(GraphExec_t) gpu_executable;
typedef GPU(MemPool_t) gpu_pool;
typedef enum GPU(MemcpyKind) gpu_copy_kind;
typedef enum GPU(StreamCaptureMode) gpu_capture_mode;
typedef enum GPU(StreamCaptureStatus) gpu_capture_status;

#endif
