/* CUDA arrays, plain and mipmapped. Their texels lie row after row in the device's memory. */
#pragma once
#include "cudart/api.h"
#include "textures/texture.h"

typedef struct cudaArray Array;
typedef struct cudaMipmappedArray Mipmap;

struct cudaArray {
    struct cudaChannelFormatDesc description;
    struct cudaExtent extent; /* as it was asked for, with zeros for the dimensions that it lacks */
    unsigned flags;
    EmuTexelFormat format;
    EmuImage image;
    bool is_level; /* of a mipmap, which owns it */
};

struct cudaMipmappedArray {
    unsigned level_count;
    Array *levels[EMU_MOST_LEVELS];
};

/* For copies. Each size is at least 1. */
typedef struct {
    char *bytes;
    size_t element_size, width, height, depth, pitch;
} ArrayView;

cudaError_t array_view(cudaArray_const_t array, ArrayView *view);
cudaError_t array_check(cudaArray_const_t array);
cudaError_t mipmap_check(cudaMipmappedArray_const_t mipmap);
cudaError_t format_from_description(const struct cudaChannelFormatDesc *description, EmuTexelFormat *format);
void arrays_reset(void);
