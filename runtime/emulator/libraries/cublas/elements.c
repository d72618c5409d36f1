#include "libraries/cublas/elements.h"

#include "instructions/rounding.h"

#include <math.h>

size_t type_size(cudaDataType type)
{
    switch (type) {
    case CUDA_R_8I:
        return 1;
    case CUDA_R_16F:
    case CUDA_R_16BF:
        return 2;
    case CUDA_R_32I:
    case CUDA_R_32F:
        return 4;
    case CUDA_R_64F:
    case CUDA_C_32F:
        return 8;
    case CUDA_C_64F:
        return 16;
    default:
        return 0;
    }
}

bool type_is_complex(cudaDataType type)
{
    return type == CUDA_C_32F || type == CUDA_C_64F;
}

cudaDataType type_of_parts(cudaDataType type)
{
    return type == CUDA_C_32F ? CUDA_R_32F : type == CUDA_C_64F ? CUDA_R_64F : type;
}

char type_letter(cudaDataType type)
{
    return type == CUDA_R_32F   ? 's'
           : type == CUDA_R_64F ? 'd'
           : type == CUDA_C_32F ? 'c'
           : type == CUDA_C_64F ? 'z'
                                : 0;
}

Number element_load(cudaDataType type, const void *array, size_t index)
{
    switch (type) {
    case CUDA_R_8I:
        return ((const int8_t *)array)[index];
    case CUDA_R_16F:
        return emu_widen_f16(((const uint16_t *)array)[index]);
    case CUDA_R_16BF:
        return emu_widen_bf16(((const uint16_t *)array)[index]);
    case CUDA_R_32I:
        return ((const int32_t *)array)[index];
    case CUDA_R_32F:
        return ((const float *)array)[index];
    case CUDA_R_64F:
        return ((const double *)array)[index];
    case CUDA_C_32F:
        return ((const float _Complex *)array)[index];
    default:
        return ((const Number *)array)[index];
    }
}

void element_store(cudaDataType type, void *array, size_t index, Number value)
{
    if (type == CUDA_R_16F || type == CUDA_R_16BF)
        ((uint16_t *)array)[index] = emu_narrow(creal(value), type == CUDA_R_16F ? EMU_F16 : EMU_BF16, EMU_RN, false);
    else if (type == CUDA_R_32I)
        ((int32_t *)array)[index] = (int32_t)(int64_t)creal(value);
    else if (type == CUDA_R_32F)
        ((float *)array)[index] = (float)creal(value);
    else if (type == CUDA_R_64F)
        ((double *)array)[index] = creal(value);
    else if (type == CUDA_C_32F)
        ((float _Complex *)array)[index] = (float _Complex)value;
    else
        ((Number *)array)[index] = value;
}

double element_magnitude(Number value)
{
    return fabs(creal(value)) + fabs(cimag(value));
}
