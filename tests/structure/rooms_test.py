"""The order of the folders, as docs/architecture.md gives it."""

import graphlib
import re
import unittest
from pathlib import PurePosixPath

from cli import ROOT

ROOMS = [
    "base",
    *(
        f"search/{room}"
        for room in ("domain", "space", "surrogate", "policy", "analysis", "estimate")
    ),
    *(f"probes/{room}" for room in ("system", "steps", "ranks", "workloads")),
    *(
        f"tuner/{room}"
        for room in ("formats", "findings", "tuning", "preflight", "planning", "reporting")
    ),
    "tuner/cli",
    "tuner/main.cc",
]
# What each folder outside that order may include, besides itself.
APART = {
    "models": [],
    "probes/include": [],
    "search/include": [],
    "probes/worker": ["base", "models", "search/domain", "probes/system", "probes/steps"],
}


def product_sources():
    return {
        path.relative_to(ROOT).as_posix(): path.read_text()
        for folder in ("base", "models", "probes", "search", "tuner")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".cc", ".h")
    }


def includes(sources):
    for path, text in sources.items():
        for header in re.findall(r'^#include "(.+)"', text, re.M):
            if header in sources:
                yield path, header


def room_of(path):
    return next((r for r in [*ROOMS, *APART] if PurePosixPath(path).is_relative_to(r)), None)


def upward_includes(sources):
    def allowed(room):
        return [room, *APART[room]] if room in APART else ROOMS[: ROOMS.index(room) + 1]

    return [(a, b) for a, b in includes(sources) if room_of(b) not in allowed(room_of(a))]


def folder_cycle(sources):
    graph = graphlib.TopologicalSorter()
    for path, header in includes(sources):
        user, used = PurePosixPath(path).parent, PurePosixPath(header).parent
        if user != used:
            graph.add(str(user), str(used))
    try:
        graph.prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return []


class Rooms(unittest.TestCase):
    def setUp(self):
        self.sources = product_sources()

    def test_every_file_is_in_a_room_that_the_manual_lists(self):
        self.assertEqual([path for path in self.sources if room_of(path) is None], [])
        listed = re.findall(r"^\| `(\S+)/` \|", (ROOT / "docs/architecture.md").read_text(), re.M)
        self.assertEqual([room for room in listed if room in ROOMS], ROOMS[:-1])

    def test_no_include_points_upward(self):
        self.assertEqual(upward_includes(self.sources), [])
        self.sources["search/domain/new.cc"] = '#include "search/policy/search.h"\n'
        self.assertEqual(
            upward_includes(self.sources), [("search/domain/new.cc", "search/policy/search.h")]
        )

    def test_no_folders_include_each_other(self):
        self.assertEqual(folder_cycle(self.sources), [])
        self.sources["probes/ranks/local/new.cc"] = '#include "probes/ranks/cluster/link.h"\n'
        self.assertIn("probes/ranks/local", folder_cycle(self.sources))

    def test_a_knob_is_spelt_only_where_it_is_defined(self):
        spelling = [path for path, text in self.sources.items() if '"precision"' in text]
        self.assertEqual(spelling, ["search/domain/knob_names.h"])


if __name__ == "__main__":
    unittest.main()
