import pytest

from slm_hooks.errors import SlmError
from slm_mcp.ingest import saving
from slm_mcp.store import memories
from slm_mcp.store.audit import Actor
from slm_mcp.sync import layout
from slm_mcp.text import front_matter
from tests.sandbox import files_with, git, repository
from tests.sessions.writers import ClaudeCode

SECRET = "the vault is behind the zanzibarquux poster"


def texts(slm, **arguments):
    return sorted(entry.text for entry in slm("list", **arguments).memories)


def exported(slm):
    return sorted(slm("export").render().split("\n"))


def sync(*machines):
    return [machine("sync") for machine in machines][-1]


def test_notes_travel_whole_as_readable_files_and_conversations_stay(machine, remote):
    a, b = machine(), machine("https://example.invalid/team/api")
    id = a("remember", text="Staging is on 5432", key="db", tags=["é"], pin=True).id
    a("edit", id=id, text="Staging is on 5433\n---\n  Đ 🎉")
    a("remember", text="carriage\r\nreturn", global_=True)
    wanted = exported(a)
    a.load([{"text": "a private chat", "session": "s"}])
    assert (sync(a).sent, sync(b).received) == (3, 3)
    assert exported(b) == wanted
    assert b.texts("which port has the test database")[0].startswith("Staging is on 5433")
    assert b("status").searchable_by_meaning == 2
    assert f"{id}.md:Staging is on 5432" in git(remote, "grep", "Staging", "trunk")
    assert "private chat" not in git(remote, "log", "-p")
    assert [(reply.sent, reply.received, reply.updated) for reply in (sync(a), sync(b))] == [(0, 0, 0)] * 2
    assert git(remote, "rev-list", "--count", "trunk").strip() == "1"


def test_conversations_travel_in_order_when_asked(machine):
    a, b = machine(), machine()
    a("config set", key="sync.episodes", value="true")
    a.load([{"text": f"turn {number}", "session": "s"} for number in range(12)])
    sync(a, b)
    assert b("export").memories == a("export").memories


def test_projects_stay_apart_and_a_later_clone_finds_its_notes(machine, tmp_path):
    a, b = machine(), machine("git@example.invalid:other/api.git")
    a("remember", text="of the team's api")
    a("config set", key="sync.exclude", value="client, x")
    a("remember", text="confidential", folder=repository(tmp_path / "client"))
    assert sync(a, b).received == 1
    assert texts(b) == []
    clone = repository(tmp_path / "renamed")
    git(clone, "remote", "add", "origin", "ssh://git@example.invalid/team/api")
    assert texts(b, folder=clone) == ["of the team's api"]


def test_a_project_with_no_remote_is_known_by_its_first_commit(machine, tmp_path):
    a, b = machine(None), machine(None)
    git(a.project, "commit", "--allow-empty", "-m", "first")
    a("remember", text="no remote")
    assert sync(a, b).unplaced == ["project"]
    assert texts(b) == []
    git(tmp_path, "clone", "-q", str(a.project), "copy")
    b("sync", folder=tmp_path / "copy")
    assert b.texts("remote", folder=tmp_path / "copy") == ["no remote"]
    assert b("audit").ok


def test_a_plain_folder_is_known_by_its_path(machine, tmp_path):
    a, b = machine(), machine()
    (folder := tmp_path / "notes").mkdir()
    a("remember", text="plain", folder=folder)
    a("sync")
    b("sync", folder=folder)
    assert texts(b, folder=folder) == ["plain"]


def test_offline_edits_on_both_sides_are_both_kept(machine):
    a, b = machine(), machine()
    plain, keyed = a("remember", text="old").id, a("remember", text="old keyed", key="k").id
    sync(a, b)
    for side, name in ((a, "a"), (b, "b")):
        side("edit", id=plain, text=f"by {name}")
        latest = side("edit", id=keyed, text=f"keyed by {name}").id
    assert len(sync(a, b).conflicts) == 2
    sync(a)
    assert exported(a) == exported(b)
    assert texts(a) == ["by a", "by b", "keyed by b"]
    assert "keyed by a" in a("history", id=latest).render()
    for side in (a, b):
        assert [(pair.current.text, pair.outdated.text) for pair in side("review").conflicts] == [
            ("by b", "by a")
        ]


def test_changes_to_different_fields_merge_and_can_be_taken_back(machine):
    a, b = machine(), machine()
    id = a("remember", text="note").id
    sync(a, b)
    a("retract", id=id)
    b("pin", id=id)
    sync(a, b, a)
    assert [(side("show", id=id).status, side("show", id=id).pinned) for side in (a, b)] == [
        ("retracted", True)
    ] * 2
    b("restore", id=id)
    a("unpin", id=id)
    sync(a, b, a)
    assert [(side("show", id=id).status, side("show", id=id).pinned) for side in (a, b)] == [
        ("active", False)
    ] * 2


def test_the_same_note_saved_on_both_sides_is_shown_once(machine):
    a, b = machine(), machine()
    a("remember", text="Use tabs")
    b("remember", text="Use tabs", pin=True)
    sync(a, b, a)
    assert exported(a) == exported(b)
    assert texts(a) == texts(a, pinned=True) == ["Use tabs"]


def test_an_erasure_reaches_every_machine_its_backups_and_edits_made_meanwhile(machine, remote):
    a, b, c = machine(), machine(), machine()
    id = a("remember", text=SECRET).id
    export = a("export").render()
    sync(a, b)
    b("edit", id=id, text=f"{SECRET}, upstairs")
    b("backup")
    sync(b)
    unsent = a("remember", text="never pushed").id
    forgotten = a("forget", ids=[id, unsent])
    assert (forgotten.receipt.pushed, forgotten.receipt.verified) == ([id], True)
    assert "git history keeps the text" in forgotten.render()
    assert sync(a, b).erased == 2
    sync(c)
    for side in (a, b, c):
        assert side("import", content=export).imported == 0
        assert files_with(side.home, "zanzibarq") == []
        assert not (side.home / "scratch").exists()
    assert ".md" not in git(remote, "ls-tree", "-r", "trunk").replace("project.md", "")


def test_a_new_remote_has_no_old_text_and_still_carries_the_erasure(machine, tmp_path):
    a, b = machine(), machine()
    id = a("remember", text=SECRET).id
    a("remember", text="kept")
    sync(a, b)
    a("forget", ids=[id])
    git(tmp_path, "init", "-q", "--bare", "fresh.git")
    for side in (a, b):
        side("sync", remote="../../fresh.git")
    assert texts(b) == ["kept"]
    assert "zanzibarq" not in git(tmp_path / "fresh.git", "log", "-p", "--all")
    assert a.engine.settings.sync.remote == str(tmp_path / "fresh.git")


def test_quotes_cut_on_either_side_stay_cut(machine):
    a, b = machine(), machine()
    a("config set", key="sync.episodes", value="true")
    a.load([{"text": "Hello. Feed the pangolin. And water the fern. Bye", "session": "s"}])
    sync(a, b)
    for side, quote in ((a, "Feed the pangolin"), (b, "water the fern")):
        with side.engine.store.write() as db:
            turn = memories.by_nums(db, [1])[0]
            draft = saving.Draft(text=quote, project=turn.project, derived_from=(turn.num,))
            note = saving.save(db, Actor("user", turn.at), saving.prepare(draft)).record
        side("forget", ids=[note.id])
    sync(a, b, a)
    assert texts(a) == texts(b) == ["Hello. [forgotten]. Bye"]


def test_a_restored_backup_catches_up_and_undoes_nothing(machine):
    a, b = machine(), machine()
    id = a("remember", text="first").id
    sync(a)
    a("backup")
    a("edit", id=id, text="second")
    sync(a)
    a("backup restore")
    sync(a, b)
    assert texts(a) == texts(b) == ["second"]


@pytest.mark.parametrize("restorer", ["same", "same, its store lost", "other"])
def test_a_restore_undoes_a_reset_that_has_been_synced(machine, restorer):
    a, b = machine(), machine()
    a("remember", text="first", pin=True)
    wrong = a("remember", text="wrong").id
    sync(a, b)
    b("backup")
    a("retract", id=wrong)
    a("reset", confirm=True)
    sync(a, b)
    assert texts(b) == []
    if restorer == "same, its store lost":
        a.restart()
        (a.home / "memory.db").unlink()
    (b if restorer == "other" else a)("backup restore")
    sync(a, b, a)
    assert texts(a) == texts(b) == ["first"]
    b("reset", confirm=True)
    sync(b, a)
    assert texts(a) == []


def test_what_is_split_from_an_excluded_project_stays_excluded(machine):
    a = machine()
    (a.project / "part").mkdir()
    a("config set", key="sync.exclude", value="project")
    a("remember", text="private", folder=a.project / "part")
    a("project split", folder_="part")
    assert sync(a).sent == 0


@pytest.mark.parametrize("excluded", ["project", "client"])
def test_what_is_joined_with_an_excluded_project_stays_excluded(machine, tmp_path, excluded):
    a = machine()
    a("config set", key="sync.exclude", value=excluded)
    a("remember", text="private", folder=repository(tmp_path / "client"))
    a("project join", project="client")
    assert sync(a).sent == 0


def test_a_renamed_project_is_excluded_by_its_new_name_too(machine, tmp_path):
    a = machine()
    (tmp_path / "draft").mkdir()
    a("remember", text="private", folder=tmp_path / "draft")
    a("config set", key="sync.exclude", value="client")
    assert a("sync", folder=(tmp_path / "draft").rename(tmp_path / "client")).sent == 0


def test_a_split_reaches_the_other_machine(machine, tmp_path):
    a, b = machine(), machine()
    git(
        second := repository(tmp_path / "second"),
        "remote",
        "add",
        "origin",
        "git@example.invalid:team/api.git",
    )
    a("remember", text="for the first")
    a("remember", text="for the second", folder=second)
    sync(a, b)
    git(second, "remote", "set-url", "origin", "git@example.invalid:client/api.git")
    a("sync", folder=second)
    git(
        clone := repository(tmp_path / "clone"),
        "remote",
        "add",
        "origin",
        "https://example.invalid/client/api",
    )
    sync(b, a)
    assert (texts(b), texts(b, folder=clone)) == (["for the first"], ["for the second"])
    assert b.texts("second", folder=clone) == texts(a, folder=second) == ["for the second"]
    assert [side("sync").sent for side in (a, b)] == [0, 0]


@pytest.mark.parametrize("cloned", ["before", "after"])
def test_a_split_subfolder_is_split_on_the_other_machine_too(machine, cloned):
    a, b = machine(), machine(None)
    origin = ("remote", "add", "origin", "https://example.invalid/team/api")
    inner = [side.project / "services" / "billing" for side in (a, b)]
    for folder in inner:
        folder.mkdir(parents=True)
    if cloned == "before":
        git(b.project, *origin)
    a("remember", text="outer")
    a("remember", text="inner", folder=inner[0])
    sync(a, b)
    a("project split", folder_="services/billing")
    sync(a, b)
    if cloned == "after":
        git(b.project, *origin)
    b("remember", text="inner too", folder=inner[1])
    sync(b, a, b)
    for side, folder in zip((a, b), inner, strict=True):
        assert (texts(side), texts(side, folder=folder)) == (["outer"], ["inner", "inner too"])
    assert [side("sync").sent for side in (a, b)] == [0, 0]


@pytest.mark.parametrize("path", ["../other", "/etc", "a/../..", "a\\..\\.."])
def test_a_part_that_lies_outside_its_repository_is_refused(path):
    with pytest.raises(SlmError, match="inside"):
        layout.read_project(front_matter.join({"name": "api", "inside": path}, "").encode())


@pytest.fixture
def by_hand(remote, tmp_path):
    def edit(change):
        git(tmp_path, "clone", "-q", str(remote), "hand")
        change(tmp_path / "hand")
        git(tmp_path / "hand", "add", "-A")
        git(tmp_path / "hand", "commit", "-qm", "By hand")
        git(tmp_path / "hand", "push", "-q", "origin", "HEAD")

    return edit


def test_a_file_edited_by_hand_becomes_a_new_version(machine, by_hand):
    a, b = machine(), machine()
    id = a("remember", text="Deploy on Friday", global_=True).id
    sync(a)

    def edit(folder):
        path = folder / "global" / f"{id}.md"
        path.write_bytes(
            b"\xef\xbb\xbf" + path.read_bytes().replace(b"Friday", b"Monday").replace(b"\n", b"\r\n")
        )

    by_hand(edit)
    sync(b, a, b, a)
    assert exported(a) == exported(b)
    assert (texts(a), texts(a, status="superseded")) == (["Deploy on Monday"], ["Deploy on Friday"])


def test_bad_files_in_the_remote_are_reported_and_secrets_masked(machine, by_hand, remote):
    a, b = machine(), machine()
    id = a("remember", text="sound", global_=True).id
    sync(a)
    token = "ghp_" + "a1B2" * 9

    def spoil(folder):
        folder /= "global"
        (folder / "aaaaaaaaaa.md").symlink_to(f"{id}.md")
        (folder / "bbbbbbbbbb.md").write_text("x" * 2_000_000)
        (folder / "cccccccccc.md").write_text("no front matter")
        (folder / "dddddddddd.md").write_text(
            (folder / f"{id}.md").read_text().replace("sound", f"use {token}")
        )
        (folder / "not ours.txt").write_text("left alone")

    by_hand(spoil)
    reply = sync(b)
    assert (reply.received, reply.masked, len(reply.problems)) == (2, 1, 3)
    assert files_with(b.home, token) == []
    assert token not in git(remote, "show", "trunk:global/dddddddddd.md")
    assert git(remote, "ls-tree", "trunk:global").count("\n") == 6


def test_a_starter_readme_is_no_obstacle(machine, by_hand):
    by_hand(lambda folder: (folder / "README.md").write_text("Mine"))
    a, b = machine(), machine()
    a("remember", text="note")
    assert sync(a, b).received == 1


CONFLICT = "<<<<<<< HEAD\n{}\n=======\n{}\n>>>>>>> other"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Deploy on Friday", CONFLICT.format("Deploy on Monday", "Deploy on Sunday")),
        ("Deploy on Friday", "Deploy on Monday\n>>>>>>> other"),
        ("kind: note", CONFLICT.format("kind: rule", "kind: task")),
    ],
    ids=["in the text", "half resolved", "in the front matter"],
)
def test_a_file_with_a_merge_conflict_is_reported_and_left(machine, by_hand, remote, old, new):
    a, b = machine(), machine()
    path = f"global/{a('remember', text='Deploy on Friday', global_=True).id}.md"
    sync(a)
    by_hand(lambda folder: (folder / path).write_text((folder / path).read_text().replace(old, new)))
    for side in (a, b, a):
        assert sync(side).problems == [f"{path}: it has a merge conflict"]
    assert ([(entry.text, entry.kind) for entry in a("list").memories], texts(b)) == (
        [("Deploy on Friday", "note")],
        [],
    )
    assert new in git(remote, "show", f"trunk:{path}")


@pytest.mark.parametrize("is_from_an_earlier_release", [False, True])
def test_a_note_that_quotes_conflict_markers_travels(machine, by_hand, is_from_an_earlier_release):
    a, b = machine(), machine()
    text = f"Never commit this:\n{CONFLICT.format('ours', 'theirs')}"
    path = f"global/{a('remember', text=text, global_=True).id}.md"
    sync(a)

    def change(folder):
        fields, body = front_matter.split((folder / path).read_text())
        if is_from_an_earlier_release:
            body = fields.pop("text")
        else:
            fields["text"] = text.replace("Never", "Do not")
        (folder / path).write_text(front_matter.join(fields, body))

    by_hand(change)
    assert sync(b).problems == []
    assert texts(b) == [text if is_from_an_earlier_release else text.replace("Never", "Do not")]


def test_a_fix_takes_no_changed_password_to_the_remote(machine, remote, tmp_path):
    a = machine()
    talk = ClaudeCode(tmp_path / "talk.jsonl", a.project)
    talk.user("Get the tests going")
    talk.run("rake test", "error: access denied for the app", 1)
    talk.edit("config/database.yml", "marmalade", "quincejam")
    talk.run("rake test")
    a("import", path=str(talk.path))
    assert sync(a).sent == 1
    pushed = git(remote, "log", "-p", "trunk")
    assert "It passed after editing config/database.yml." in pushed
    assert ("marmalade" in pushed, "quincejam" in pushed) == (False, False)
