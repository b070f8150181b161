"""Test that the fast path for linear sessions always agrees with the full resume prediction."""

import random

import pytest

from tests.builder import SHARED, needs_shared
from tests.lab import corpus
from tests.lab.mixes import mix
from tipwatch.core.check.follower import read_session
from tipwatch.core.resume import predict
from tipwatch.core.resume.clients import CHANGES, client_for
from tipwatch.core.resume.linear import is_linear

CLIENTS = [client_for(".".join(map(str, version))) for version in CHANGES]


def said(session, client):
    prediction = predict.Prediction(session, client)
    return prediction.left_out, prediction.turns_left_out, prediction.uncertainty, prediction.sentence


def straight_ones_agree(path, transcripts, cuts):
    """Compare both predictions on each transcript, whole and cut at random lines. Return how many were linear."""
    chance, straight = random.Random(0), 0
    for data in transcripts:
        lines = data.splitlines(keepends=True)
        for end in {len(lines), *(chance.randint(1, len(lines)) for _ in range(cuts))}:
            path.write_bytes(b"".join(lines[:end]))
            session = read_session(path, saving=False) if b'"uuid"' in path.read_bytes() else None
            if session and is_linear(session):
                straight += 1
                quick = [said(session, client) for client in CLIENTS]
                with pytest.MonkeyPatch.context() as patch:
                    patch.setattr(predict, "is_linear", lambda session: False)
                    assert [said(session, client) for client in CLIENTS] == quick
    return straight


def test_on_random_faults(tmp_path):
    assert straight_ones_agree(tmp_path / "cut.jsonl", map(mix, range(300)), cuts=4) > 100


def test_on_the_crafted_cases(tmp_path):
    assert straight_ones_agree(tmp_path / "cut.jsonl", (make() for make in corpus.SETS["cases"].values()), cuts=4) > 50


@needs_shared
def test_on_recordings_of_the_real_client(tmp_path):
    recorded = sorted((SHARED / "transcripts" / "recorded").rglob("*.jsonl"))
    assert straight_ones_agree(tmp_path / "cut.jsonl", (path.read_bytes() for path in recorded), cuts=3) > 20
