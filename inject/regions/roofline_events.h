/* Marks regions for `sonde roofline -m region`. Compile with -DROOFLINE_EVENTS and link with -lrfevents;
 * without that flag the macros do nothing. The names are those of Kunpeng DevKit.
 *
 * A region is of the thread that starts and stops it, and those of one label are summed. In a program that
 * Sonde does not run, a marker costs one system call. */
#ifndef ROOFLINE_EVENTS_H
#define ROOFLINE_EVENTS_H

#ifdef __cplusplus
extern "C" {
#endif

/* Sonde needs neither the first nor the last. */
void init_perf_roofline_events(void);
void start_perf_roofline_events(const char *label);
void stop_perf_roofline_events(const char *label);
void finalize_perf_roofline_events(void);

#ifdef __cplusplus
}
#endif

#ifdef ROOFLINE_EVENTS
#define ROOFLINE_EVENTS_INIT init_perf_roofline_events()
#define ROOFLINE_EVENTS_START_REGION(label) start_perf_roofline_events(label)
#define ROOFLINE_EVENTS_STOP_REGION(label) stop_perf_roofline_events(label)
#define ROOFLINE_EVENTS_FINALIZE finalize_perf_roofline_events()
#else
#define ROOFLINE_EVENTS_INIT ((void)0)
#define ROOFLINE_EVENTS_START_REGION(label) ((void)0)
#define ROOFLINE_EVENTS_STOP_REGION(label) ((void)0)
#define ROOFLINE_EVENTS_FINALIZE ((void)0)
#endif

#endif
