/* The fragment captures a graph that fills `output` with sevens, which is then launched. */
#include <cuda_runtime_api.h>

#include "../frame.h"

void frame(void)
{
    unsigned char result[4096];
    const size_t bytes = sizeof result;
    cudaStream_t cuda_stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    tonn_buffer output;
    assert(cudaStreamCreate(&cuda_stream) == cudaSuccess);
    assert(tonn_alloc(stream, bytes, &output) == TONN_OK && tonn_stream_sync(stream) == TONN_OK);
#include "block.c"
    assert(cudaGraphInstantiateWithFlags(&executable, graph, 0) == cudaSuccess);
    assert(cudaGraphLaunch(executable, cuda_stream) == cudaSuccess);
    assert(tonn_read(stream, result, output, 0, bytes) == TONN_OK);
    assert(result[0] == 7 && result[bytes - 1] == 7);
}
