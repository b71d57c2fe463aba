// Two variables get words of ours, before a colon and the user's value if there is one: the first a word for
// each library, and the second one for all.
#include "inject/preload.h"

#include <elf.h>

#define PRELOAD "LD_PRELOAD"
// AddressSanitizer refuses to start unless it is the first library.
#define ASAN "ASAN_OPTIONS"
#define ASAN_WORD "verify_asan_link_order=0"

// More than all the fixed text that is added to an environment or a command.
enum { OWN_TEXT_BYTES = 256 + PRELOAD_PATH_BYTES };

static size_t count_entries(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

// The index of the last entry that starts so, which is the one that the loader heeds; or that of the end.
static size_t find(char *const *environment, const char *start)
{
    size_t count = count_entries(environment);
    for (size_t i = count; i-- > 0;)
        if (raw_after(environment[i], start))
            return i;
    return count;
}

static const char *value_of(char *const *environment, const char *start)
{
    return environment ? raw_after(environment[find(environment, start)], start) : NULL;
}

static size_t length_of(const char *text)
{
    return text ? raw_span(text, '\0') : 0;
}

const char *preload_search_path(char *const *environment)
{
    const char *path = value_of(environment, "PATH=");
    return path ? path : "/bin:/usr/bin";
}

size_t preload_environment_bytes(char *const *environment)
{
    return (count_entries(environment) + 3) * sizeof(char *) + OWN_TEXT_BYTES +
           length_of(value_of(environment, PRELOAD "=")) + length_of(value_of(environment, ASAN "="));
}

// The libraries of one Sonde are all under /proc/PID/.
static bool are_siblings(const char *path, const char *library)
{
    if (!raw_after(path, "/proc/") || !raw_after(library, "/proc/"))
        return false;
    for (size_t i = sizeof "/proc/" - 1; path[i] && path[i] == library[i]; i++)
        if (path[i] == '/')
            return true;
    return false;
}

// A library goes after its siblings: of those that ask to start first, the last one does. Returns the end of
// the text that it has used.
static char *add_word(char **environment, const char *start, const char *word, char *text)
{
    char **entry = &environment[find(environment, start)];
    const char *rest = raw_after(*entry, start);
    char *end = raw_put(text, start);
    while (rest && are_siblings(rest, word)) {
        size_t length = raw_span(rest, ':');
        end = raw_put(raw_put_some(end, rest, length), ":");
        rest = rest[length] ? rest + length + 1 : NULL;
    }
    end = raw_put(end, word);
    if (rest)
        end = raw_put(raw_put(end, ":"), rest);
    *entry = text;
    return end + 1;
}

static bool has_any_library(char *const *environment)
{
    return raw_after(value_of(environment, PRELOAD "="), "/proc/") &&
           raw_after(value_of(environment, ASAN "="), ASAN_WORD);
}

static bool has_sibling(char *const *environment, const char *library)
{
    return has_any_library(environment) && are_siblings(value_of(environment, PRELOAD "="), library);
}

char **preload_environment(const char *library, char *const *environment, void *room)
{
    char **copy = room;
    size_t count = count_entries(environment);
    for (size_t i = 0; i < count + 3; i++)
        copy[i] = i < count ? environment[i] : NULL;
    char *text = add_word(copy, PRELOAD "=", library, (char *)&copy[count + 3]);
    if (!has_sibling(environment, library))
        add_word(copy, ASAN "=", ASAN_WORD, text);
    return copy;
}

size_t preload_command_bytes(const char *command)
{
    size_t bytes = OWN_TEXT_BYTES;
    for (; *command; command++)
        bytes += *command == '\'' ? sizeof "'\\''" : 1;
    return bytes;
}

// The C library starts the shell with the process's own environment, so that shell starts a second one.
char *preload_command(const char *library, const char *command, char *room)
{
    char *end = raw_put(raw_put(room, "export " PRELOAD "=\""), library);
    end = raw_put(end, "${" PRELOAD "+:$" PRELOAD "}\" " ASAN "=\"" ASAN_WORD "${" ASAN "+:$" ASAN "}\"; ");
    end = raw_put(end, "exec /bin/sh -c '");
    for (; *command; command++)
        end = *command == '\'' ? raw_put(end, "'\\''") : raw_put_some(end, command, 1);
    raw_put(end, "' sh");
    return room;
}

bool preload_is_anothers(char *const *environment, const char *library)
{
    return has_any_library(environment) && !has_sibling(environment, library);
}

// The text stays as it is, since AddressSanitizer may yet read it from /proc/self/environ.
static void remove_word(char **environment, const char *start)
{
    char **entry = &environment[find(environment, start)];
    const char *rest = *entry + raw_span(*entry, ':');
    if (!*rest) {
        for (; *entry; entry++)
            entry[0] = entry[1];
        return;
    }
    char *text = raw_map(length_of(*entry));
    if (text)
        raw_put(raw_put(*entry = text, start), rest + 1);
}

// Each library takes the first word, whoever's that is.
bool preload_remove(char **environment, const char *library)
{
    if (!has_sibling(environment, library))
        return false;
    size_t count = count_entries(environment);
    remove_word(environment, PRELOAD "=");
    if (!has_sibling(environment, library))
        remove_word(environment, ASAN "=");
    // Some runtimes look for the auxiliary vector after the environment's end.
    if (count_entries(environment) + 2 == count)
        environment[count - 1] = (char *)AT_IGNORE;
    return true;
}
