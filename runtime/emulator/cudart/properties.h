/* What the emulated GPU says of itself. Its limits are those of a real one of the same architecture. */
#pragma once
#include "cudart/api.h"

/* The device takes on the newest architecture among the program's modules. */
void properties_admit_architecture(unsigned architecture);
const struct cudaDeviceProp *device_properties(void);
