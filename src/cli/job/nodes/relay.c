#include "cli/job/nodes/relay.h"

#include "base/files.h"
#include "collect/job/wire.h"
#include "collect/proc.h"
#include "collect/signals.h"
#include "recording/folder.h"
#include "recording/layout.h"
#include "recording/session.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

enum { TICK_MS = 100, PIECE_BYTES = 1 << 16, BACKLOG_MAX = 16 };

// What a workload has to end in when it is asked to, before it is asked less kindly.
#define GRACE_NS (2 * NS_PER_S)

typedef struct {
    char **sonde;
    Wire wire;
    char *scratch, *recording;
    int signals;
    pid_t child; // 0 until it starts
    int status;  // -1 until it ends
    int streams[2];
    int data;
    char *session; // the text that was last sent
    bool has_recorded;
    uint64_t stopped_ns; // since when nothing but the workload has kept a stop from being done, or 0
} Relay;

static const char *const stream_names[] = { "output", "errors" };

static void prepare_child(G_GNUC_UNUSED void *context)
{
    signals_reset();
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static bool start(Relay *relay, const WireMessage *message, GError **error)
{
    g_autofree char *words = g_malloc0(message->size + 1);
    memcpy(words, message->bytes, message->size);
    g_autoptr(GPtrArray) command = g_ptr_array_new();
    for (char **word = relay->sonde; *word; word++)
        g_ptr_array_add(command, *word);
    const char *folder = relay->scratch;
    guint number = 0;
    for (char *word = words; word < words + message->size; word += strlen(word) + 1, number++) {
        bool records = message_is(message, "record");
        if (records && number == 0)
            folder = access(word, X_OK) == 0 ? word : NULL;
        else
            g_ptr_array_add(command, word);
        if (records && number == 1) {
            g_ptr_array_add(command, "--as-node-in");
            g_ptr_array_add(command, relay->recording);
        }
    }
    g_ptr_array_add(command, NULL);
    if (!g_spawn_async_with_pipes(folder, (char **)command->pdata, NULL,
                                  G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH, prepare_child, NULL,
                                  &relay->child, NULL, &relay->streams[0], &relay->streams[1], error))
        return false;
    fcntl(relay->streams[0], F_SETFL, O_NONBLOCK);
    fcntl(relay->streams[1], F_SETFL, O_NONBLOCK);
    return true;
}

static bool hear(Relay *relay, GError **error)
{
    for (WireMessage message; wire_next(&relay->wire, &message);) {
        bool starts = message_is(&message, "record") || message_is(&message, "run");
        if (starts && !relay->child && !start(relay, &message, error))
            return false;
        if (message_is(&message, "ping"))
            wire_send_number(&relay->wire, "time", g_get_real_time() * (int64_t)NS_PER_US);
        if (message_is(&message, "stop") && relay->child && relay->status < 0 && !relay->stopped_ns) {
            kill(-relay->child, SIGINT);
            relay->stopped_ns = monotonic_ns();
        }
    }
    return true;
}

// False if it had nothing. A file's end is only where it has got to.
static bool pass_on(Relay *relay, const char *kind, int *fd)
{
    char piece[PIECE_BYTES];
    ssize_t got = *fd >= 0 ? read(*fd, piece, sizeof piece) : -1;
    if (got > 0)
        wire_send(&relay->wire, kind, piece, (size_t)got);
    if (got == 0 && fd != &relay->data)
        close_descriptor(fd);
    return got > 0;
}

static bool has_room(const Relay *relay)
{
    return relay->wire.outgoing.length < BACKLOG_MAX;
}

// A session that tells of the end follows the last of the records. True if all that there is has gone.
static bool pass_on_recording(Relay *relay)
{
    g_autofree char *session_path = folder_session_path(relay->recording),
                    *data_path = g_build_filename(relay->recording, DATA_FILE_NAME, NULL),
                    *text = file_text("%s", session_path);
    if (!text)
        return true;
    if (relay->data < 0)
        relay->data = open(data_path, O_RDONLY | O_CLOEXEC);
    while (relay->session && has_room(relay) && pass_on(relay, "records", &relay->data))
        continue;
    bool had_begun = relay->session;
    if (has_room(relay) && g_strcmp0(text, relay->session) != 0) {
        g_autoptr(Session) session = session_parse(text, session_path, NULL);
        relay->has_recorded = session && session->end_cause;
        wire_send(&relay->wire, "session", text, strlen(text));
        g_free(relay->session);
        relay->session = g_steal_pointer(&text);
        return had_begun || pass_on_recording(relay);
    }
    return has_room(relay);
}

// False once it has no children. As a subreaper, it has all orphans among its descendants for children.
static bool reap(Relay *relay)
{
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
        if (pid == relay->child)
            relay->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    return pid == 0;
}

static void signal_descendants(pid_t parent, int number)
{
    g_autoptr(GArray) children = proc_children(parent);
    ARRAY_FOR_EACH(const int, child, children) {
        signal_descendants(*child, number);
        kill(*child, number);
    }
}

static void end_descendants(Relay *relay)
{
    signal_descendants(getpid(), SIGTERM);
    for (uint64_t asked_ns = monotonic_ns(); reap(relay) && monotonic_ns() < asked_ns + 5 * GRACE_NS;) {
        if (monotonic_ns() > asked_ns + GRACE_NS)
            signal_descendants(getpid(), SIGKILL);
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
    }
}

// False if a signal asks it to end.
static bool wait_for_news(Relay *relay)
{
    struct pollfd watched[5] = { [2] = { relay->signals, POLLIN } };
    wire_watch(&relay->wire, watched);
    for (int i = 0; i < 2; i++)
        watched[3 + i] = (struct pollfd){ has_room(relay) ? relay->streams[i] : -1, POLLIN };
    poll(watched, G_N_ELEMENTS(watched), TICK_MS);
    wire_move(&relay->wire);
    for (struct signalfd_siginfo got; read(relay->signals, &got, sizeof got) == sizeof got;)
        if (got.ssi_signo != SIGCHLD)
            return false;
    return true;
}

// True once the last has been said. What the workload left in the background may print for ever.
static bool tell(Relay *relay)
{
    reap(relay);
    if (relay->stopped_ns && !relay->has_recorded && relay->session)
        relay->stopped_ns = monotonic_ns();
    if (relay->stopped_ns && (relay->status >= 0 || monotonic_ns() > relay->stopped_ns + GRACE_NS))
        end_descendants(relay);
    bool is_over = relay->status >= 0 && has_room(relay) && pass_on_recording(relay);
    for (int i = 0; i < 2; i++)
        for (int left = is_over ? BACKLOG_MAX : has_room(relay); left; left--)
            pass_on(relay, stream_names[i], &relay->streams[i]);
    if (is_over)
        wire_send_number(&relay->wire, "status", relay->status);
    else
        pass_on_recording(relay);
    return is_over;
}

// True if the command came to its end. The other side hangs up when it has heard that.
static bool serve(Relay *relay, uint64_t patience_ns, GError **error)
{
    Wire *wire = &relay->wire;
    wire_send(wire, "ready", NULL, 0);
    bool is_over = false;
    while (wait_for_news(relay) && wire->in >= 0 && wire->out >= 0 &&
           monotonic_ns() < wire->heard_ns + patience_ns && hear(relay, error))
        is_over = is_over || (relay->child && tell(relay));
    return is_over;
}

int relay_run(char **sonde, uint64_t patience_ns, GError **error)
{
    sigset_t taken;
    signals_take_over(&taken);
    auto_close int signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
    g_autofree char *scratch = g_dir_make_tmp("sonde-node-XXXXXX", error);
    if (!scratch)
        return 0;
    g_autofree char *recording = g_build_filename(scratch, "recording", NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    Relay relay = { sonde,
                    wire_over(STDIN_FILENO, STDOUT_FILENO),
                    scratch,
                    recording,
                    signals,
                    .status = -1,
                    .streams = { -1, -1 },
                    .data = -1 };
    if (!serve(&relay, patience_ns, error))
        end_descendants(&relay);
    folder_remove(scratch, NULL);
    wire_clear(&relay.wire);
    g_free(relay.session);
    return 0;
}
