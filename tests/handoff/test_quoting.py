"""Quoted text stays text, keeps its meaning and shows no secret."""

import pytest
from markdown_it import MarkdownIt

from tests.handoff.test_handoff import sections_of
from tipwatch.core.handoff.wording import quote_ending
from tipwatch.core.model.replies import opening_of
from tipwatch.core.redact.text import code_block, quotation


@pytest.mark.parametrize(
    "text", ["fix a_b #7!", "use `x<y` here", "<b>x</b> [a](http://e.test)", "a ` *b*", "C:\\dir &amp;"]
)
def test_a_quotation_stays_text_without_backslashes(text):
    quoted = quotation(text, 200)
    assert text in quoted
    assert {token.type for token in MarkdownIt().parseInline(quoted)[0].children} <= {"text", "code_inline"}


def test_a_count_of_tokens_is_no_secret():
    assert quotation("maxTokens: 4096, token: 123456, --api-token abc", 80) == (
        "“maxTokens: 4096, token: (masked), --api-token (masked)”"
    )


def test_a_quoted_command_keeps_its_dashes():
    assert opening_of("- Run:\n```sh\nsync \\\n  --verbose\n```") == "Run: sync \\ --verbose"


def test_a_file_name_and_an_empty_list_are_not_masked():
    text = 'remove-npm-token-secret-from-settings.md {"secrets":[]} apiKey: false'
    assert text in quotation(text, 80)


def test_the_end_of_a_text_never_shows_a_secret_without_its_label():
    text = "Some words first. The password: hunter2 is in the file."
    assert not any("hunter2" in quote_ending(text, limit) for limit in range(5, len(text)))


@pytest.mark.parametrize(
    "text",
    [
        'NPM_TOKEN: ""',
        "token: ${{ secrets.NPM }}",
        "token=$GH_TOKEN",
        "API_KEY=...",
        "TestFetchWithProtocolV2KeepsTheOrder",
    ],
)
def test_a_placeholder_or_a_test_name_is_no_secret(text):
    assert text in quotation(text, 80)


def test_bold_marks_are_removed_and_glob_patterns_are_kept():
    assert (
        opening_of("**Use `**/*`** and not `**/*.md` or src/**, **now**") == "Use **/* and not **/*.md or src/**, now"
    )


def test_a_cut_names_the_headings_that_it_leaves_out():
    text = "\n".join(f"## {level}\n" + "a finding\n" * 20 for level in ("High", "Medium", "Low"))
    assert "characters are left out, with the headings: Medium; Low]" in code_block(text, 200)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cat deploy.pem", "-----BEGIN PRIVATE KEY-----\n" + "hunter2\n" * 900),
        ("pytest | tail", "password:\n  hunter2"),
        ("./serve --password 'correct hunter2' &", "password:\n  hunter2"),
        ("env", "API_TOKENS=hunter2 password='$UPER_SECRET!hunter2' secret=$A_B!hunter2"),
    ],
)
def test_a_secret_in_a_command_or_its_output_is_masked_before_any_cut(t, command, output):
    t.prompt("Deploy the server")
    t.reply("Here is the login that I will use. **Password:** hunter2")
    t.shell("ls")
    t.reply("Starting.")
    t.shell(command, output)
    assert "hunter2" not in "".join(sections_of(t).values())
