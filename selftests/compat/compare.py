#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Compares two readers' options, exit statuses, JSON and CSV.

Prints each class of difference with its count and an example. A difference is an addition, or a
correction that --corrected explains, or else a regression, which makes the status 1.
"""

import argparse
import collections
import csv
import difflib
import io
import json
import math
import pathlib
import re
import string
import subprocess
import sys
import tempfile

FORMATS = ["--json", "--csv"]
MODELS = ["core2", "ivybridge", "skylake", "alderlake", "amdzen4", "neoverse-n2"]
EVENTS = ["cycles", "r8208", "L1-dcache-load-misses:u", "{branches,branch-misses},task-clock"]

# What --help leaves out, and values of which each option accepts at least one.
HIDDEN_OPTIONS = ["--interval-print", "--children", "--no-children", "--call-graph", "--stdio"]
VALUES = ["1", "0", "1,2", "max", "fp", "off", "cpu", "l1=8", "."]

TRACE_LINES = ["dump", "dump --json", "report", "annotate", "export -f svg", "export -f html",
               "export -f perf", "export -f folded", "export -f folded --samples"] + [
    f"{line} {form}" for form in FORMATS
    for line in ["report", "report --total --depth 2 -n 3", "report -s task,pid,tid,cpu",
                 "report -s object,line", "report --attributed", "report -C 0 --time ,0.01",
                 "report --no-inline", "report --no-inline --total --depth 2 -n 3",
                 "annotate", "annotate --max-skid 4"]]
COUNT_LINES = ["stat", "stalls"] + [
    f"{line} {form}" for form in FORMATS
    for line in ["stat", "stat -A", "stalls", "stalls -l 1 --penalty l1=8,l2=60,l3=200",
                 "stalls --cpu-model skylake", "stalls --cpu-model amdzen4"]]

# The keys that tell which element of a list is which.
IDENTITY = ["kind", "name", "code", "check", "type", "event", "symbol", "object", "context",
            "address", "model", "core_type", "node"]

Result = collections.namedtuple("Result", "status output known")
Difference = collections.namedtuple("Difference", "kind path old new")


def run(reader, words, directory):
    done = subprocess.run([reader, *words], cwd=directory, stdin=subprocess.DEVNULL,
                          capture_output=True, timeout=120, check=False)
    unknown = re.search(rb"(unknown|unrecognized|invalid) option", done.stderr)
    return Result(done.returncode, done.stdout.decode(errors="replace"), not unknown)


def parse_json(text):
    """One document, or several in a row."""
    documents, decoder = [], json.JSONDecoder()
    while text := text.lstrip():
        document, end = decoder.raw_decode(text)
        documents.append(document)
        text = text[end:]
    return documents


def header(text):
    return next(csv.reader(io.StringIO(text)), [])


def same_value(old, new):
    """A number may have gained or lost digits that are below a millionth, or that were not shown."""
    if old == new:
        return isinstance(old, bool) == isinstance(new, bool)
    if isinstance(old, str) != isinstance(new, str) or "." not in f"{old}{new}":
        return False
    try:
        shown = isinstance(old, str) and re.fullmatch(r"-?\d+\.(\d+)", old)
        return math.isclose(float(old), float(new), rel_tol=1e-6,
                            abs_tol=0.5001 * 10 ** -len(shown[1]) if shown else 0)
    except (TypeError, ValueError):
        return False


def identity(item):
    return str([item.get(key) for key in IDENTITY] if isinstance(item, dict) else item)


def is_reordered(old, new):
    """Every old element is there once, perhaps among new ones, in another order."""
    names = [*map(identity, old)]
    known = set(names)
    kept = [name for name in map(identity, new) if name in known]
    return names != kept and sorted(names) == sorted(known) == sorted(kept)


def compare_lists(old, new, path, namers=(str, identity)):
    """Pairs the elements that are equal, and between those the ones with the same identity."""
    if is_reordered(old, new):
        yield Difference("reordered", path, [*map(identity, old)], [*map(identity, new)])
        old, new = sorted(old, key=identity), sorted(new, key=identity)
    if len(old) == len(new) and (not namers or [*map(identity, old)] == [*map(identity, new)]):
        for pair in zip(old, new):
            yield from compare_values(*pair, path)
    elif namers:
        names = [list(map(namers[0], side)) for side in (old, new)]
        for _, a, b, c, d in difflib.SequenceMatcher(None, *names, autojunk=False).get_opcodes():
            yield from compare_lists(old[a:b], new[c:d], path, namers[1:])
    else:
        yield from (Difference("removed", path, item, None) for item in old)
        yield from (Difference("added", path, None, item) for item in new)


def compare_values(old, new, path):
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            if key not in new:
                yield Difference("removed", f"{path}.{key}", old[key], None)
            elif key not in old:
                yield Difference("added", f"{path}.{key}", None, new[key])
            else:
                yield from compare_values(old[key], new[key], f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list):
        yield from compare_lists(old, new, path + "[]")
    elif not same_value(old, new):
        yield Difference("changed", path, old, new)


def key_paths(value, path):
    """Every path to a key."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield f"{path}.{key}"
            yield from key_paths(member, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from key_paths(item, path + "[]")


def compare_columns(old, new):
    """A new column must come last."""
    old, new = header(old), header(new)
    if new[:len(old)] != old:
        yield Difference("changed", "csv header", old, new)
    yield from (Difference("added", f"csv[].{name}", None, "") for name in new if name not in old)


def unmarked(folded):
    """The stacks without the frames that are inlined or mark a chain as incomplete, which are additions."""
    counts = collections.Counter()
    for line in folded.splitlines():
        stack, _, count = re.sub(r";\[(incomplete|missing)\]|;[^;]*_\[i\]", "", line).rpartition(" ")
        counts[stack] += int(count)
    return [f"{stack} {count}" for stack, count in sorted(counts.items())]


def compare_results(words, old, new):
    if old.status != new.status:
        accepted = not old.known or (old.status, new.status, words[-1]) == (2, 0, "--help")
        yield Difference("added" if accepted else "changed", "status", old.status, new.status)
    elif "--help" in words:
        pass
    elif "--json" in words:
        yield from compare_lists(parse_json(old.output), parse_json(new.output), "json")
    elif "--csv" in words:
        yield from compare_columns(old.output, new.output)
        columns = header(old.output)
        rows = [[{name: row.get(name) for name in columns}
                 for row in csv.DictReader(io.StringIO(side.output))] for side in (old, new)]
        yield from compare_lists(*rows, "csv[]")
    elif "folded" in words:
        yield from compare_lists(unmarked(old.output), unmarked(new.output), "folded")


def compare_live(directory):
    """Two measurements differ in their values, so only statuses, keys and columns count."""
    for status in sorted(directory.glob("old/*.status")):
        files = [directory / side / status.stem for side in ("old", "new")]
        words = [re.match("[a-z]+", status.stem)[0], "live", status.stem]
        statuses = [int(pathlib.Path(f"{file}.status").read_text()) for file in files]
        old, new = [file.read_text() if file.exists() else "" for file in files]
        found = list(compare_values(*statuses, "status"))
        if files[0].suffix == ".csv":
            found += compare_columns(old, new)
        else:
            paths = [{path for document in parse_json(side) for path in key_paths(document, "json")}
                     for side in (old, new)]
            found += [Difference("removed", path, "", None) for path in paths[0] - paths[1]]
            found += [Difference("added", path, None, "") for path in paths[1] - paths[0]]
        yield words, found


def option_lines(old, directory):
    """--help comes last, so that a line is parsed and not run."""
    for command in re.findall(r"^  ([a-z]+)  ", run(old, ["--help"], directory).output, re.M):
        options = re.findall(r"--[a-z][a-z-]+", run(old, [command, "--help"], directory).output)
        yield from ([command], [command, "--json", "--csv", "--help"])
        for option in sorted({*options, *HIDDEN_OPTIONS, *("-" + c for c in string.ascii_letters)}):
            line = [command, option, "--help"]
            alone = run(old, line, directory)
            yield line
            if alone.known and "Usage:" not in alone.output:
                yield from ([command, option, value, "--help"] for value in VALUES)


def catalog_lines():
    for form in FORMATS:
        yield ["list", "--models", form]
        yield ["explain", "--all-models", "cycles", form]
        for model in MODELS:
            yield ["list", "--cpu-model", model, form]
            yield from (["explain", "--cpu-model", model, event, form] for event in EVENTS)


def file_lines(directories):
    for file in sorted(file for top in directories for file in top.rglob("*") if file.is_file()):
        if file.suffix in (".data", ".stream"):
            yield from ([*line.split(), "-i", str(file)] for line in TRACE_LINES)
        else:
            yield from ([*line.split(), "--from", str(file)] for line in COUNT_LINES)


def compare_all(arguments, directory):
    for words in [*option_lines(arguments.old, directory), *catalog_lines(),
                  *file_lines(arguments.directories)]:
        # The released reader knows no inlined functions, and so no option to leave them out.
        old = run(arguments.old, [word for word in words if word != "--no-inline"], directory)
        new = run(arguments.new, words, directory)
        yield words, compare_results(words, old, new)
    if arguments.live:
        yield from compare_live(arguments.live)


def read_corrections(file):
    """Each reason is a comment, followed by the patterns that it explains."""
    reason = None
    for line in file.read_text().splitlines():
        if line.startswith("#"):
            reason = line[2:]
        elif line:
            yield re.compile(line), reason


def main():
    def path(text):
        return pathlib.Path(text).resolve(strict=True)

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corrected", type=path, help="the differences that are meant")
    parser.add_argument("--live", type=path, help="what live.sh has left")
    parser.add_argument("-v", "--verbose", action="store_true", help="print every regression")
    parser.add_argument("old", type=path)
    parser.add_argument("new", type=path)
    parser.add_argument("directories", type=path, nargs="*",
                        help="of traces (.data, .stream) and saved counts")
    arguments = parser.parse_args()
    corrections = list(read_corrections(arguments.corrected)) if arguments.corrected else []
    classes = collections.defaultdict(list)
    lines = 0

    with tempfile.TemporaryDirectory() as directory:
        for words, differences in compare_all(arguments, directory):
            lines += 1
            for kind, where, old, new in differences:
                name = f"{words[0]} {kind} {where}"
                text = f"{name}: {json.dumps(old)} -> {json.dumps(new)} in {' '.join(words)}"
                reason = next((why for pattern, why in corrections if pattern.match(text)), None)
                key = ("addition", name) if kind == "added" else \
                      ("corrected", reason) if reason else ("regression", name)
                classes[key].append(text)

    totals = collections.Counter()
    for (verdict, name), texts in sorted(classes.items()):
        totals[verdict] += len(texts)
        print(f"{verdict:10} {len(texts):6}  {name}")
        if verdict == "regression":
            print(*(f"    {text}" for text in (texts if arguments.verbose else texts[:1])), sep="\n")
    print(f"{lines} command lines: {totals['addition']} additions, {totals['corrected']} corrected,",
          f"{totals['regression']} regressions")
    return bool(totals["regression"])


if __name__ == "__main__":
    sys.exit(main())
