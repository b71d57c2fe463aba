// System calls and text without the C library, which a sanitizer or the program may have replaced.
// All are async-signal-safe, and none touches errno.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <fcntl.h>

// The result, or -errno.
#define RAW(name, ...) RAW_PADDED(SYS_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define RAW_PADDED(number, a, b, c, d, e, f, ...) \
    raw_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static inline long raw_call(long number, long a, long b, long c, long d, long e, long f)
{
#ifdef __aarch64__
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return x0;
#else
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#endif
}

// Zeros, or NULL. Only what is touched takes memory.
static inline void *raw_map(size_t bytes)
{
    long address =
        RAW(mmap, NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    return address < 0 ? NULL : (void *)address;
}

typedef struct {
    uint64_t device;
    uint64_t inode;
} FileId;

// Zero if there is no such file.
static inline FileId raw_file_id(const char *path)
{
    struct stat status = { 0 };
    RAW(newfstatat, AT_FDCWD, path, &status);
    return (FileId){ status.st_dev, status.st_ino };
}

static inline bool raw_is_file(const char *path, FileId expected)
{
    FileId id = raw_file_id(path);
    return id.device == expected.device && id.inode == expected.inode;
}

// The length of `text` up to the first `stop`, or to its end.
static inline size_t raw_span(const char *text, char stop)
{
    size_t length = 0;
    while (text[length] && text[length] != stop)
        length++;
    return length;
}

// What follows `prefix` in `text`; NULL if it does not start so, or is NULL.
static inline const char *raw_after(const char *text, const char *prefix)
{
    while (text && *prefix)
        text = *text == *prefix++ ? text + 1 : NULL;
    return text;
}

// Copies up to `most` characters and a NUL. Returns the place of the NUL.
static inline char *raw_put_some(char *to, const char *text, size_t most)
{
    while (most-- && *text)
        *to++ = *text++;
    *to = '\0';
    return to;
}

static inline char *raw_put(char *to, const char *text)
{
    return raw_put_some(to, text, SIZE_MAX);
}
