/* The C types that hold PTX's values, with names that keep translated code short. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef unsigned __int128 u128;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;
typedef float f32;
typedef double f64;

/* These are macros because -O0 inlines nothing, and a debugger would step into a function. */
/* clang-format off */
#define AS_F32(bits) ((union { u32 from; f32 to; }){(bits)}.to)
#define AS_F64(bits) ((union { u64 from; f64 to; }){(bits)}.to)
#define AS_U32(real) ((union { f32 from; u32 to; }){(real)}.to)
#define AS_U64(real) ((union { f64 from; u64 to; }){(real)}.to)
/* clang-format on */

#define HIDDEN __attribute__((visibility("hidden")))
#define VECTOR(type, count) __typeof__(type __attribute__((vector_size(sizeof(type) * (count)))))
/* An lvalue at an address that need not be aligned. */
#define UNALIGNED(type, bytes) (((struct __attribute__((packed)) { type value; } *)(bytes))->value)
