// Which of Sonde's configs is for which CPU: the files data/cpus/VENDOR/models.yaml.
#pragma once

#include "machine/machine.h"
#include "metrics/catalogue.h"

// Adds the config of the machine's CPU, or the generic one. Its name becomes the catalogue's text "model".
bool models_add_for_machine(Catalogue *catalogue, const Machine *machine, GError **error);
// For when none of its PMUs will be used.
bool models_add_generic(Catalogue *catalogue, GError **error);
// `name` is as --cpu-model takes it.
bool models_add_named(Catalogue *catalogue, const char *name, GError **error);

// Replaces the machine's hardware PMUs with one of each kind that the catalogue names.
void models_imagine(const Catalogue *catalogue, Machine *machine);
