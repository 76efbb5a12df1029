/* What the OpenCL layer agrees on with the command and with the OpenCL plugin. */
#ifndef TONN_UTIL_LAYER_H
#define TONN_UTIL_LAYER_H

#include <stdbool.h>

/* From the library's folder. */
#define TONN_LAYER_FILE "tonnage/opencl-layer.so"

/* A copy of OPENCL_LAYERS, as the command set it. */
#define TONN_LAYER_LIST_VARIABLE "TONNAGE_RUN_LAYERS"

/* The temporary folder of `tonnage run`. The layer creates these empty files in it when it sees a
 * call, and when it starts a recording. */
#define TONN_LAYER_FOLDER_VARIABLE "TONNAGE_RUN_FOLDER"
#define TONN_LAYER_CALLED_FILE "called"
#define TONN_LAYER_RECORDED_FILE "recorded"

/* An extension function. With true, the thread's calls are tonnage's own, which has already counted
 * them, and which must see the device as it is. */
#define TONN_LAYER_MARK_FUNCTION "clMarkLibraryCallsTONNAGE"
typedef void (*tonn_layer_mark_function)(bool is_library);

#endif
