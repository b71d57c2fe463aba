// A program that will not load the library must not be given it: it would see our variables, or its loader
// would complain.
#include "inject/preload.h"

#include <elf.h>
#include <limits.h>
#include <unistd.h>

// The kernel's own limits on a script's first line and on scripts that run scripts.
enum { LINE_BYTES = 256, INTERPRETERS_MAX = 4 };

static bool is_program(const char *path, struct stat *status)
{
    return RAW(newfstatat, AT_FDCWD, path, status) == 0 && S_ISREG(status->st_mode) &&
           status->st_mode & (S_IXUSR | S_IXGRP | S_IXOTH);
}

static bool gains_privileges(const char *path, const struct stat *status)
{
    long user = status->st_mode & S_ISUID ? status->st_uid : RAW(geteuid);
    long group = status->st_mode & S_ISGID ? status->st_gid : RAW(getegid);
    return user != RAW(getuid) || group != RAW(getgid) ||
           (user != 0 && RAW(getxattr, path, "security.capability") > 0);
}

static PreloadVerdict judge_elf(long fd, const Elf64_Ehdr *header, FileId loader)
{
    if (!raw_after((const char *)header->e_ident, ELFMAG) || header->e_ident[EI_CLASS] != ELFCLASS64)
        return PRELOAD_FOREIGN;
    for (size_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment = { 0 };
        if (RAW(pread64, fd, &segment, sizeof segment, header->e_phoff + i * sizeof segment) <= 0)
            return PRELOAD_FOREIGN;
        if (segment.p_type != PT_INTERP)
            continue;
        char path[LINE_BYTES] = "";
        RAW(pread64, fd, path, sizeof path - 1, segment.p_offset);
        return raw_is_file(path, loader) ? PRELOAD_POSSIBLE : PRELOAD_FOREIGN;
    }
    return PRELOAD_STATIC;
}

// Cuts the path out of what follows "#!".
static const char *interpreter_in(char *line)
{
    while (*line == ' ' || *line == '\t')
        line++;
    char *end = line;
    while (*end && *end != ' ' && *end != '\t' && *end != '\n')
        end++;
    *end = '\0';
    return line;
}

static PreloadVerdict judge_file(const char *path, FileId loader, int depth)
{
    struct stat status = { 0 };
    if (depth > INTERPRETERS_MAX || !is_program(path, &status))
        return PRELOAD_NO_PROGRAM;
    union {
        char line[LINE_BYTES + 1];
        Elf64_Ehdr header;
    } start = { "" };
    long fd = RAW(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    RAW(pread64, fd, start.line, LINE_BYTES);
    PreloadVerdict verdict = judge_elf(fd, &start.header, loader);
    RAW(close, fd);
    if (raw_after(start.line, "#!"))
        return judge_file(interpreter_in(start.line + 2), loader, depth + 1);
    return gains_privileges(path, &status) ? PRELOAD_PRIVILEGED : verdict;
}

PreloadVerdict preload_judge(const char *program, const char *search_path, FileId loader)
{
    size_t name_length = raw_span(program, '/');
    if (!search_path || program[name_length])
        return judge_file(program, loader, 0);
    for (const char *folder = search_path;; folder++) {
        char path[PATH_MAX];
        size_t length = raw_span(folder, ':');
        if (length + name_length + sizeof "/" <= sizeof path) {
            raw_put(raw_put(raw_put_some(path, folder, length), length ? "/" : ""), program);
            PreloadVerdict verdict = judge_file(path, loader, 0);
            if (verdict != PRELOAD_NO_PROGRAM && RAW(faccessat, AT_FDCWD, path, X_OK) == 0)
                return verdict;
        }
        folder += length;
        if (!*folder)
            return PRELOAD_NO_PROGRAM;
    }
}
