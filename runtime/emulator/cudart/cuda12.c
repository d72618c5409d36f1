/* The calls that CUDA 13 dropped or gave more parameters. */
#include "cudart/releases.h"

#if CUDART_VERSION < 13000

typedef cudaGraphNode_t NodeHandle;

cudaError_t cudaThreadExit(void)
{
    return cudaDeviceReset();
}

cudaError_t cudaThreadSynchronize(void)
{
    return cudaDeviceSynchronize();
}

cudaError_t cudaThreadSetLimit(enum cudaLimit limit, size_t value)
{
    return cudaDeviceSetLimit(limit, value);
}

cudaError_t cudaThreadGetLimit(size_t *value, enum cudaLimit limit)
{
    return cudaDeviceGetLimit(value, limit);
}

cudaError_t cudaThreadSetCacheConfig(enum cudaFuncCache preference)
{
    return cudaDeviceSetCacheConfig(preference);
}

cudaError_t cudaThreadGetCacheConfig(enum cudaFuncCache *preference)
{
    return cudaDeviceGetCacheConfig(preference);
}

static struct cudaMemLocation location_of(int device)
{
    return (struct cudaMemLocation){
        .type = device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, .id = device};
}

cudaError_t cudaMemAdvise(const void *pointer, size_t size, enum cudaMemoryAdvise advice, int device)
{
    return cudaMemAdvise_v2(pointer, size, advice, location_of(device));
}

cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t size, int device, cudaStream_t stream)
{
    return cudaMemPrefetchAsync_v2(pointer, size, location_of(device), 0, stream);
}

cudaError_t cudaStreamGetCaptureInfo_v2(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                        unsigned long long *id, cudaGraph_t *graph, const NodeHandle **dependencies,
                                        size_t *count)
{
    return cudaStreamGetCaptureInfo_v3(stream, status, id, graph, dependencies, NULL, count);
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, NodeHandle *dependencies, size_t count,
                                                unsigned flags)
{
    return cudaStreamUpdateCaptureDependencies_v2(stream, dependencies, NULL, count, flags);
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, NodeHandle *from, NodeHandle *to, size_t *count)
{
    return cudaGraphGetEdges_v2(graph, from, to, NULL, count);
}

cudaError_t cudaGraphNodeGetDependencies(NodeHandle node, NodeHandle *array, size_t *count)
{
    return cudaGraphNodeGetDependencies_v2(node, array, NULL, count);
}

cudaError_t cudaGraphNodeGetDependentNodes(NodeHandle node, NodeHandle *array, size_t *count)
{
    return cudaGraphNodeGetDependentNodes_v2(node, array, NULL, count);
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const NodeHandle *from, const NodeHandle *to, size_t count)
{
    return cudaGraphAddDependencies_v2(graph, from, to, NULL, count);
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const NodeHandle *from, const NodeHandle *to, size_t count)
{
    return cudaGraphRemoveDependencies_v2(graph, from, to, NULL, count);
}

#if CUDART_VERSION >= 12020
cudaError_t cudaGraphAddNode(NodeHandle *added, cudaGraph_t graph, const NodeHandle *dependencies, size_t count,
                             struct cudaGraphNodeParams *parameters)
{
    return cudaGraphAddNode_v2(added, graph, dependencies, NULL, count, parameters);
}
#endif

#endif
