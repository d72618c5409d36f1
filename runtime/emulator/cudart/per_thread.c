/* Code compiled with --default-stream per-thread calls these twins, to which the stream 0 is the thread's own. */
#include "cudart/launch.h"
#include "cudart/stream.h"

typedef cudaStream_t Handle;
typedef enum cudaMemcpyKind Kind;

/* Makes a list of parameters, or of arguments, out of a list of types. */
#define EACH_1(f, t) f(t, a1)
#define EACH_2(f, t, ...) f(t, a2), EACH_1(f, __VA_ARGS__)
#define EACH_3(f, t, ...) f(t, a3), EACH_2(f, __VA_ARGS__)
#define EACH_4(f, t, ...) f(t, a4), EACH_3(f, __VA_ARGS__)
#define EACH_5(f, t, ...) f(t, a5), EACH_4(f, __VA_ARGS__)
#define EACH_6(f, t, ...) f(t, a6), EACH_5(f, __VA_ARGS__)
#define EACH_7(f, t, ...) f(t, a7), EACH_6(f, __VA_ARGS__)
#define EACH_8(f, t, ...) f(t, a8), EACH_7(f, __VA_ARGS__)
#define EACH_9(f, t, ...) f(t, a9), EACH_8(f, __VA_ARGS__)
#define TENTH(a, b, c, d, e, f, g, h, i, tenth, ...) tenth
#define EACH(f, ...)                                                                                                   \
    TENTH(__VA_ARGS__, EACH_9, EACH_8, EACH_7, EACH_6, EACH_5, EACH_4, EACH_3, EACH_2, EACH_1, )(f, __VA_ARGS__)
#define PARAMETER(type, name) type name
#define ARGUMENT(type, name) name

#define PER_THREAD(call, suffix, ...)                                                                                  \
    EXPORTED cudaError_t call##_##suffix(EACH(PARAMETER, __VA_ARGS__))                                                 \
    {                                                                                                                  \
        default_stream_is_per_thread = true;                                                                           \
        cudaError_t error = call(EACH(ARGUMENT, __VA_ARGS__));                                                         \
        default_stream_is_per_thread = false;                                                                          \
        return error;                                                                                                  \
    }

PER_THREAD(__cudaLaunchKernel, ptsz, const void *, dim3, dim3, void **, size_t, Handle)
PER_THREAD(cudaEventRecordWithFlags, ptsz, cudaEvent_t, Handle, unsigned)
PER_THREAD(cudaEventRecord, ptsz, cudaEvent_t, Handle)
PER_THREAD(cudaFreeAsync, ptsz, void *, Handle)
PER_THREAD(cudaGraphInstantiateWithParams, ptsz, cudaGraphExec_t *, cudaGraph_t, cudaGraphInstantiateParams *)
PER_THREAD(cudaGraphLaunch, ptsz, cudaGraphExec_t, Handle)
PER_THREAD(cudaGraphUpload, ptsz, cudaGraphExec_t, Handle)
PER_THREAD(cudaLaunchCooperativeKernel, ptsz, const void *, dim3, dim3, void **, size_t, Handle)
PER_THREAD(cudaLaunchHostFunc, ptsz, Handle, cudaHostFn_t, void *)
PER_THREAD(cudaLaunchKernelExC, ptsz, const cudaLaunchConfig_t *, const void *, void **)
PER_THREAD(cudaLaunchKernel, ptsz, const void *, dim3, dim3, void **, size_t, Handle)
PER_THREAD(cudaMallocAsync, ptsz, void **, size_t, Handle)
PER_THREAD(cudaMallocFromPoolAsync, ptsz, void **, size_t, cudaMemPool_t, Handle)
PER_THREAD(cudaMemcpy2DArrayToArray, ptds, cudaArray_t, size_t, size_t, cudaArray_const_t, size_t, size_t, size_t,
           size_t, Kind)
PER_THREAD(cudaMemcpy2DAsync, ptsz, void *, size_t, const void *, size_t, size_t, size_t, Kind, Handle)
PER_THREAD(cudaMemcpy2DFromArrayAsync, ptsz, void *, size_t, cudaArray_const_t, size_t, size_t, size_t, size_t, Kind,
           Handle)
PER_THREAD(cudaMemcpy2DFromArray, ptds, void *, size_t, cudaArray_const_t, size_t, size_t, size_t, size_t, Kind)
PER_THREAD(cudaMemcpy2DToArrayAsync, ptsz, cudaArray_t, size_t, size_t, const void *, size_t, size_t, size_t, Kind,
           Handle)
PER_THREAD(cudaMemcpy2DToArray, ptds, cudaArray_t, size_t, size_t, const void *, size_t, size_t, size_t, Kind)
PER_THREAD(cudaMemcpy2D, ptds, void *, size_t, const void *, size_t, size_t, size_t, Kind)
PER_THREAD(cudaMemcpy3DAsync, ptsz, const struct cudaMemcpy3DParms *, Handle)
PER_THREAD(cudaMemcpy3DPeerAsync, ptsz, const struct cudaMemcpy3DPeerParms *, Handle)
PER_THREAD(cudaMemcpy3DPeer, ptds, const struct cudaMemcpy3DPeerParms *)
PER_THREAD(cudaMemcpy3D, ptds, const struct cudaMemcpy3DParms *)
PER_THREAD(cudaMemcpyArrayToArray, ptds, cudaArray_t, size_t, size_t, cudaArray_const_t, size_t, size_t, size_t, Kind)
PER_THREAD(cudaMemcpyAsync, ptsz, void *, const void *, size_t, Kind, Handle)
PER_THREAD(cudaMemcpyFromArrayAsync, ptsz, void *, cudaArray_const_t, size_t, size_t, size_t, Kind, Handle)
PER_THREAD(cudaMemcpyFromArray, ptds, void *, cudaArray_const_t, size_t, size_t, size_t, Kind)
PER_THREAD(cudaMemcpyFromSymbolAsync, ptsz, void *, const void *, size_t, size_t, Kind, Handle)
PER_THREAD(cudaMemcpyFromSymbol, ptds, void *, const void *, size_t, size_t, Kind)
PER_THREAD(cudaMemcpyToArrayAsync, ptsz, cudaArray_t, size_t, size_t, const void *, size_t, Kind, Handle)
PER_THREAD(cudaMemcpyToArray, ptds, cudaArray_t, size_t, size_t, const void *, size_t, Kind)
PER_THREAD(cudaMemcpyToSymbolAsync, ptsz, const void *, const void *, size_t, size_t, Kind, Handle)
PER_THREAD(cudaMemcpyToSymbol, ptds, const void *, const void *, size_t, size_t, Kind)
PER_THREAD(cudaMemcpy, ptds, void *, const void *, size_t, Kind)
PER_THREAD(cudaMemset2DAsync, ptsz, void *, size_t, int, size_t, size_t, Handle)
PER_THREAD(cudaMemset2D, ptds, void *, size_t, int, size_t, size_t)
PER_THREAD(cudaMemset3DAsync, ptsz, struct cudaPitchedPtr, int, struct cudaExtent, Handle)
PER_THREAD(cudaMemset3D, ptds, struct cudaPitchedPtr, int, struct cudaExtent)
PER_THREAD(cudaMemsetAsync, ptsz, void *, int, size_t, Handle)
PER_THREAD(cudaMemset, ptds, void *, int, size_t)
PER_THREAD(cudaStreamAddCallback, ptsz, Handle, cudaStreamCallback_t, void *, unsigned)
PER_THREAD(cudaStreamAttachMemAsync, ptsz, Handle, void *, size_t, unsigned)
PER_THREAD(cudaStreamBeginCapture, ptsz, Handle, enum cudaStreamCaptureMode)
PER_THREAD(cudaStreamCopyAttributes, ptsz, Handle, Handle)
PER_THREAD(cudaStreamEndCapture, ptsz, Handle, cudaGraph_t *)
PER_THREAD(cudaStreamGetAttribute, ptsz, Handle, cudaLaunchAttributeID, cudaLaunchAttributeValue *)
PER_THREAD(cudaStreamGetFlags, ptsz, Handle, unsigned *)
PER_THREAD(cudaStreamGetId, ptsz, Handle, unsigned long long *)
PER_THREAD(cudaStreamGetPriority, ptsz, Handle, int *)
PER_THREAD(cudaStreamIsCapturing, ptsz, Handle, enum cudaStreamCaptureStatus *)
PER_THREAD(cudaStreamQuery, ptsz, Handle)
PER_THREAD(cudaStreamSetAttribute, ptsz, Handle, cudaLaunchAttributeID, const cudaLaunchAttributeValue *)
PER_THREAD(cudaStreamSynchronize, ptsz, Handle)
PER_THREAD(cudaStreamWaitEvent, ptsz, Handle, cudaEvent_t, unsigned)

#if CUDART_VERSION >= 12030
PER_THREAD(cudaStreamBeginCaptureToGraph, ptsz, Handle, cudaGraph_t, const cudaGraphNode_t *, const cudaGraphEdgeData *,
           size_t, enum cudaStreamCaptureMode)
#endif
#if CUDART_VERSION >= 12080
PER_THREAD(cudaStreamGetDevice, ptsz, Handle, int *)
#endif
#if CUDART_VERSION >= 13000
PER_THREAD(cudaMemcpyBatchAsync, ptsz, void *const *, const void *const *, const size_t *, size_t,
           struct cudaMemcpyAttributes *, size_t *, size_t, Handle)
PER_THREAD(cudaMemPrefetchAsync, ptsz, const void *, size_t, struct cudaMemLocation, unsigned, Handle)
PER_THREAD(cudaStreamGetCaptureInfo, ptsz, Handle, enum cudaStreamCaptureStatus *, unsigned long long *, cudaGraph_t *,
           const cudaGraphNode_t **, const cudaGraphEdgeData **, size_t *)
PER_THREAD(cudaStreamUpdateCaptureDependencies, ptsz, Handle, cudaGraphNode_t *, const cudaGraphEdgeData *, size_t,
           unsigned)
#else
PER_THREAD(cudaMemPrefetchAsync, ptsz, const void *, size_t, int, Handle)
PER_THREAD(cudaMemPrefetchAsync_v2, ptsz, const void *, size_t, struct cudaMemLocation, unsigned, Handle)
PER_THREAD(cudaStreamGetCaptureInfo_v2, ptsz, Handle, enum cudaStreamCaptureStatus *, unsigned long long *,
           cudaGraph_t *, const cudaGraphNode_t **, size_t *)
PER_THREAD(cudaStreamGetCaptureInfo_v3, ptsz, Handle, enum cudaStreamCaptureStatus *, unsigned long long *,
           cudaGraph_t *, const cudaGraphNode_t **, const cudaGraphEdgeData **, size_t *)
PER_THREAD(cudaStreamUpdateCaptureDependencies, ptsz, Handle, cudaGraphNode_t *, size_t, unsigned)
PER_THREAD(cudaStreamUpdateCaptureDependencies_v2, ptsz, Handle, cudaGraphNode_t *, const cudaGraphEdgeData *, size_t,
           unsigned)
#endif
