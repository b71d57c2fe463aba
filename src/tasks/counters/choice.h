// Which metrics the options ask for.
#pragma once

#include "metrics/catalogue.h"
#include "tasks/args.h"

typedef struct {
    GPtrArray *metrics; // of const Metric *
    GPtrArray *notes;   // of char *: sets that were asked for, and that this CPU lacks
    bool is_implied;    // the options name none, and `metrics` is empty
} Choice;

// It adds those that --metrics defines to the catalogue, which has the options' files already.
bool choice_make(Choice *choice, Catalogue *catalogue, const Args *args, GError **error);
void choice_clear(Choice *choice);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Choice, choice_clear)

// Adds the metrics that are collected when none is named.
void choice_add_defaults(Choice *choice, const Catalogue *catalogue);

// Puts those of a set together, and within it those of a topic, in the order in which each first comes.
void choice_sort(Choice *choice);
