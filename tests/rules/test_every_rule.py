import re

import pytest

from tests.builder import HOUR, ROOT, outline, write_settings
from tests.rules.examples import EXAMPLES, LINES
from tests.tools import manual
from tipwatch.core.check.checker import SessionChecker
from tipwatch.core.check.environment import Environment
from tipwatch.core.rules.registry import RULES

every_rule = pytest.mark.parametrize("rule", RULES)


@every_rule
def test_it_fires(t, rule):
    EXAMPLES[rule](t, fault=True)
    (finding,) = t.found(rule)
    assert finding.line == LINES[rule]
    assert finding.active
    assert "{" not in finding.message + t.examine().health.remedy_for(finding)


@every_rule
def test_a_command_that_it_suggests_names_the_session(t, rule):
    EXAMPLES[rule](t, fault=True)
    (finding,) = t.found(rule)
    remedy = t.examine().health.remedy_for(finding) + RULES[rule].remedy.replace("{target}", t.session_id)
    targets = re.findall(r"`tipwatch (?!install|explain)\w+ ?([^ `]*)", remedy)
    assert set(targets) <= {t.session_id}


@every_rule
def test_its_near_miss_is_quiet(t, rule):
    EXAMPLES[rule](t, fault=False)
    assert t.found(rule) == []
    assert t.loud() == set()


@every_rule
def test_it_explains_itself(rule):
    assert all(text.endswith(".") for text in (RULES[rule].description, RULES[rule].impact, RULES[rule].remedy))


@every_rule
def test_it_can_be_acknowledged_or_turned_off(t, rule):
    EXAMPLES[rule](t, fault=True)
    t.acknowledge(t.found(rule))
    assert [(finding.active, finding.acknowledged) for finding in t.found(rule)] == [(False, True)]
    write_settings(f'[rules]\n{rule} = "off"')
    assert t.found(rule) == []


@every_rule
@pytest.mark.parametrize("fault", [True, False])
def test_arriving_in_pieces_changes_nothing(t, rule, fault):
    EXAMPLES[rule](t, fault)
    whole, data = t.examine().health, t.path.read_bytes()
    t.path.write_bytes(b"")
    checker = SessionChecker(t.path, Environment())
    for start in range(0, len(data), 97):
        t.save(data[start : start + 97], age=0 if rule == "shared-file" else HOUR)
        list(checker.catch_up())
        assert checker.evaluate(settled=False).health.verdict in ("ok", "unknown") or fault
    assert outline(checker.evaluate(settled=True).health.findings) == outline(whole.findings)


def test_every_rule_file_is_registered():
    files = {path.stem for path in (ROOT / "core" / "rules").glob("*.py") if "\nRULE = " in path.read_text("utf-8")}
    assert files == {rule.replace("-", "_") for rule in RULES}


@pytest.mark.parametrize("page", manual.PAGES)
def test_the_manual_lists_the_rules_and_keys_as_they_are(page):
    assert page.read_text("utf-8") == manual.PAGES[page]()
