/* Reads the declarations of variables, parameters and registers. */
#pragma once
#include "emulate/ptx/scopes.h"

/* From the state space to the semicolon. */
void parse_variables(PtxReader *reader, PtxLinkage linkage);
/* Reads "(...)" into `parameters`, and declares them in the current scope. */
void parse_parameters(PtxReader *reader, IrRole role, GPtrArray *parameters);
