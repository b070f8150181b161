import pytest

from tests.builder import Transcript, run, run_json


def session(t, seed, depth=900, version="2.1.200"):
    made = Transcript(t.folder, seed=seed, version=version)
    made.prompt("Work")
    for step in range(12):
        made.reply(made.thought("Hm", depth + 17 * seed + step), "Done")
    return made.save()


@pytest.mark.parametrize(
    ("others", "on_new_version", "depth", "first_words", "cause"),
    [
        (4, [], 300, "Too little data", ""),
        (8, [], 800, "Nothing unusual", ""),
        (8, [], 3000, "Nothing unusual", ""),
        (8, [], 300, "Worse than usual: thinking depth", "too few sessions on 2.1.201"),
        (8, [900] * 3, 300, "Worse than usual: thinking depth", "the update is not a likely cause"),
        (8, [50] * 6, 300, "Worse than usual: thinking depth", "the update is a likely cause"),
    ],
)
def test_the_first_sentence_gives_the_answer(t, others, on_new_version, depth, first_words, cause):
    for seed in range(1, others + 1):
        session(t, seed)
    for seed, other_depth in enumerate(on_new_version, 20):
        session(t, seed, other_depth, "2.1.201")
    said = " ".join(run("compare", session(t, 0, depth, "2.1.201")).stdout.partition("\n\n")[0].split())
    assert said.startswith(first_words)
    assert cause in said


def test_a_file_attached_with_an_at_sign_has_been_read(t):
    t.prompt("Shorten @notes.md")
    t.link("attachment", attachment={"type": "file", "filename": "/app/notes.md"})
    for name in ("notes.md", "other.md"):
        t.tool("Edit", file_path=f"/app/{name}", old_string="a", new_string="b")
    assert run_json("compare", t.save())["a"]["values"]["edits to unread files"] == 0.5
