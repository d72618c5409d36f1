/* Floating-point operands. Whatever its format, a value is computed as a C expression of type f32 or f64. */
#pragma once
#include "emulate/translate/emitter.h"

typedef struct {
    IrType type;
    guint count;          /* of the values that a register packs */
    guint bits;           /* of each */
    const char *name;     /* of its EmuFormat */
    const char *widening; /* the function that makes an f32 of its bits; NULL if C has the type */
} RealFormat;

/* NULL if the type is not floating. */
const RealFormat *real_format(IrType type);

/* The modifiers that say how a value is read and written. */
typedef struct {
    const RealFormat *format;
    const char *rounding; /* an EmuRounding, or NULL for the nearest */
    bool flushes, saturates, relu, is_finite;
    bool is_from_f64; /* It is converted from f64, so it is not rounded yet, and a NaN keeps its payload. */
} RealMode;

/* Takes the next type, and .ftz. Refuses a type that is not floating, and then gives f32. */
RealMode take_real_mode(Emitter *emitter);
/* Takes .rn, .rz, .rm or .rp, and .sat, .relu and .satfinite. */
void take_real_rounding(Emitter *emitter, RealMode *mode);

/* Element `index` of an expression whose type is emit_c_type(mode->format->type). */
const char *real_element(Emitter *emitter, const RealMode *mode, const char *value, guint index);
const char *real_source(Emitter *emitter, const RealMode *mode, guint operand, guint index);
/* The reverse: rounds and packs a value for each element. One that is to be rounded is exact, or rounded to odd. */
const char *real_encoded(Emitter *emitter, const RealMode *mode, const char *const *values);
/* Writes that to the first operand, with the NaN that a GPU would give. */
void real_result(Emitter *emitter, const RealMode *mode, const char *const *values);

/* The name of libm's function for the type that the mode computes in: __builtin_fabsf or __builtin_fabs. */
const char *real_builtin(Emitter *emitter, const RealMode *mode, const char *name);
/* "f32" or "f64" */
const char *real_c_type(const RealMode *mode);
