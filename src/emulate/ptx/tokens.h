/* PTX as a stream of tokens. The first error ends the stream, so a parser only has to stop at its end. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef enum {
    PTX_END,
    PTX_WORD,      /* add, %r1, $L__BB0_1 */
    PTX_DIRECTIVE, /* .reg, .shared::cta, .2d */
    PTX_NUMBER,
    PTX_STRING, /* with its quotes */
    PTX_PUNCTUATION,
} PtxTokenKind;

typedef struct {
    PtxTokenKind kind; /* these three describe the next token */
    const char *start;
    gsize length;
    guint line;
    const char *text_start, *text_end;
    guint depth;
    char *error; /* the holder's to free */
} PtxTokens;

void tokens_start(PtxTokens *tokens, const char *text, gsize size);
void tokens_advance(PtxTokens *tokens);
/* The stream as it will be after one step. */
PtxTokens tokens_peek(const PtxTokens *tokens);
bool tokens_at(const PtxTokens *tokens, const char *text);
bool tokens_accept(PtxTokens *tokens, const char *text);
void tokens_expect(PtxTokens *tokens, const char *text);
/* Skips up to and including the next `text` that is outside all brackets. */
void tokens_skip_past(PtxTokens *tokens, const char *text);

void tokens_fail(PtxTokens *tokens, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* "expected WHAT, but found ..." */
void tokens_fail_expecting(PtxTokens *tokens, const char *what);

/* Around anything that nests. It fails before the parser's stack would. */
void tokens_enter(PtxTokens *tokens);
void tokens_leave(PtxTokens *tokens);
