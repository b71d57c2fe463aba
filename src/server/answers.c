#include "server/answers.h"

#include "base/error.h"
#include "server/child.h"

#include <fcntl.h>

#define KEPT_BYTES (64 * MIB)
enum { KEPT_COUNT = 128, CHILDREN_MAX = 4 };

typedef struct {
    char *question;
    int file; // -1 while it is being made
    uint64_t bytes;
} Answer;

struct Answers {
    GMutex lock;
    GCond changed;
    GQueue latest; // of Answer *, the most recently used first
    guint children;
};

Answers *answers_new(void)
{
    Answers *answers = g_new0(Answers, 1);
    g_mutex_init(&answers->lock);
    g_cond_init(&answers->changed);
    return answers;
}

static void answer_free(void *pointer)
{
    Answer *answer = pointer;
    close_descriptor(&answer->file);
    g_free(answer->question);
    g_free(answer);
}

void answers_free(Answers *answers)
{
    g_queue_clear_full(&answers->latest, answer_free);
    g_cond_clear(&answers->changed);
    g_mutex_clear(&answers->lock);
    g_free(answers);
}

static int compare_question(const void *answer, const void *question)
{
    return strcmp(((const Answer *)answer)->question, question);
}

static void forget_the_oldest(Answers *answers)
{
    uint64_t bytes = 0, count = 0;
    for (GList *link = answers->latest.head, *next; link; link = next) {
        Answer *answer = link->data;
        next = link->next;
        bytes += answer->bytes;
        if (answer->file >= 0 && (++count > KEPT_COUNT || bytes > KEPT_BYTES)) {
            bytes -= answer->bytes;
            g_queue_delete_link(&answers->latest, link);
            answer_free(answer);
        }
    }
}

// The answer that is ready, or a new one that the caller is to make.
static Answer *find_or_claim(Answers *answers, const char *question)
{
    for (;; g_cond_wait(&answers->changed, &answers->lock)) {
        GList *link = g_queue_find_custom(&answers->latest, question, compare_question);
        if (link && ((Answer *)link->data)->file >= 0) {
            g_queue_unlink(&answers->latest, link);
            g_queue_push_head_link(&answers->latest, link);
            return link->data;
        }
        if (!link && answers->children < MIN(CHILDREN_MAX, g_get_num_processors())) {
            Answer *answer = g_new(Answer, 1);
            *answer = (Answer){ g_strdup(question), -1 };
            g_queue_push_head(&answers->latest, answer);
            return answer;
        }
    }
}

int answers_get(Answers *answers, const GPtrArray *words, const char *version, GError **error)
{
    g_autoptr(GString) question = g_string_new(version);
    POINTERS_FOR_EACH(const char, word, words)
        g_string_append_printf(question, " %zu:%s", strlen(word), word);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&answers->lock);
    Answer *answer = find_or_claim(answers, question->str);
    if (answer->file < 0) {
        answers->children++;
        g_mutex_unlock(&answers->lock);
        int file = child_run(words, -1, error);
        g_mutex_lock(&answers->lock);
        answers->children--;
        g_cond_broadcast(&answers->changed);
        if (file < 0) {
            g_queue_remove(&answers->latest, answer);
            answer_free(answer);
            return -1;
        }
        answer->file = file;
        answer->bytes = (uint64_t)lseek(file, 0, SEEK_END);
    }
    int copy = fcntl(answer->file, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        fail_errno(error, "cannot send the answer");
    forget_the_oldest(answers);
    return copy;
}
