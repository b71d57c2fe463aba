"""Read the corpus's tables and counts, and Sonde's own configs. Names are in lower case."""

import csv
import json
import re

import yaml

from harness import ROOT

FIELDS = {"EventCode": "event", "UMask": "umask", "CounterMask": "cmask", "Invert": "inv",
          "EdgeDetect": "edge", "AnyThread": "any", "RdWrMask": "rdwrmask"}


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def recorded(corpus, name):
    """The rows of a file in counts/."""
    with open(corpus / "counts" / name, encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def terms_of_entry(entry):
    """A table's entry as its fields that are not 0, such as {"event": 0xc3, "cmask": 1}."""
    terms = {term: int(entry[key].split(",")[0], 0) for key, term in FIELDS.items() if key in entry}
    return {term: value for term, value in terms.items() if value}


def linux_entries(corpus, *paths):
    """All entries in these files or folders of events/linux/."""
    places = [corpus / "events/linux" / path for path in paths]
    files = [file for place in places for file in sorted(place.glob("*.json")) or [place]]
    return [entry for file in files for entry in read_json(file)]


def linux_events(corpus, *paths):
    return {entry["EventName"].lower(): entry
            for entry in linux_entries(corpus, *paths) if "EventName" in entry}


def linux_metrics(corpus, *paths):
    return {entry["MetricName"].lower(): entry["MetricExpr"]
            for entry in linux_entries(corpus, *paths) if "MetricName" in entry}


def intel_events(corpus, model, part="core"):
    entries = read_json(corpus / f"events/intel/{model}_{part}.json")["Events"]
    return {entry["EventName"].lower(): entry for entry in entries}


def intel_metrics(corpus, model):
    """Formulas, with the names of events and constants in place of their aliases."""
    formulas = {}
    for metric in read_json(corpus / f"events/intel/{model}_metrics.json")["Metrics"]:
        names = {item["Alias"]: item["Name"] for item in metric["Events"] + metric["Constants"]}
        formulas[metric["MetricName"].lower()] = re.sub(
            r"\b[a-z_]+\b", lambda word: names.get(word[0], word[0]), metric["Formula"])
    return formulas


def arm_events(corpus, model):
    events = read_json(corpus / f"events/arm/{model}.json")["events"]
    return {name.lower(): {"EventCode": event["code"]} for name, event in events.items()}


def arm_metrics(corpus, model):
    metrics = read_json(corpus / f"events/arm/{model}.json")["metrics"]
    return {name: metric["formula"] for name, metric in metrics.items()}


def evaluate(formula, values, metrics=None):
    """A vendor's formula, by Python's arithmetic. A name is one of `values`, or else of `metrics`."""
    def value(word):
        name = word[0].replace("\\", "").lower()
        if name in ("if", "else", "min", "max", "d_ratio"):
            return name
        return f"({values[name] if name in values else evaluate(metrics[name], values, metrics)!r})"

    text = re.sub(r"(?<![\w.])[#A-Za-z_](?:[\w.:@]|\\.)*", value, formula)
    return eval(text, {"d_ratio": lambda a, b: a / b if b else 0})


def own_config(name):
    """One of data/cpus/ with all that it includes: `pmus`, `events` and, by set, `metrics`."""
    path, = (ROOT / "data/cpus").rglob(f"{name}.yaml")
    config = yaml.load(path.read_text(encoding="utf-8"), yaml.CBaseLoader)
    includes = config.get("include", [])
    whole = {"pmus": {}, "events": {}, "metrics": {}}
    for part in [*map(own_config, [includes] if isinstance(includes, str) else includes), config]:
        whole["pmus"] |= part.get("pmus", {})
        for event, keys in part.get("events", {}).items():
            whole["events"][event] = keys if isinstance(keys, dict) else {"code": keys}
        for sets, metrics in part.get("metrics", {}).items():
            for one in sets.split(","):
                whole["metrics"].setdefault(one.strip(), {}).update(
                    {metric: keys if isinstance(keys, dict) else {"formula": keys}
                     for metric, keys in metrics.items()})
    return whole


def terms_of_code(code):
    """A config's `PMU/TERMS/` as the PMU and its fields that are not 0."""
    pmu, terms, _ = code.split("/")
    pairs = (term.split("=") for term in terms.split(","))
    return pmu, {term: int(value, 0) for term, value in pairs if int(value, 0)}


def write_counts(path, counts, running_percent=None):
    """`counts` by event, as `perf stat -x ';'` writes them for one second."""
    lines = []
    for event, count in counts.items():
        percent = (running_percent or {}).get(event, 100)
        lines.append(f"{count};;{event};{int(1e7 * percent)};{percent:.2f};;\n")
    path.write_text("".join(lines))
    return path
