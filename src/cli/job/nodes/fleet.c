#include "cli/job/nodes/fleet.h"

#include "base/files.h"
#include "base/text.h"
#include "cli/job/nodes/bundle.h"
#include "collect/signals.h"
#include "recording/parts.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

enum { TICK_MS = 100, FIRST_PINGS = 4, LINE_BYTES_MAX = 1 << 16, WATCHED_EACH = 3 };

#define PING_NS NS_PER_S
// For ssh to end by itself once we have hung up, which is when the relay has cleaned up.
#define PARTING_NS (3 * NS_PER_S)
// `timeout` and the like send one signal to a process and another to its group.
#define SAME_SIGNAL_NS (500 * NS_PER_MS)

typedef struct {
    Node node;
    pid_t ssh; // 0 once it is gone
    Wire wire;
    int errors;            // ssh's own, and the remote shell's
    GString *lines[3];     // unfinished, by descriptor
    guint pings, answers;  // that are under way, and that have come
    uint64_t pinged_ns;    // when the last was sent
    int64_t pinged_day_ns; // 0 once it is answered
} Link;

struct Fleet {
    Link *links;
    guint count;
    uint64_t patience_ns;
    FleetListener listener;
    Bundle bundle;
    int signals, signal;
    uint64_t signalled_ns;
};

static bool is_connected(const Link *link)
{
    return link->node.state < NODE_ENDED;
}

static void print_line(const Fleet *fleet, Link *link, int stream, const char *line, size_t length)
{
    FILE *out = stream == STDOUT_FILENO ? stdout : stderr;
    g_autofree char *text = stream == STDOUT_FILENO ? NULL : g_strstrip(g_strndup(line, length));
    if (text && *text) {
        g_free(link->node.last_words);
        link->node.last_words = g_strdup(text + (g_str_has_prefix(text, "sonde: ") ? strlen("sonde: ") : 0));
    }
    g_autoptr(GString) named = g_string_new(NULL);
    if (fleet->listener.names_lines)
        g_string_printf(named, "%s: ", link->node.name);
    g_string_append_len(named, line, (gssize)length);
    if (fleet->listener.names_lines && line[length - 1] != '\n')
        g_string_append_c(named, '\n');
    fwrite(named->str, 1, named->len, out);
}

// Whole lines, so that the nodes' do not mix. With no bytes, what is left.
static void print(const Fleet *fleet, Link *link, int stream, const char *bytes, size_t size)
{
    GString *pending = g_string_append_len(link->lines[stream], bytes, (gssize)size);
    size_t done = 0;
    for (const char *end; (end = memchr(pending->str + done, '\n', pending->len - done));
         done = end + 1 - pending->str)
        print_line(fleet, link, stream, pending->str + done, end + 1 - pending->str - done);
    if (pending->len - done > (size ? LINE_BYTES_MAX : 0)) {
        print_line(fleet, link, stream, pending->str + done, pending->len - done);
        done = pending->len;
    }
    g_string_erase(pending, 0, (gssize)done);
    fflush(stdout);
}

static void read_errors(const Fleet *fleet, Link *link)
{
    char piece[4 * KIB];
    ssize_t got = link->errors >= 0 ? read(link->errors, piece, sizeof piece) : -1;
    if (got > 0)
        print(fleet, link, STDERR_FILENO, piece, (size_t)got);
    if (got == 0)
        close_descriptor(&link->errors);
}

static void hang_up(const Fleet *fleet, Link *link, NodeState state)
{
    link->node.state = state;
    close_descriptor(&link->wire.out);
    read_errors(fleet, link);
    print(fleet, link, STDOUT_FILENO, NULL, 0);
    print(fleet, link, STDERR_FILENO, NULL, 0);
}

// With no `cause`, the connection has ended, and ssh or the shell has said why.
static void fail_link(const Fleet *fleet, Link *link, const char *cause)
{
    if (link->node.state == NODE_RUNNING && !cause)
        cause = "the connection was lost";
    hang_up(fleet, link, NODE_FAILED);
    if (!cause)
        cause =
            link->node.last_words ? link->node.last_words : "the connection ended before Sonde started there";
    if (fleet->listener.failed)
        fleet->listener.failed(&link->node, cause, fleet->listener.context);
}

// In a session of its own, Ctrl-C does not reach it, and so the node can be stopped in good order.
static void prepare_ssh(void *is_remote)
{
    signals_reset();
    setsid();
    if (is_remote)
        prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static uint64_t patience_of_relay(const Fleet *fleet)
{
    return fleet->patience_ns + MIN(PING_NS, fleet->patience_ns);
}

// The remote command is the same whatever was asked, and any login shell reads it.
static void connect_link(const Fleet *fleet, Link *link, GBytes *script)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL),
                    *patience = g_strdup_printf("%" G_GUINT64_FORMAT, patience_of_relay(fleet));
    const char *ssh[] = { "ssh", "-T", "-oBatchMode=yes", "-oClearAllForwardings=yes", "--", link->node.name,
                          "sh",  NULL };
    const char *relay[] = { self ? self : "sonde", "node", "--relay", patience, "--", self, NULL };
    bool is_remote = !g_str_equal(link->node.name, NODE_HERE);
    g_autoptr(GError) error = NULL;
    int in = -1, out = -1;
    g_spawn_async_with_pipes(NULL, (char **)(is_remote ? ssh : relay), NULL,
                             G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH, prepare_ssh,
                             GINT_TO_POINTER(is_remote), &link->ssh, &out, &in, &link->errors, &error);
    fcntl(link->errors, F_SETFL, O_NONBLOCK);
    link->wire = wire_over(in, out);
    if (is_remote)
        wire_send_plain(&link->wire, script);
    if (error)
        fail_link(fleet, link, error->message);
}

Fleet *fleet_new(char **names, uint64_t patience_ns, FleetListener listener)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && g_strv_length(names) > files.rlim_cur / 8)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
    sigset_t signals;
    signals_take_over(&signals);
    Fleet *fleet = g_new(Fleet, 1);
    *fleet = (Fleet){ g_new0(Link, g_strv_length(names)), g_strv_length(names), patience_ns, listener,
                      .signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK) };
    g_autoptr(GBytes) script = bundle_script(patience_of_relay(fleet));
    for (guint i = 0; i < fleet->count; i++) {
        fleet->links[i] = (Link){ { i, names[i], .status = -1, .clock_error_ns = UINT64_MAX },
                                  .errors = -1,
                                  .lines = { NULL, g_string_new(NULL), g_string_new(NULL) } };
        connect_link(fleet, &fleet->links[i], script);
    }
    return fleet;
}

const Node *fleet_node(const Fleet *fleet, guint index)
{
    return &fleet->links[index].node;
}

int fleet_signal(const Fleet *fleet)
{
    return fleet->signal;
}

static void ping(Link *link)
{
    link->pinged_ns = monotonic_ns();
    // Of several that are under way, only the first tells the time.
    if (!link->pings++)
        link->pinged_day_ns = g_get_real_time() * (int64_t)NS_PER_US;
    wire_send(&link->wire, "ping", NULL, 0);
    wire_move(&link->wire);
}

// The node read its clock between the question and the answer, so the quickest answer is the best.
static void compare_clocks(Link *link, int64_t its_ns)
{
    int64_t half_ns = (g_get_real_time() * (int64_t)NS_PER_US - link->pinged_day_ns) / 2;
    if (link->pinged_day_ns && half_ns >= 0 && (uint64_t)half_ns < link->node.clock_error_ns) {
        link->node.clock_error_ns = (uint64_t)half_ns + NS_PER_US;
        link->node.ahead_ns = its_ns - link->pinged_day_ns - half_ns;
    }
    link->pinged_day_ns = 0;
    link->pings -= link->pings > 0;
}

static bool hear_while_connecting(Fleet *fleet, Link *link, const WireMessage *message, GError **error)
{
    if (message_is(message, "program") || message_is(message, "libraries")) {
        GBytes *bytes =
            (message_is(message, "program") ? bundle_program : bundle_libraries)(&fleet->bundle, error);
        if (bytes)
            wire_send_plain(&link->wire, bytes);
        return bytes;
    }
    if (link->answers >= FIRST_PINGS)
        link->node.state = NODE_READY;
    else if (message_is(message, "ready") || message_is(message, "time"))
        ping(link);
    return true;
}

static bool hear(Fleet *fleet, Link *link, const WireMessage *message, GError **error)
{
    const FleetListener *listener = &fleet->listener;
    if (message_is(message, "time")) {
        compare_clocks(link, wire_number(message, 0));
        link->answers++;
    }
    if (link->node.state == NODE_CONNECTING)
        return hear_while_connecting(fleet, link, message, error);
    if (message_is(message, "output") || message_is(message, "errors"))
        print(fleet, link, message_is(message, "output") ? STDOUT_FILENO : STDERR_FILENO, message->bytes,
              message->size);
    if (message_is(message, "status")) {
        link->node.status = (int)MIN(wire_number(message, 125), 255);
        hang_up(fleet, link, NODE_ENDED);
    }
    return message_is(message, "time") || !listener->received ||
           listener->received(&link->node, message, listener->context, error);
}

static void attend(Fleet *fleet, Link *link, bool has_news)
{
    Wire *wire = &link->wire;
    uint64_t now_ns = monotonic_ns();
    bool is_connecting = link->node.state == NODE_CONNECTING;
    // After a stall of our own, the node's answers may be waiting.
    if (has_news || now_ns > wire->heard_ns + fleet->patience_ns) {
        read_errors(fleet, link);
        // While it takes a copy of Sonde, it has nothing to say.
        if (wire_move(wire) && is_connecting)
            wire->heard_ns = now_ns;
    }
    g_autoptr(GError) error = NULL;
    for (WireMessage message; is_connected(link) && !error && wire_next(wire, &message);)
        hear(fleet, link, &message, &error);
    if (error || (is_connected(link) && wire->in < 0 && (link->errors < 0 || !is_connecting))) {
        fail_link(fleet, link, error ? error->message : NULL);
    } else if (is_connected(link) && now_ns > wire->heard_ns + fleet->patience_ns) {
        g_autofree char *cause =
            g_strdup_printf("it did not answer for %g s", seconds_of(fleet->patience_ns));
        fail_link(fleet, link, cause);
        kill(-link->ssh, SIGTERM);
    } else if (is_connected(link) && !is_connecting &&
               now_ns > link->pinged_ns + MIN(PING_NS, fleet->patience_ns / 4)) {
        ping(link);
    }
}

static void heed_signal(Fleet *fleet, int number)
{
    bool hangs_up =
        number == SIGQUIT || (fleet->signal && monotonic_ns() > fleet->signalled_ns + SAME_SIGNAL_NS);
    fleet->signal = number;
    fleet->signalled_ns = monotonic_ns();
    for (Link *link = fleet->links; link < fleet->links + fleet->count; link++) {
        if (link->node.state == NODE_RUNNING && !hangs_up)
            wire_send(&link->wire, "stop", NULL, 0);
        else if (is_connected(link))
            fail_link(fleet, link,
                      link->node.state == NODE_RUNNING ? "it was abandoned"
                                                       : "it was stopped before it started");
    }
}

static bool any_is(const Fleet *fleet, NodeState state)
{
    for (guint i = 0; i < fleet->count; i++)
        if (fleet->links[i].node.state == state)
            return true;
    return false;
}

bool fleet_wait(Fleet *fleet)
{
    guint count = fleet->count * WATCHED_EACH;
    g_autofree struct pollfd *watched = g_new(struct pollfd, count + 1);
    for (guint i = 0; i < fleet->count; i++) {
        struct pollfd *own = &watched[i * WATCHED_EACH];
        wire_watch(&fleet->links[i].wire, own);
        own[2] = (struct pollfd){ fleet->links[i].errors, POLLIN };
        if (!is_connected(&fleet->links[i]))
            own[0].fd = own[1].fd = own[2].fd = -1;
    }
    watched[count] = (struct pollfd){ fleet->signals, POLLIN };
    poll(watched, count + 1, TICK_MS);
    for (guint i = 0; i < fleet->count; i++) {
        const struct pollfd *own = &watched[i * WATCHED_EACH];
        if (is_connected(&fleet->links[i]))
            attend(fleet, &fleet->links[i], own[0].revents || own[1].revents || own[2].revents);
    }
    for (struct signalfd_siginfo got; read(fleet->signals, &got, sizeof got) == sizeof got;)
        if (got.ssi_signo != SIGCHLD)
            heed_signal(fleet, (int)got.ssi_signo);
    return any_is(fleet, NODE_RUNNING);
}

void fleet_start(Fleet *fleet, const char *kind, char **words)
{
    while (any_is(fleet, NODE_CONNECTING))
        fleet_wait(fleet);
    bundle_clear(&fleet->bundle);
    g_autoptr(GString) order = g_string_new(NULL);
    for (; *words; words++)
        g_string_append_len(order, *words, (gssize)strlen(*words) + 1);
    for (Link *link = fleet->links; link < fleet->links + fleet->count; link++) {
        if (link->node.state != NODE_READY)
            continue;
        link->node.state = NODE_RUNNING;
        wire_send(&link->wire, kind, order->str, order->len);
        wire_move(&link->wire);
    }
}

// One that never reached a relay has nothing to clean up.
static void part_from(Link *link, uint64_t until_ns)
{
    while (link->ssh && waitpid(link->ssh, NULL, WNOHANG) == 0) {
        if (monotonic_ns() > until_ns || !link->answers)
            kill(-link->ssh, SIGKILL);
        g_usleep(G_TIME_SPAN_MILLISECOND);
    }
    close_descriptor(&link->errors);
    g_string_free(link->lines[STDOUT_FILENO], true);
    g_string_free(link->lines[STDERR_FILENO], true);
    g_free(link->node.last_words);
}

void fleet_free(Fleet *fleet)
{
    for (guint i = 0; i < fleet->count; i++)
        wire_clear(&fleet->links[i].wire);
    uint64_t until_ns = monotonic_ns() + PARTING_NS;
    for (guint i = 0; i < fleet->count; i++)
        part_from(&fleet->links[i], until_ns);
    bundle_clear(&fleet->bundle);
    close_descriptor(&fleet->signals);
    g_free(fleet->links);
    g_free(fleet);
}
