"""These invariants must hold for arbitrary input bytes. The property tests and the fuzzer both check them."""

import io
from contextlib import suppress

from tipwatch.core.check.checker import check_session
from tipwatch.core.check.environment import Environment
from tipwatch.core.errors import TipwatchError
from tipwatch.core.handoff.document import write_handoff
from tipwatch.core.model.session import Session
from tipwatch.core.reader.scan import scan
from tipwatch.core.recovery.repair import repair
from tipwatch.core.report.export import export
from tipwatch.core.resume.clients import client_for
from tipwatch.core.resume.predict import Prediction
from tipwatch.core.views import comparison, context_usage, details, inspection, overview, reading

ODD_VALUES = [
    None,
    True,
    -1,
    2**70,
    1.5e308,
    "",
    "x",
    "\ud83d",
    "{x}",
    "0001-01-01T00:00:00Z",
    [],
    [None],
    [[1]],
    {},
    {"type": []},
]


def places_in(value):
    """Yield every (container, key) pair in a record, at any depth."""
    if not isinstance(value, dict | list):
        return
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        yield from places_in(value[key])


def survive(path):
    """Assert that every operation on the file either succeeds or is refused with a TipwatchError."""
    try:
        checked = check_session(path, Environment())
        health, analysis = checked.health, checked.analysis
    except TipwatchError:
        return
    assert not health.failures
    for version in ("2.1.50", "2.1.112", ""):
        assert Prediction(analysis.session, client_for(version)).sentence
    overview.overview(analysis), details.details(analysis), comparison.profile(analysis.session)
    for finding in health.findings:
        assert finding.message
        inspection.inspect(checked, finding.row, finding)
        for block in reading.read_passage(analysis, finding.row).blocks[:20]:
            assert block.text or block.title
            assert reading.json_of(analysis.session, block.row)
    for position in range(min(len(analysis.requests), 3)):
        assert context_usage.change_at(analysis, position).cause
    analysis.audits_on(analysis.tree.tip)
    for form in ("json", "md", "skeleton"):
        list(export(checked, form))
    if health.tip_line:
        write_handoff(checked)
    with suppress(TipwatchError):
        repair(checked, Environment(), dry_run=True)
    assert_same_in_pieces(path.read_bytes())


def assert_same_in_pieces(data, size=700):
    whole, pieces, file = Session(None), Session(None), io.BytesIO(data)
    whole.add(scan(file, 0, len(data)))
    for start in range(0, len(data), size):
        pieces.add(scan(file, start, start + size))
        assert len(pieces.tree.up) == len(pieces.index)  # Accessing the tree extends it to the new rows.
    assert pieces.tree.up == whole.tree.up
    assert pieces.tree.tip == whole.tree.tip
    assert pieces.tree.steps == whole.tree.steps
