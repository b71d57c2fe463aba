#include "cli/job/launcher.h"

#include "base/text.h"

// Options without their dashes, with a space on each side. Those that are in no list are judged by the word
// after them: see count_values(). So a list needs only those whose value may be the name of a program, and
// the usual flags, for programs that exist on other hosts alone.
typedef struct {
    const char *with_one, *with_two, *flags;
    const char *from_file; // the programs are named in a file
} Syntax;

static const Syntax mpi_syntax = {
    " n np c N H host hosts hostfile machinefile machine f default-hostfile x wd wdir gwdir path prefix am "
    "tune "
    "rf rankfile launcher launcher-exec bootstrap bootstrap-exec launch-agent debugger preload-files "
    "output-filename output outfile outfile-pattern errfile-pattern prepend-pattern report-pid report-uri "
    "xml-file map-by rank-by bind-to binding membind ppn perhost npernode npersocket iface localhost "
    "genvlist "
    "envlist rmk demux topolib stdin timeout personality display gtool ",
    " mca gmca prtemca pmixmca omca env genv ",
    " oversubscribe allow-run-as-root use-hwthread-cpus report-bindings display-map tag-output "
    "timestamp-output "
    "pernode nolocal q quiet v verbose l prepend-rank genvall genvnone envall envnone print-all-exitcodes "
    "disable-auto-cleanup ",
    " app configfile ",
};

static const Syntax srun_syntax = {
    " n ntasks N nodes c cpus-per-task A account p partition q qos J job-name w nodelist x exclude F "
    "nodefile "
    "C constraint D chdir o output e error i input t time m distribution M clusters L licenses G gpus "
    "d dependency b begin r relative W wait B S T mpi export comment reservation wckey network hint gres "
    "prolog "
    "epilog task-prolog task-epilog container cpu-bind mem-bind mem jobid ",
    "",
    " l label u unbuffered O overcommit s oversubscribe overlap exact exclusive pty K kill-on-bad-exit k "
    "no-kill "
    "v verbose Q quiet E preserve-env ",
    " multi-prog ",
};

static bool is_listed(const char *list, const char *name)
{
    g_autofree char *spaced = g_strconcat(" ", name, " ", NULL);
    return *name && !strchr(name, ' ') && strstr(list, spaced);
}

// Distributions add to the names, as in mpirun.mpich, mpiexec.hydra and mpirun-openmpi.
static const Syntax *syntax_of(const char *program)
{
    const char *name = text_basename(program);
    g_autofree char *stem = g_strndup(name, strcspn(name, ".-"));
    if (is_listed(" mpirun mpiexec orterun prterun oshrun ", stem) && !g_str_has_suffix(name, ".sh"))
        return &mpi_syntax;
    return g_str_equal(name, "srun") ? &srun_syntax : NULL;
}

static char **find_launcher(char **command)
{
    bool has_prefix = *command && is_listed(" env time timeout nice nohup stdbuf taskset numactl chrt ionice "
                                            "prlimit setarch salloc ",
                                            text_basename(*command));
    for (char **word = command; *word && (word == command || has_prefix); word++)
        if (!strchr(*word, '=') && syntax_of(*word))
            return word;
    return NULL;
}

bool launcher_is_in(char **command)
{
    return find_launcher(command);
}

// Launchers look in the current folder too.
static bool is_program(const char *word)
{
    g_autofree char *in_path = g_find_program_in_path(word);
    return in_path || (g_file_test(word, G_FILE_TEST_IS_REGULAR) && access(word, X_OK) == 0);
}

static bool ends_segment(const char *word)
{
    return !word || g_str_equal(word, ":");
}

static int count_values(const Syntax *syntax, char **option)
{
    const char *name = *option + strspn(*option, "-"), *next = option[1];
    if (strchr(name, '=') || ends_segment(next) || is_listed(syntax->flags, name))
        return 0;
    // Hydra takes NAME=VALUE as well as NAME VALUE.
    if (is_listed(syntax->with_two, name))
        return option[2] && !(g_str_has_suffix(name, "env") && strchr(next, '=')) ? 2 : 1;
    if (is_listed(syntax->with_one, name))
        return 1;
    bool holds_value = syntax == &srun_syntax && name == *option + 1 && name[0] && name[1]; // as in -n4
    return !holds_value && *next != '-' && !ends_segment(option[2]) && !is_program(next);
}

// NULL on failure. A segment that names no program is the launcher's to judge: its end is returned.
static char **find_program(const Syntax *syntax, char **word, GError **error)
{
    for (; !ends_segment(*word) && **word == '-'; word += 1 + count_values(syntax, word)) {
        if (g_str_equal(*word, "--"))
            return word + 1;
        const char *name = *word + strspn(*word, "-");
        g_autofree char *bare = g_strndup(name, strcspn(name, "="));
        if (is_listed(syntax->from_file, bare)) {
            fail_usage(error,
                       "%s names its programs in a file: put Sonde's command before each of them there, and "
                       "run the launcher by itself",
                       *word);
            return NULL;
        }
    }
    return word;
}

static void add_words(GPtrArray *words, char **from, char **to)
{
    for (; from != to && *from; from++)
        g_ptr_array_add(words, g_strdup(*from));
}

char **launcher_wrap(char **command, char **wrapper, GError **error)
{
    char **launcher = find_launcher(command), **copied = command;
    const Syntax *syntax = syntax_of(*launcher);
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (char **word = launcher; *word;) {
        if (!(word = find_program(syntax, word + 1, error)))
            return NULL;
        if (ends_segment(*word))
            continue;
        add_words(words, copied, word);
        add_words(words, wrapper, NULL);
        for (copied = word; !ends_segment(*word);)
            word++;
    }
    if (copied == command) {
        fail_usage(error,
                   "cannot tell which program %s is to run: put Sonde's command right before it, as in "
                   "'mpirun -n 4 sonde hpc-perf ./app'",
                   *launcher);
        return NULL;
    }
    add_words(words, copied, NULL);
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(g_steal_pointer(&words), false);
}

char **launcher_program(char **command)
{
    char **launcher = find_launcher(command),
         **program = find_program(syntax_of(*launcher), launcher + 1, NULL);
    return program && *program ? program : command;
}
