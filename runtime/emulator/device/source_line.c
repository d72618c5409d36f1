#include "device/source_line.h"
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Its output lists the line of the address, then those of the calls that were inlined to get there. */
static FILE *start_addr2line(const void *code, pid_t *pid)
{
    Dl_info symbol;
    struct link_map *object;
    int ends[2];
    if (!dladdr1(code, &symbol, (void **)&object, RTLD_DL_LINKMAP) || pipe2(ends, O_CLOEXEC))
        return NULL;
    char program[32], offset[32];
    snprintf(program, sizeof program, "/proc/%d/exe", getpid());
    snprintf(offset, sizeof offset, "%#lx", (unsigned long)code - object->l_addr);
    char *arguments[] = {"addr2line", "-i", "-e", *object->l_name ? object->l_name : program, offset, NULL};

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    int error = posix_spawnp(pid, arguments[0], &files, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&files);
    close(ends[1]);
    if (!error)
        return fdopen(ends[0], "r");
    close(ends[0]);
    return NULL;
}

const char *emu_short_path(const char *path)
{
    char folder[EMU_TEXT_SIZE];
    size_t length = getcwd(folder, sizeof folder) ? strlen(folder) : 0;
    if (length && !strncmp(path, folder, length) && path[length] == '/')
        path += length + 1;
    return strncmp(path, "./", 2) ? path : path + 2;
}

/* Cuts a line of addr2line's down to "file:line". NULL if it has no number. */
static const char *place_in(char *line)
{
    char *colon = strrchr(line, ':');
    if (!colon || colon[1] < '1' || colon[1] > '9')
        return NULL;
    colon[1 + strspn(colon + 1, "0123456789")] = '\0';
    return emu_short_path(line);
}

bool emu_source_line(const void *return_address, char *text, size_t size)
{
    *text = '\0';
    pid_t pid;
    FILE *lines = return_address ? start_addr2line((const char *)return_address - 1, &pid) : NULL;
    if (!lines)
        return false;
    /* The outermost is the user's: inner ones are the emulator's headers, or the toolkit's wrappers. */
    for (char line[EMU_TEXT_SIZE]; fgets(line, sizeof line, lines);) {
        const char *place = place_in(line);
        if (place && !(*text && strstr(text, ".cu:")))
            snprintf(text, size, "%s", place);
    }
    fclose(lines);
    waitpid(pid, NULL, 0);
    return *text;
}

void emu_demangle(const char *name, char *text, size_t size)
{
    char *(*demangle)(const char *, char *, size_t *, int *) = dlsym(RTLD_DEFAULT, "__cxa_demangle");
    char *readable = demangle && !strncmp(name, "_Z", 2) ? demangle(name, NULL, NULL, NULL) : NULL;
    snprintf(text, size, "%s", readable ? readable : name);
    free(readable);
}

void emu_describe_thread(const EmuBlock *block, const EmuThread *thread, const void *return_address, char *text,
                         size_t size)
{
    char name[EMU_TEXT_SIZE / 4], line[EMU_TEXT_SIZE / 2], which[64] = "";
    emu_demangle(block->grid.kernel->name, name, sizeof name);
    bool has_line = emu_source_line(return_address, line, sizeof line);
    if (thread)
        snprintf(which, sizeof which, ", thread (%u,%u,%u)", thread->index.x, thread->index.y, thread->index.z);
    snprintf(text, size, "%s%s%s, block (%u,%u,%u)%s", name, has_line ? " at " : "", line, block->index.x,
             block->index.y, block->index.z, which);
}

bool emu_is_library_code(const void *code)
{
    Dl_info found, c_library, emulator;
    if (!dladdr(code, &found) || !dladdr((void *)posix_spawnp, &c_library) || !dladdr((void *)place_in, &emulator))
        return false;
    return found.dli_fbase == c_library.dli_fbase || found.dli_fbase == emulator.dli_fbase;
}
