#include "collect/job/wire.h"

#include <fcntl.h>

enum { READ_BYTES = 1 << 16, HEAD_BYTES_MAX = 64 };

Wire wire_over(int in, int out)
{
    fcntl(in, F_SETFL, O_NONBLOCK);
    fcntl(out, F_SETFL, O_NONBLOCK);
    return (Wire){ in, out, g_byte_array_new(), .heard_ns = monotonic_ns() };
}

static void close_output(Wire *wire)
{
    close_descriptor(&wire->out);
    g_queue_clear_full(&wire->outgoing, (GDestroyNotify)g_bytes_unref);
}

void wire_clear(Wire *wire)
{
    close_descriptor(&wire->in);
    close_output(wire);
    g_clear_pointer(&wire->received, g_byte_array_unref);
}

void wire_send_plain(Wire *wire, GBytes *bytes)
{
    if (wire->out >= 0)
        g_queue_push_tail(&wire->outgoing, g_bytes_ref(bytes));
}

void wire_send(Wire *wire, const char *kind, const void *bytes, size_t size)
{
    GString *message = g_string_sized_new(HEAD_BYTES_MAX + size);
    g_string_printf(message, "sonde %s %zu\n", kind, size);
    g_autoptr(GBytes) whole = g_string_free_to_bytes(g_string_append_len(message, bytes, (gssize)size));
    wire_send_plain(wire, whole);
}

void wire_send_number(Wire *wire, const char *kind, int64_t number)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, number);
    wire_send(wire, kind, text, strlen(text));
}

void wire_watch(const Wire *wire, struct pollfd watched[2])
{
    watched[0] = (struct pollfd){ wire->in, POLLIN };
    watched[1] = (struct pollfd){ wire->outgoing.length ? wire->out : -1, POLLOUT };
}

static void receive(Wire *wire)
{
    g_byte_array_remove_range(wire->received, 0, (guint)wire->taken);
    wire->taken = 0;
    guint before = wire->received->len;
    g_byte_array_set_size(wire->received, before + READ_BYTES);
    ssize_t got = read(wire->in, wire->received->data + before, READ_BYTES);
    g_byte_array_set_size(wire->received, before + (guint)MAX(got, 0));
    if (got > 0)
        wire->heard_ns = monotonic_ns();
    else if (got == 0 || errno != EAGAIN)
        close_descriptor(&wire->in);
}

bool wire_move(Wire *wire)
{
    if (wire->in >= 0)
        receive(wire);
    bool has_written = false;
    for (GBytes *first; (first = g_queue_peek_head(&wire->outgoing)); has_written = true) {
        gsize size;
        const char *bytes = g_bytes_get_data(first, &size);
        ssize_t written = write(wire->out, bytes + wire->sent, size - wire->sent);
        if (written < 0 && errno != EAGAIN)
            close_output(wire);
        if (written < 0)
            break;
        wire->sent += (size_t)written;
        if (wire->sent == size) {
            g_bytes_unref(g_queue_pop_head(&wire->outgoing));
            wire->sent = 0;
        }
    }
    return has_written;
}

static bool parse_head(const char *line, size_t length, WireMessage *message)
{
    g_autofree char *head = g_strndup(line, MIN(length, HEAD_BYTES_MAX));
    g_auto(GStrv) words = g_strsplit(head, " ", -1);
    guint64 size;
    if (g_strv_length(words) != 3 || !g_str_equal(words[0], "sonde") ||
        !g_ascii_string_to_unsigned(words[2], 10, 0, MESSAGE_BYTES_MAX, &size, NULL))
        return false;
    *message = (WireMessage){ .bytes = line + length + 1, .size = size };
    g_strlcpy(message->kind, words[1], sizeof message->kind);
    return true;
}

bool wire_next(Wire *wire, WireMessage *message)
{
    for (size_t left; wire->received && (left = wire->received->len - wire->taken);) {
        const char *line = (const char *)wire->received->data + wire->taken, *end = memchr(line, '\n', left);
        if (!end) {
            wire->taken += left > READ_BYTES ? left : 0;
            return false;
        }
        size_t length = (size_t)(end - line);
        bool is_head = parse_head(line, length, message);
        if (is_head && length + 1 + message->size > left)
            return false;
        wire->taken += length + 1 + (is_head ? message->size : 0);
        if (is_head)
            return true;
    }
    return false;
}

int64_t wire_number(const WireMessage *message, int64_t otherwise)
{
    g_autofree char *text = g_strndup(message->bytes ? message->bytes : "", message->size);
    gint64 number;
    return g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, &number, NULL) ? number : otherwise;
}
