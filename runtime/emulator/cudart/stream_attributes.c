/* What a program can ask of a stream. Priorities and the other attributes are hints, which are only kept. */
#include "cudart/stream.h"

#include <string.h>

static cudaError_t find_to_ask(cudaStream_t handle, const void *answer, Stream **stream)
{
    REQUIRE(answer, cudaErrorInvalidValue);
    return stream_find(handle, stream);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    API_CALL;
    if (least)
        *least = LEAST_PRIORITY;
    if (greatest)
        *greatest = GREATEST_PRIORITY;
    return cudaSuccess;
}

cudaError_t cudaStreamGetPriority(cudaStream_t handle, int *priority)
{
    API_CALL;
    Stream *stream;
    TRY(find_to_ask(handle, priority, &stream));
    *priority = stream->attributes[cudaLaunchAttributePriority].priority;
    return cudaSuccess;
}

cudaError_t cudaStreamGetFlags(cudaStream_t handle, unsigned *flags)
{
    API_CALL;
    Stream *stream;
    TRY(find_to_ask(handle, flags, &stream));
    *flags = stream->flags;
    return cudaSuccess;
}

cudaError_t cudaStreamGetId(cudaStream_t handle, unsigned long long *id)
{
    API_CALL;
    Stream *stream;
    TRY(find_to_ask(handle, id, &stream));
    *id = stream->id;
    return cudaSuccess;
}

#if CUDART_VERSION >= 12080
cudaError_t cudaStreamGetDevice(cudaStream_t handle, int *device)
{
    API_CALL;
    Stream *stream;
    TRY(find_to_ask(handle, device, &stream));
    *device = 0;
    return cudaSuccess;
}
#endif

static bool is_stream_attribute(cudaLaunchAttributeID id)
{
    return id == cudaLaunchAttributeAccessPolicyWindow || id == cudaLaunchAttributeSynchronizationPolicy ||
           (id >= cudaLaunchAttributePriority && id <= cudaLaunchAttributeMemSyncDomain);
}

cudaError_t cudaStreamGetAttribute(cudaStream_t handle, cudaLaunchAttributeID id, cudaLaunchAttributeValue *value)
{
    API_CALL;
    Stream *stream;
    TRY(find_to_ask(handle, value, &stream));
    REQUIRE(is_stream_attribute(id), cudaErrorInvalidValue);
    *value = stream->attributes[id];
    return cudaSuccess;
}

cudaError_t cudaStreamSetAttribute(cudaStream_t handle, cudaLaunchAttributeID id, const cudaLaunchAttributeValue *value)
{
    API_CALL;
    Stream *stream;
    TRY(find_to_ask(handle, value, &stream));
    REQUIRE(is_stream_attribute(id), cudaErrorInvalidValue);
    stream->attributes[id] = *value;
    return cudaSuccess;
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to_handle, cudaStream_t from_handle)
{
    API_CALL;
    Stream *to, *from;
    TRY(stream_find(to_handle, &to));
    TRY(stream_find(from_handle, &from));
    memmove(to->attributes, from->attributes, sizeof to->attributes);
    return cudaSuccess;
}
