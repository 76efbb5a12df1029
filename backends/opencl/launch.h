/* Launching a kernel from source. */
#ifndef TONN_OPENCL_LAUNCH_H
#define TONN_OPENCL_LAUNCH_H

#include <tonnage/backend.h>

tonn_status tonn_cl_program_run(tonn_driver_stream *stream, const tonn_driver_run *run);

#endif
