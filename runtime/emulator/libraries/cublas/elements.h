/* The types of cuBLAS's elements, and access to one of any type. */
#pragma once
#include <complex.h>
#undef I
#include <library_types.h>
#include <stdbool.h>
#include <stddef.h>

typedef double _Complex Number;

/* X(the letter in a function's name, the C type, its cudaDataType, the type of a real part) */
#define EACH_REAL_TYPE(X) X(S, float, CUDA_R_32F, float) X(D, double, CUDA_R_64F, double)
#define EACH_COMPLEX_TYPE(X) X(C, cuComplex, CUDA_C_32F, float) X(Z, cuDoubleComplex, CUDA_C_64F, double)
#define EACH_TYPE(X) EACH_REAL_TYPE(X) EACH_COMPLEX_TYPE(X)

/* Zero for a type that is not supported. */
size_t type_size(cudaDataType type);
bool type_is_complex(cudaDataType type);
cudaDataType type_of_parts(cudaDataType type);
/* What starts the name of a BLAS routine for it; zero if there are none. */
char type_letter(cudaDataType type);

Number element_load(cudaDataType type, const void *array, size_t index);
void element_store(cudaDataType type, void *array, size_t index, Number value);
/* |re| + |im|, by which BLAS compares elements. */
double element_magnitude(Number value);
