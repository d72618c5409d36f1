#include "cudart/arrays.h"

cudaError_t array_view(__attribute__((unused)) cudaArray_const_t array, __attribute__((unused)) ArrayView *view)
{
    cubuild_refuse_call("arrays");
}
