import pytest

from tests.lab import corpus
from tipwatch.core import api
from tipwatch.core.resume.clients import OLDEST_MEASURED, parse_version


@pytest.mark.parametrize("name", corpus.SETS)
def test_predictions_equal_what_real_clients_did(tmp_path, name):
    wrong, doubtful, runs = [], 0, 0
    for case, outcomes in corpus.measured(name).items():
        (path := tmp_path / "case.jsonl").write_bytes(corpus.SETS[name][case]())
        for version, real in outcomes.items():
            if parse_version(version) >= OLDEST_MEASURED:
                guess = api.predict(path, version)
                runs, doubtful = runs + 1, doubtful + (not guess["certain"])
                if guess["certain"] and (guess["attaches_to"], guess["sent"]) != (real["attaches_to"], real["sent"]):
                    wrong.append((case, version))
    assert runs
    assert wrong == []
    assert doubtful <= runs * 0.06


@pytest.mark.parametrize(
    ("version", "certain"), [("2.1.50", False), ("2.1.87", True), ("2.1.358", True), ("2.2.0", False)]
)
def test_an_unmeasured_release_is_not_certain(t, version, certain):
    t.turns()
    assert api.predict(t.save(), version)["certain"] is certain


def test_it_names_the_turns_left_out_and_why(t):
    orphan, good = t.abandon(turns=2)
    t.exit(orphan)
    said = api.predict(t.save())
    assert said["attaches_to"] == orphan
    assert said["turns_left_out"] == 2
    assert said["left_out_lines"][-1] == t.line_of(good)
    assert "bookmark" in said["message"]
    assert api.predict(t.path, "2.1.87")["turns_left_out"] == 0


def test_the_default_client_is_the_newest_that_the_user_has_run(t):
    t.version = "2.1.87"
    t.turns()
    assert api.predict(t.save())["client"] == "2.1.87"
    newer = type(t)("/other", seed=1, version="2.1.200")
    newer.turns()
    newer.save()
    assert api.predict(t.path)["client"] == "2.1.200"
