#include "compile/nvcc/pch_cuts.h"

#include "base/strlist.h"
#include "compile/preprocessed.h"
#include "scan/lexer.h"

enum { LEAST_BYTES_BETWEEN_CUTS = 32 << 10 };

/* What is open at a line. A header must leave nothing open. */
typedef struct {
    int conditions, visibilities, options, brackets;
    char last; /* of the code so far */
} Openings;

/* Others set state that the rest would need, or raise warnings that the header would lose. */
static bool is_safe_pragma(const TextLines *lines)
{
    FOR_EACH_OF (start, "#pragma GCC diagnostic ignored", "#pragma GCC diagnostic push", "#pragma GCC diagnostic pop",
                 "#pragma GCC visibility", "#pragma GCC unroll", "#pragma unroll", "#pragma nv_", "#pragma omp simd")
        if (text_line_starts_with(lines, start))
            return true;
    return false;
}

/* False for one that no header may hold. */
static bool follow_directive(const TextLines *lines, Openings *open, GString *pragmas)
{
    open->conditions += text_line_starts_with(lines, "#if") - text_line_starts_with(lines, "#endif");
    if (open->conditions || !text_line_starts_with(lines, "#pragma"))
        return true;
    open->visibilities += text_line_starts_with(lines, "#pragma GCC visibility push") -
                          text_line_starts_with(lines, "#pragma GCC visibility pop");
    /* As in gcc's headers of intrinsics, a target that is popped again leaves no state. */
    int pushed = text_line_starts_with(lines, "#pragma GCC push_options") -
                 text_line_starts_with(lines, "#pragma GCC pop_options");
    open->options += pushed;
    if (pushed || (open->options > 0 && text_line_starts_with(lines, "#pragma GCC target")))
        return true;
    if (text_line_starts_with(lines, "#pragma GCC diagnostic"))
        g_string_append_c(g_string_append_len(pragmas, lines->text, lines->size), '\n');
    return is_safe_pragma(lines);
}

/* A miscount costs only time: a header that ends inside a declaration fails to compile. */
static void follow_code(const TextLines *lines, Openings *open)
{
    const char *end = lines->text + lines->size;
    for (const char *at = lines->text; at < end;) {
        char byte = *at;
        open->brackets += (byte == '{' || byte == '(') - (byte == '}' || byte == ')');
        if (byte != ' ')
            open->last = byte;
        at = byte == '"' || byte == '\'' ? literal_end(lines->text, at, end) : at + 1;
    }
}

static bool is_closed(const Openings *open)
{
    return !open->conditions && !open->visibilities && !open->options && !open->brackets &&
           (open->last == ';' || open->last == '}');
}

static void add_cut(PchCuts *cuts, PchCut cut, Hasher *key)
{
    size_t hashed = cuts->list->len ? g_array_index(cuts->list, PchCut, cuts->list->len - 1).size : 0;
    if (cut.size == hashed)
        return;
    hasher_add_bytes(key, cuts->header->str + hashed, cut.size - hashed);
    cut.key = hasher_digest(key);
    g_array_append_val(cuts->list, cut);
}

PchCuts pch_cuts_find(GBytes *code, const char *source, const char *alias, Hasher key)
{
    PchCuts cuts = {g_string_sized_new(g_bytes_get_size(code)), g_string_new(NULL),
                    g_array_new(false, false, sizeof(PchCut))};
    g_autofree char *name = marker_escape(source);
    Openings open = {0};
    PchCut latest = {0};
    size_t next_size = LEAST_BYTES_BETWEEN_CUTS;
    bool has_left_source = false;
    for (TextLines lines = text_lines_start(code); text_lines_next(&lines);) {
        bool in_source = text_line_is_in(&lines, name);
        bool names_file = lines.kind == LINE_MARKER && lines.file > lines.text;
        /* cudafe++ puts a line of its own first, as the source's. */
        if (lines.kind == LINE_CODE && in_source && has_left_source)
            break;
        has_left_source |= !in_source;
        if (names_file && has_left_source && is_closed(&open))
            latest = (PchCut){.size = cuts.header->len, cuts.pragmas->len, lines.text};
        if (latest.size >= next_size) {
            add_cut(&cuts, latest, &key);
            next_size = latest.size + LEAST_BYTES_BETWEEN_CUTS;
        }
        if (lines.kind == LINE_DIRECTIVE && !follow_directive(&lines, &open, cuts.pragmas))
            break;
        if (lines.kind == LINE_CODE && !open.conditions)
            follow_code(&lines, &open);
        if (names_file && in_source && alias)
            g_string_append_printf(cuts.header, "# 1 \"%s\"\n", alias);
        else
            g_string_append_c(g_string_append_len(cuts.header, lines.text, lines.size), '\n');
    }
    add_cut(&cuts, latest, &key);
    return cuts;
}

void pch_cuts_clear(PchCuts *cuts)
{
    g_string_free(cuts->header, true);
    g_string_free(cuts->pragmas, true);
    g_array_unref(cuts->list);
}
