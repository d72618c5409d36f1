/* What changes in a link when it is for the emulator. */
#pragma once
#include "link/symbols.h"

/* Finds what the line needs of the emulator, and takes NVIDIA's libraries out of its words. NULL, with the line left as
 * it is, when nothing in it has a use for CUDA. */
EmulatedCode *emulated_code_of(LinkLine *line, const LinkSymbols *symbols);

/* Whether the emulator takes the place of what this word of a link names, by -l or by its path. */
bool emulator_replaces_word(const char *word);
/* The words that go before all other inputs. `output` is absolute. `escape` precedes each that is for the linker
 * itself, and may be NULL. */
GPtrArray *emulated_library_words(const EmulationResult *result, const char *output, const char *cwd,
                                  const char *escape);
