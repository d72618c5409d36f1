#define _GNU_SOURCE
#include "mappings.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char listing[256 * 1024];

static bool read_listing(void)
{
    int file = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    size_t size = 0;
    ssize_t got = -1;
    while (file >= 0 && size < sizeof listing - 1 && (got = read(file, listing + size, sizeof listing - 1 - size)) > 0)
        size += got;
    close(file);
    listing[size] = '\0';
    return got == 0;
}

static char *read_address(char *text, char **rest)
{
    return (char *)(uintptr_t)strtoull(text, rest, 16); // NOLINT(performance-no-int-to-ptr)
}

bool visit_mappings(bool (*visit)(Mapping))
{
    if (!read_listing())
        return false;
    /* A line reads "7f00-7f10 rw-p 0000 00:00 0", and may end with a path or with a name such as "[heap]". */
    for (char *line = listing; *line; line = strchr(line, '\n') + 1) {
        Mapping mapping;
        mapping.start = read_address(line, &line);
        mapping.end = read_address(line + 1, &line);
        const char *name = line + strcspn(line, "/[\n");
        mapping.is_heap = *name == '\n' || strncmp(name, "[heap]", strlen("[heap]")) == 0;
        if (strncmp(line, " rw", 3) == 0 && line[4] == 'p' && !visit(mapping))
            return false;
    }
    return true;
}
