import copy
import json
import random
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.builder import Transcript, judge, records_of
from tests.hostile import ODD_VALUES, assert_same_in_pieces, places_in, survive
from tests.lab.mixes import mix
from tests.rules.examples import EXAMPLES
from tipwatch.core.check.follower import read_session
from tipwatch.core.views.overview import overview

reusing_the_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
RULES = st.sampled_from([rule for rule in EXAMPLES if rule not in ("two-writers", "damaged-line")])


def written(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@reusing_the_folder
@given(RULES, st.integers(0, 10**6))
def test_any_field_may_be_missing_or_of_another_type(tmp_path, rule, seed):
    EXAMPLES[rule](t := Transcript(tmp_path), fault=True)
    chance, records = random.Random(seed), json.loads(json.dumps(t.records)) or records_of(t.path)
    for _ in range(8):
        holder, key = chance.choice(list(places_in(records)))
        if chance.random() < 0.3 and holder is not records:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(chance.choice(ODD_VALUES))
    survive(written(tmp_path / "odd.jsonl", records))


@reusing_the_folder
@given(RULES, st.integers(0, 10**6))
def test_links_may_point_anywhere_and_lines_come_in_any_order(tmp_path, rule, seed):
    EXAMPLES[rule](t := Transcript(tmp_path), fault=True)
    t.jump()
    chance = random.Random(seed)
    for _ in range(4):
        chance.choice(t.records)["parentUuid"] = chance.choice(t.records).get("uuid")
        t.records.insert(chance.randrange(len(t.records)), t.records.pop(chance.randrange(len(t.records))))
    survive(written(tmp_path / "odd.jsonl", t.records))


@reusing_the_folder
@given(st.integers(0, 10**6), st.binary(max_size=20), st.floats(0, 1))
def test_any_bytes_may_land_in_a_mix_of_faults(tmp_path, seed, junk, where):
    data = mix(seed)
    at = int(len(data) * where)
    (path := tmp_path / "odd.jsonl").write_bytes(data[:at] + junk + data[at + len(junk) :])
    survive(path)


@given(st.integers(0, 10**6), st.integers(1, 3000))
def test_the_tree_does_not_depend_on_where_the_bytes_were_cut(seed, size):
    assert_same_in_pieces(mix(seed), size)


@reusing_the_folder
@given(st.lists(st.floats(0, 1, exclude_max=True), min_size=1, max_size=40))
def test_leaps_agree_with_walking(tmp_path, parents):
    t = Transcript(tmp_path)
    t.prompt("Root")
    for share in parents:
        t.tip = t.records[int(share**0.2 * len(t.records)) % len(t.records)]["uuid"] if share else None
        t.prompt("Child")
    tree = read_session(written(tmp_path / "tree.jsonl", t.records)).tree
    paths = [list(tree.path(row)) for row in range(len(t.records))]
    for one, mine in enumerate(paths):
        for other, theirs in enumerate(paths):
            assert tree.fork(one, other) == next((row for row in mine if row in theirs), -1)
            assert tree.leads_to(one, other) == (one in theirs)


def forks(t, count):
    start = t.turns()
    for _ in range(count):
        t.tip = start
        t.turns()


def jumps(t, count):
    tips = [t.turns()] * 3
    for turn in range(count):
        t.tip = tips[turn % 3]
        t.resume_hook()
        tips[turn % 3] = t.turns()


def gaps(t, count):
    t.pace = 0.001
    for _ in range(count):
        t.tip = t.new_id()
        t.turns()


def backwards(t, count):
    t.turns(count)
    t.records.reverse()


def compactions(t, count):
    for _ in range(count):
        t.turns()
        t.compact()
        t.shell("git push")


def errors(t, count):
    for _ in range(count):
        t.turns()
        t.cached = 0
        t.model = f"claude-opus-4-{t.number % 2}"
        for _ in range(2):
            t.prompt("Again")
            t.error("API Error: 400")
        t.link("attachment", attachment={"type": "thinking_stripped"})


def steps_taken(path):
    """Count the Python trace events in a check of the file. Unlike time, this count does not depend on machine load."""
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        overview(judge(path).analysis)
    finally:
        sys.settrace(previous)
    return count


@pytest.mark.parametrize("shape", [forks, jumps, gaps, backwards, compactions, errors, Transcript.turns])
def test_work_grows_no_faster_than_the_file(tmp_path, shape):
    work = []
    for count in (150, 1200):
        shape(t := Transcript(tmp_path, seed=count), count)
        work.append(steps_taken(t.save()))
    # The margin allows a logarithmic factor. Quadratic growth would multiply the work by 64.
    assert work[1] < work[0] * 8 * 1.6


@pytest.mark.parametrize(("shape", "count", "lines"), [(forks, 10_000, 20_002), (backwards, 10_000, 20_000)])
def test_ten_thousand_forks_or_levels_need_no_recursion(t, shape, count, lines):
    shape(t, count)
    checked = t.examine()
    health, analysis = checked.health, checked.analysis
    assert health.lines == lines
    assert overview(analysis).chain
