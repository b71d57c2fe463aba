#include "tasks/context.h"

#include "tasks/parts/context.h"

static void add_text(Report *report, const char *id, const char *title, bool detail, const char *text)
{
    report_add_fact(report, FACT_CONTEXT, (Column){ id, title, UNIT_TEXT, .detail = detail },
                    cell_text(text));
}

void context_add_machine(const json_t *machine, Report *report)
{
    add_text(report, "cpu_model", "CPU Model", false, document_string(machine, "cpu_model"));
    add_text(report, "host", "Host", true, document_string(machine, "host"));
    add_text(report, "kernel", "Kernel", true, document_string(machine, "kernel"));
    add_text(report, "architecture", "Architecture", true, document_string(machine, "architecture"));
    add_text(report, "cpus", "CPUs online", true, document_string(machine, "cpus"));
}

static void add_time(const Query *query, Report *report)
{
    int64_t started_us = query->recording->session->started_us;
    int64_t from_s = started_us / G_USEC_PER_SEC + (int64_t)(query->from_ns / NS_PER_S);
    g_autoptr(GDateTime) time = started_us ? g_date_time_new_from_unix_local(from_s) : NULL;
    g_autofree char *text = time ? g_date_time_format(time, "%Y/%m/%d %H:%M:%S") : NULL;
    add_text(report, "time", "Time", false, text);
}

static void add_ending(const Query *query, Report *report)
{
    const Recording *recording = query->recording;
    const Session *session = recording->session;
    const char *cause = recording->is_in_progress ? "still recording"
                        : recording->cut_short    ? "cut short"
                                                  : session->end_cause;
    bool is_plain = g_str_equal(cause, "workload exited") || g_str_equal(cause, "end of file");
    report_add_fact(
        report, FACT_HEADLINE,
        (Column){ "end_cause", "Ended", UNIT_TEXT, .detail = is_plain, .meaning = "Why collection ended." },
        cell_text(cause));
    report_add_fact(report, FACT_HEADLINE,
                    (Column){ "exit_status", "Exit status", UNIT_ID, .detail = session->exit_status == 0,
                              .meaning = "The workload's, as a shell gives it." },
                    session->exit_status < 0 ? cell_missing() : cell_number(session->exit_status));
    if (session->is_imported)
        report_add_fact(
            report, FACT_TRUST,
            (Column){ "skipped_records", "Records skipped", UNIT_COUNT, .detail = !session->skipped_records,
                      .meaning = "Records of the imported file that are of an unknown type, or damaged." },
            cell_count(session->skipped_records));
    bool is_whole = g_str_equal(cause, "workload exited") && !session->delay_ns && !query->from_ns &&
                    query->to_ns >= recording->elapsed_ns;
    report_add_fact(
        report, FACT_CONTEXT,
        (Column){ "is_whole_run", "Whole run", UNIT_FLAG, .detail = true,
                  .meaning = "Whether the report covers a workload from its launch to its exit." },
        cell_number(is_whole));
}

void context_add_facts(const Query *query, Report *report)
{
    const Recording *recording = query->recording;
    const Session *session = recording->session;
    bool is_brief = query->extent == EXTENT_BRIEF;
    if (!is_brief) {
        add_text(report, "version", "Version", false, session->version);
        context_add_machine(session->machine, report);
    }
    add_time(query, report);
    if (!is_brief) {
        add_text(report, "command", "Command", false, session->command_line);
        add_text(report, "target", "Target", true, session->target);
    }

    uint64_t to_ns = MIN(query->to_ns, recording->elapsed_ns);
    bool has_times = recording->elapsed_ns || !session->is_imported;
    report_add_fact(
        report, FACT_HEADLINE,
        (Column){ "from_s", "From", UNIT_SECONDS, .detail = !is_brief && !query->from_ns,
                  .meaning = "When the reported part starts, counted from the start of collection." },
        cell_duration(query->from_ns));
    report_add_fact(report, FACT_HEADLINE,
                    (Column){ "elapsed_s", "Elapsed", UNIT_SECONDS, METHOD_COUNTED,
                              .meaning = "The time by the clock that the report covers." },
                    has_times ? cell_duration(to_ns - MIN(to_ns, query->from_ns)) : cell_missing());
    if (!is_brief)
        add_ending(query, report);
}

void context_add_notes(const Query *query, Report *report)
{
    const Recording *recording = query->recording;
    const char *cause = recording->session->end_cause;
    parts_add_context(recording, report);
    if (recording->is_in_progress)
        report_add_note(report, "Sonde is still recording. This is the first %.1f s.",
                        seconds_of(recording->elapsed_ns));
    else if (recording->cut_short)
        report_add_note(
            report,
            "The recording was cut short: Sonde was killed, is still running, or could not write. "
            "This is what it holds, the first %.1f s.",
            seconds_of(recording->elapsed_ns));
    else if (g_str_equal(cause, "size limit") || g_str_equal(cause, "disk full") ||
             g_str_has_prefix(cause, "write"))
        report_add_note(report, "Collection ended early (%s). The report covers the first %.1f s.", cause,
                        seconds_of(recording->elapsed_ns));
    if (recording->session->skipped_records)
        report_add_note(report, "Skipped as unknown or damaged: %" G_GUINT64_FORMAT " of the file's records.",
                        recording->session->skipped_records);
    for (Id id = 1; id < recording_id_limit(recording, RECORD_NOTE); id++) {
        const char *note = recording_text(recording, recording_note(recording, id)->text);
        if (note)
            report_add_note(report, "%s", note);
    }
}
