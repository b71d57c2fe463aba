#include "cli/bmc_login.h"

#include "tasks/turbostat/bmc_options.h"

#include <fcntl.h>
#include <signal.h>
#include <termios.h>

#define PASSWORD_VARIABLE "SONDE_BMC_PASSWORD"
#define UTF8_MARK "\xef\xbb\xbf"

enum { LINE_BYTES_MAX = 1024, IPMI_PASSWORD_BYTES_MAX = 20 };

// /proc/PID/environ would go on showing a value that is only unset.
static char *take_from_environment(void)
{
    char *value = getenv(PASSWORD_VARIABLE), *copy = value && *value ? g_strdup(value) : NULL;
    if (value)
        explicit_bzero(value, strlen(value));
    unsetenv(PASSWORD_VARIABLE);
    return copy;
}

// A byte at a time, as what follows the line belongs to the workload.
static char *read_line(int fd)
{
    GString *line = g_string_new(NULL);
    for (char byte; line->len < LINE_BYTES_MAX && read(fd, &byte, 1) == 1 && byte != '\n' && byte != '\r';)
        g_string_append_c(line, byte);
    g_string_erase(line, 0, g_str_has_prefix(line->str, UTF8_MARK) ? (gssize)strlen(UTF8_MARK) : 0);
    bool is_text = strlen(line->str) == line->len && !g_str_has_prefix(line->str, "\xff\xfe") &&
                   line->len < LINE_BYTES_MAX;
    return g_string_free(line, !is_text);
}

// NULL if there is nobody to ask.
static char *ask(const char *question)
{
    if (!isatty(STDIN_FILENO))
        return NULL;
    fputs(question, stderr);
    return read_line(STDIN_FILENO);
}

// Ctrl-C and its like end the line here, so that the terminal is restored before they act.
static char *ask_unseen(const char *question)
{
    struct termios usual, unseen;
    if (tcgetattr(STDIN_FILENO, &usual) != 0)
        return NULL;
    unseen = usual;
    unseen.c_lflag &= ~(tcflag_t)(ECHO | ISIG);
    unseen.c_cc[VEOL] = usual.c_cc[VINTR];
    tcsetattr(STDIN_FILENO, TCSANOW, &unseen);
    fputs(question, stderr);
    char line[LINE_BYTES_MAX];
    ssize_t size = read(STDIN_FILENO, line, sizeof line);
    tcsetattr(STDIN_FILENO, TCSANOW, &usual);
    fputc('\n', stderr);
    if (size > 0 && line[size - 1] == (char)usual.c_cc[VINTR])
        raise(SIGINT);
    return size > 0 && line[size - 1] == '\n' ? g_strndup(line, (size_t)size - 1) : NULL;
}

// --bmc-password is short for this option, so the file's name may be a password, and is not repeated.
static char *read_password_file(const char *path, GError **error)
{
    auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        fail_usage(error,
                   "cannot read the file of --bmc-password-file: %s. No option takes the password itself",
                   g_strerror(errno));
        return NULL;
    }
    g_autofree char *password = read_line(fd);
    if (password && *password)
        return g_steal_pointer(&password);
    fail_usage(error,
               "the file of --bmc-password-file must be UTF-8 text, with the password as its first line");
    return NULL;
}

static bool complete_address(BmcLogin *login, const Args *args, GError **error)
{
    if (args_given(args, "bmc-address"))
        return true;
    g_autofree char *address =
        ask("BMC address (HOST for IPMI, https://HOST for Redfish, or none for local): ");
    if (address && *g_strstrip(address))
        return bmc_login_set_address(login, address, error);
    return !login->user || fail_usage(error, "--bmc-user needs --bmc-address");
}

static bool complete_account(BmcLogin *login, GError **error)
{
    g_autofree char *user = login->user ? NULL : ask("BMC user: ");
    if (user && !bmc_login_set_user(login, g_strstrip(user), error))
        return false;
    if (!login->user)
        return fail_usage(error, "a BMC on the network needs --bmc-user");
    if (!login->password && !(login->password = ask_unseen("BMC password: ")))
        return fail_usage(
            error, "a BMC on the network needs a password: use --bmc-password-file or " PASSWORD_VARIABLE);
    return login->is_redfish || strlen(login->password) <= IPMI_PASSWORD_BYTES_MAX ||
           fail_usage(
               error,
               "IPMI takes a password of at most %d bytes; for Redfish, start the address with https://",
               IPMI_PASSWORD_BYTES_MAX);
}

bool bmc_login_complete(BmcLogin *login, const Args *args, GError **error)
{
    g_autofree char *inherited = take_from_environment();
    if (!login)
        return true;
    const char *path = args_text(args, "bmc-password-file");
    login->password = path ? read_password_file(path, error) : g_steal_pointer(&inherited);
    return (!path || login->password) && complete_address(login, args, error) &&
           (!login->host || complete_account(login, error));
}
