#include "emulate/ptx/tokens.h"

#include "base/text.h"

#include <string.h>

enum { MAX_DEPTH = 200, MAX_QUOTED = 40 };

static char char_at(const PtxTokens *tokens, const char *at)
{
    return at < tokens->text_end ? *at : '\0';
}

static bool has_pair(const PtxTokens *tokens, const char *at, const char *pair)
{
    return char_at(tokens, at) == pair[0] && char_at(tokens, at + 1) == pair[1];
}

static bool is_word_char(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$';
}

static const char *skip_blanks(PtxTokens *tokens, const char *at)
{
    for (;;) {
        char c = char_at(tokens, at);
        if (g_ascii_isspace(c) || c == '\v') {
            tokens->line += *at++ == '\n';
        } else if (c == '#' || has_pair(tokens, at, "//")) {
            while (at < tokens->text_end && *at != '\n')
                at++;
        } else if (has_pair(tokens, at, "/*")) {
            for (at += 2; at < tokens->text_end && !has_pair(tokens, at, "*/"); at++)
                tokens->line += *at == '\n';
            at += MIN(2, tokens->text_end - at);
        } else {
            return at;
        }
    }
}

static const char *word_end(const PtxTokens *tokens, const char *at)
{
    while (is_word_char(char_at(tokens, at)))
        at++;
    return at;
}

static const char *directive_end(const PtxTokens *tokens, const char *at)
{
    at = word_end(tokens, at + 1);
    while (has_pair(tokens, at, "::"))
        at = word_end(tokens, at + 2);
    return at;
}

static const char *number_end(const PtxTokens *tokens, const char *start)
{
    bool is_hexadecimal = *start == '0' && strchr("xXfFdD", char_at(tokens, start + 1));
    const char *at = word_end(tokens, start);
    if (is_hexadecimal)
        return at;
    if (char_at(tokens, at) == '.')
        at = word_end(tokens, at + 1);
    bool has_sign = char_at(tokens, at) == '-' || char_at(tokens, at) == '+';
    return has_sign && g_ascii_tolower(at[-1]) == 'e' ? word_end(tokens, at + 1) : at;
}

static const char *string_end(const PtxTokens *tokens, const char *at)
{
    for (at++; at < tokens->text_end && *at != '"' && *at != '\n'; at++)
        at += *at == '\\' && at + 1 < tokens->text_end;
    return at + (char_at(tokens, at) == '"');
}

static const char *punctuation_end(const PtxTokens *tokens, const char *at)
{
    if (strchr("<>=!&|", *at))
        FOR_EACH_OF (pair, "<<", ">>", "<=", ">=", "==", "!=", "&&", "||")
            if (has_pair(tokens, at, pair))
                return at + 2;
    return at + 1;
}

void tokens_advance(PtxTokens *tokens)
{
    const char *at = skip_blanks(tokens, tokens->start + tokens->length), *end = at;
    char c = char_at(tokens, at), next = c ? char_at(tokens, at + 1) : '\0';
    bool follows_word = at > tokens->text_start && is_word_char(at[-1]);
    if (at == tokens->text_end) {
        tokens->kind = PTX_END;
    } else if (g_ascii_isdigit(c) || (c == '.' && g_ascii_isdigit(next) && !follows_word)) {
        tokens->kind = PTX_NUMBER;
        end = number_end(tokens, at);
    } else if (is_word_char(c) || (c == '%' && is_word_char(next))) {
        tokens->kind = PTX_WORD;
        end = word_end(tokens, at + 1);
    } else if (c == '.' && is_word_char(next)) {
        tokens->kind = PTX_DIRECTIVE;
        end = directive_end(tokens, at);
    } else if (c == '"') {
        tokens->kind = PTX_STRING;
        end = string_end(tokens, at);
    } else {
        tokens->kind = PTX_PUNCTUATION;
        end = punctuation_end(tokens, at);
    }
    tokens->start = at;
    tokens->length = end - at;
}

void tokens_start(PtxTokens *tokens, const char *text, gsize size)
{
    const char *nul = memchr(text, '\0', size);
    *tokens = (PtxTokens){.start = text, .line = 1, .text_start = text, .text_end = nul ? nul : text + size};
    tokens_advance(tokens);
}

PtxTokens tokens_peek(const PtxTokens *tokens)
{
    PtxTokens next = *tokens;
    tokens_advance(&next);
    return next;
}

bool tokens_at(const PtxTokens *tokens, const char *text)
{
    return tokens->length && *tokens->start == *text && strncmp(tokens->start, text, tokens->length) == 0 &&
           !text[tokens->length];
}

bool tokens_accept(PtxTokens *tokens, const char *text)
{
    bool is_there = tokens_at(tokens, text);
    if (is_there)
        tokens_advance(tokens);
    return is_there;
}

void tokens_expect(PtxTokens *tokens, const char *text)
{
    if (!tokens_accept(tokens, text))
        tokens_fail_expecting(tokens, text);
}

void tokens_skip_past(PtxTokens *tokens, const char *text)
{
    for (gssize depth = 0; tokens->kind != PTX_END && (depth > 0 || !tokens_at(tokens, text)); tokens_advance(tokens))
        if (tokens->kind == PTX_PUNCTUATION)
            depth += !!strchr("({[", *tokens->start) - !!strchr(")}]", *tokens->start);
    tokens_expect(tokens, text);
}

void tokens_fail(PtxTokens *tokens, const char *format, ...)
{
    if (tokens->error)
        return;
    g_autofree char *problem = FORMAT_ARGUMENTS(format);
    tokens->error = g_strdup_printf("line %u: %s", tokens->line, problem);
    tokens->kind = PTX_END;
    tokens->start = tokens->text_end;
    tokens->length = 0;
}

void tokens_fail_expecting(PtxTokens *tokens, const char *what)
{
    g_autofree char *found = text_printable(tokens->start, MIN(tokens->length, MAX_QUOTED));
    tokens_fail(tokens, "expected %s, but found %s", what, tokens->kind == PTX_END ? "the end" : found);
}

void tokens_enter(PtxTokens *tokens)
{
    if (++tokens->depth > MAX_DEPTH)
        tokens_fail(tokens, "this is nested more than %d deep", MAX_DEPTH);
}

void tokens_leave(PtxTokens *tokens)
{
    tokens->depth--;
}
