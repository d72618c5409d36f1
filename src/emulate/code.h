/* What a link holds that the emulator has to deal with. Its strings are interned. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* An object or a member of an archive, with device code in it. */
typedef struct {
    const char *path;   /* absolute */
    const char *member; /* or NULL */
    guint place;        /* as in ObjectSymbols */
} DeviceObject;

/* A function of NVIDIA's that the host code names. */
typedef struct {
    const char *symbol;
    const char *library; /* "cudart", "cublas" */
    const char *path;    /* of the real library that the link would have used */
} LibraryCall;

typedef struct {
    GArray *objects;     /* of DeviceObject. Relocatable code counts only if a device link has taken it */
    GArray *calls;       /* of LibraryCall */
    const char *blas;    /* the shared library to compute cuBLAS's calls with, or NULL */
    const char *for_gpu; /* a shared library of the link that needs a real GPU, or NULL */
    bool is_static;      /* the link may take no shared library */
} EmulatedCode;

EmulatedCode *emulated_code_new(void);
void emulated_code_free(EmulatedCode *code);
/* The first call of that library, or NULL. */
const LibraryCall *emulated_code_calls(const EmulatedCode *code, const char *library);
