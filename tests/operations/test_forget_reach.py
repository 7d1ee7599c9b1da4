"""`forget` takes what owes its existence to the words, no more, and they do not come back."""

import shutil

import pytest

from tests.sandbox import files_with, repository

RULE = "Never deploy the zanzibar service on a Friday."
FACT = "The launch codename is Zanzibar Falcon"


def stored(slm, kind=None, **arguments):
    return slm("list", kind=kind, limit=999, **arguments).memories[::-1]


def turn(slm, words):
    return next(one.id for one in stored(slm, "episode") if words in one.text)


def is_gone(*machines):
    return not any(files_with(machine.home, "zanzibar") for machine in machines)


@pytest.mark.parametrize("saved", ["before", "after"])
def test_forgetting_a_turn_spares_the_rule_that_was_saved_by_hand(slm, talk, saved):
    if saved == "before":
        slm("remember", text=RULE, kind="rule", pin=True)
    talk().exchange(RULE)
    slm("backup")
    rule = slm("remember", text=RULE, kind="rule", pin=True).id
    said = turn(slm, RULE)
    reply = slm("forget", ids=[said], person=True)
    assert (reply.erased, reply.receipt.also_in, reply.receipt.verified) == ([said], [rule], False)
    slm("backup restore")
    assert [one.id for one in stored(slm)] == [rule]


def test_a_rule_stands_until_the_last_turn_that_states_it_goes(slm, talk):
    talk().exchange(f"First of all. {RULE}")
    talk().exchange(f"Once more. {RULE}")
    slm("forget", ids=[turn(slm, "First")])
    assert [one.text for one in stored(slm, "rule")] == [RULE]
    slm("forget", ids=[turn(slm, "Once more")])
    assert is_gone(slm)


@pytest.mark.parametrize("asker", [{"person": True}, {"surface": "mcp"}, {"dry_run": True}])
def test_a_note_that_was_not_named_is_shown_first(slm, talk, asker):
    talk().exchange(f"Tidy up. {RULE}")
    said, rule = turn(slm, RULE), stored(slm, "rule")[0].id
    shown = slm("forget", ids=[said], **asker)
    assert (shown.erased, shown.unnamed, len(stored(slm))) == ([], [rule], 2)
    assert RULE in shown.render()
    asker.pop("dry_run", None)
    assert slm("forget", ids=[said, rule], **asker).receipt.verified
    assert is_gone(slm)


def test_the_command_fails_unless_it_is_told_to_go_ahead(box):
    turn = '{"id": "aaaaaaaaaa", "recorded": "2026-01-01", "text": "Well. Feed the zanzibar", "session": "s"}'
    note = '{"recorded": "2026-01-02", "text": "Feed the zanzibar", "derived_from": ["aaaaaaaaaa"]}'
    box.json("import", "-", stdin=f"{turn}\n{note}\n")
    refused = box.run("forget", "aaaaaaaaaa")
    assert (refused.returncode != 0, "--yes" in refused.stderr, box.json("list")["total"]) == (True, True, 2)
    assert "Erased 2 memories" in box.run("forget", "aaaaaaaaaa", stdin="y\n").stdout


@pytest.mark.parametrize("named", ["turn", "note"])
def test_the_assistants_echoes_are_cut(slm, talk, named):
    first = talk()
    first.exchange("Look at the parser", "The parser reads one line at a time.")
    first.exchange(RULE, "Understood, no Friday releases for zanzibar. I have also reformatted main.py.")
    first.fire("SessionEnd")
    later = talk()
    later.exchange("Can we ship today?", "The build is green. But you never deploy zanzibar on a Friday.")
    later.fire("SessionEnd")
    slm("backup")
    reply = slm("forget", ids=[turn(slm, RULE) if named == "turn" else stored(slm, "rule")[0].id])
    assert (reply.receipt.verified, reply.receipt.also_in) == (True, [])
    assert is_gone(slm)
    assert [one.text for one in stored(slm, "episode") if one.speaker == "assistant"] == [
        "The parser reads one line at a time.",
        "[forgotten] I have also reformatted main.py.",
        "The build is green. [forgotten]",
    ]


def test_a_look_alike_with_another_value_is_neither_cut_nor_named(slm, talk):
    id = slm("remember", text="The billing service in staging listens on port 6432").id
    talk().exchange("And now?", "The billing service in staging listens on port 7000.")
    receipt = slm("forget", ids=[id]).receipt
    assert (receipt.cut, receipt.also_in, receipt.verified) == ([], [], True)


def test_the_users_own_words_are_named_but_not_cut(slm, talk):
    conversation = talk()
    conversation.user("Please keep in mind that our launch codename is Zanzibar Falcon")
    id = slm("remember", text=FACT, surface="mcp").id
    conversation.assistant("Saved: Zanzibar it is.")
    conversation.fire("Stop")
    receipt = slm("forget", ids=[id]).receipt
    assert (turn(slm, "keep in mind") in receipt.also_in, receipt.cut) == (True, [turn(slm, "[forgotten]")])
    assert not receipt.verified
    assert slm("forget", ids=receipt.also_in).receipt.verified
    assert is_gone(slm)


@pytest.mark.parametrize("tool", ["mcp__slm__forget", "mcp__plugin_slm_slm__forget", "Bash"])
def test_the_request_to_forget_and_its_answer_are_not_stored(slm, talk, tool):
    id = slm("remember", text=FACT).id
    conversation = talk()
    conversation.user("Forget what I told you about Zanzibar")
    call = conversation.call(tool, {"ids": [id], "command": f"cd . && slm forget {id}"})
    slm("forget", ids=[id], surface="mcp")
    conversation.result(call, "Erased 1 memory")
    conversation.assistant("I no longer know that the launch is called Zanzibar.")
    conversation.exchange("On to the parser")
    assert is_gone(slm)
    assert [one.text for one in stored(slm)] == ["On to the parser"]


def test_a_copy_in_another_project_is_named_and_goes_on_request(slm, tmp_path):
    other = repository(tmp_path / "other")
    copy = slm("remember", text=FACT, folder=other).id
    reply = slm("forget", ids=[slm("remember", text=FACT).id])
    assert (reply.receipt.verified, reply.receipt.also_in) == (False, [copy])
    assert f"{copy} (in other)" in reply.render()
    assert len(slm("forget", ids=[slm("remember", text=FACT).id], all_projects=True).erased) == 2
    assert is_gone(slm)


def test_a_retracted_duplicate_goes_too(slm):
    slm("retract", id=slm("remember", text=FACT).id)
    assert len(slm("forget", ids=[slm("remember", text=FACT).id]).erased) == 2


@pytest.mark.parametrize("store", ["whole", "deleted"])
@pytest.mark.parametrize("named", ["rule", "episode"])
def test_a_restore_and_one_more_prompt_do_not_bring_it_back(slm, talk, tmp_path, named, store):
    conversation = talk()
    conversation.exchange("Look at the parser")
    backup = shutil.copy(slm("backup").path, tmp_path / "copy.db")
    conversation.exchange(f"Tidy the scripts. {RULE}", "Zanzibar, noted. I will sort the imports.")
    slm("forget", ids=[stored(slm, "rule")[0].id if named == "rule" else turn(slm, RULE)])
    if store == "deleted":
        (slm.home / "memory.db").unlink()
    slm("backup restore", name=str(backup))
    conversation.exchange("On to the lexer")
    conversation.fire("SessionEnd")
    assert is_gone(slm)
    assert "[forgotten] I will sort the imports." in [one.text for one in stored(slm)]


def test_it_goes_from_a_backup_that_has_it_under_another_id(slm):
    slm("backup")
    slm("remember", text=FACT)
    slm("remember", text="Only in the replaced store")
    replaced = slm("backup restore").replaced
    assert slm("forget", ids=[slm("remember", text=FACT).id]).receipt.verified
    assert is_gone(slm)
    slm("backup restore", name=replaced)
    assert [one.text for one in stored(slm)] == ["Only in the replaced store"]


@pytest.mark.parametrize(
    "rewritten",
    [
        "# Shipping\n\n- {}\n- Keep the changelog current at all times.\n",
        "Keep the changelog current at all times.\n\n## Later\n\n* **{}**\n",
        "# Releases\n\n- Keep the changelog current at all times. {}\n",
    ],
)
def test_importing_a_rewritten_file_does_not_bring_it_back(slm, rewritten):
    file = slm.project / "CLAUDE.md"
    file.write_text(f"# Releases\n\n- {RULE}\n")
    slm("import", path=str(file))
    slm("forget", ids=[stored(slm)[0].id])
    file.write_text(rewritten.format(RULE))
    slm("import", path=str(file))
    assert is_gone(slm)
    assert ["changelog" in one.text for one in stored(slm)] == [True]
    slm("remember", text=RULE)
    assert slm.texts("zanzibar")[0] == RULE


@pytest.mark.parametrize("synced_first", [False, True])
def test_a_machine_that_saved_the_same_words_does_not_bring_them_back(machine, synced_first):
    a, b = machine(), machine()
    id = a("remember", text=FACT).id
    b("remember", text=f"{FACT.lower()}.")
    b("remember", text=f"Marketing starts in May. {FACT}.")
    if synced_first:
        a("sync")
    a("forget", ids=[id])
    for side in (b, a, b):
        side("sync")
    assert is_gone(a, b)
    assert [one.text for one in stored(b)] == ["Marketing starts in May. [forgotten]"]


def test_saying_it_again_after_forgetting_reaches_the_other_machine(machine):
    a, b = machine(), machine()
    id = a("remember", text=FACT).id
    for side in (a, b):
        side("sync")
    a("forget", ids=[id])
    again = a("remember", text=FACT).id
    for side in (a, b, a):
        side("sync")
    assert [one.id for one in stored(a)] == [one.id for one in stored(b)] == [again]


def test_the_other_machine_cuts_its_own_echoes_and_spares_what_was_spared(machine, talk):
    a, b = machine(), machine()
    for side in (a, b):
        side("config set", key="sync.episodes", value="true")
    id = a("remember", text=FACT).id
    talk(on=a).exchange("Always sort the imports by name.")
    for side in (a, b):
        side("sync")
    talk(on=b).exchange("What is it called?", f"{FACT}.")
    rule = a("remember", text="Always sort the imports by name.").id
    a("forget", ids=[id, turn(a, "sort")])
    for side in (a, b, a):
        side("sync")
    assert is_gone(a, b)
    assert [one.id for one in stored(a, "rule")] == [one.id for one in stored(b, "rule")] == [rule]


def test_an_erasure_reaches_a_backup_that_has_what_the_other_machines_store_lacks(machine):
    a, b = machine(), machine()
    id = a("remember", text=FACT).id
    a("sync")
    for operation in ("backup", "sync", "backup restore"):
        b(operation)
    a("forget", ids=[id])
    for side in (a, b):
        side("sync")
    assert is_gone(a, b)


def test_a_summary_that_another_machine_made_before_the_cut_is_not_taken_in(machine, talk):
    a, b = machine(), machine()
    for side in (a, b):
        side("config set", key="sync.episodes", value="true")
    conversation = talk(on=b)
    conversation.exchange("Tidy up", f"All is tidy. {FACT}.")
    a.now = 1e9
    id = a("remember", text=FACT).id
    a.now = None
    for side in (b, a):
        side("sync")
    conversation.fire("SessionEnd")
    b("sync")
    a("forget", ids=[id])
    for side in (a, b):
        side("sync")
    assert is_gone(a, b)


@pytest.mark.parametrize(("before", "after"), [(" ", "\n  "), ("\n  ", " "), ("\n  ", "\r\n  ")])
def test_a_sentence_is_known_wherever_its_lines_break(slm, before, after):
    file = slm.project / "CLAUDE.md"
    file.write_text(f"# Releases\n\n- {RULE.replace(' service', before + 'service')}\n")
    slm("import", path=str(file))
    slm("forget", ids=[stored(slm)[0].id])
    file.write_text(
        f"# Later\n\n- {RULE.replace(' zanzibar', after + 'zanzibar')} Keep the changelog current.\n"
    )
    slm("import", path=str(file))
    assert is_gone(slm)
    assert ["changelog" in one.text for one in stored(slm)] == [True]


def test_what_went_from_all_projects_stays_out_of_a_new_one(slm, tmp_path):
    id = slm("remember", text=FACT).id
    export = slm("export").render()
    slm("forget", ids=[id], all_projects=True)
    new = repository(tmp_path / "new")
    assert slm("import", content=export, folder=new).imported == 0
    assert is_gone(slm)
    slm("remember", text=FACT, folder=new)
    assert not is_gone(slm)


@pytest.mark.parametrize("by", ["id", "query"])
def test_a_memory_that_only_a_backup_has_can_be_forgotten(slm, by):
    kept = slm("remember", text="The first version").id
    slm("backup")
    id = slm("remember", text=FACT, replaces=kept).id
    slm("backup restore")
    if by == "query":
        shown = slm("forget", query="zanzibar")
        assert (shown.to_confirm, "only in a backup" in shown.render()) == ([id], True)
    assert slm("forget", ids=[id]).receipt.verified
    assert is_gone(slm)
    assert ([one.id for one in stored(slm)], slm("audit").ok) == ([kept], True)


@pytest.mark.parametrize("change", ["pin", "edit"])
def test_a_captured_rule_that_the_user_took_over_outlives_its_turn(slm, talk, change):
    talk().exchange(f"Tidy up. {RULE}")
    rule = stored(slm, "rule")[0].id
    slm("pin", id=rule) if change == "pin" else slm("edit", id=rule, text="No releases on a Friday.")
    reply = slm("forget", ids=[said := turn(slm, RULE)])
    assert (reply.erased, reply.receipt.also_in, len(stored(slm, "rule"))) == ([said], [rule], 1)


@pytest.mark.parametrize("synced_first", [False, True])
def test_forgetting_a_turn_spares_the_rule_that_was_saved_on_another_machine(machine, talk, synced_first):
    a, b = machine(), machine()
    talk(on=a).exchange(f"Tidy up. {RULE}")
    b("remember", text=RULE, kind="rule", pin=True)
    for side in (a, b, a) if synced_first else ():
        side("sync")
    shown = a("forget", ids=[said := turn(a, RULE)], dry_run=True)
    a("forget", ids=[said, *shown.unnamed])
    for side in (a, b, a):
        side("sync")
    assert [[one.text for one in stored(side, pinned=True)] for side in (a, b)] == [[RULE], [RULE]]


def test_sync_names_the_users_own_turn_that_keeps_the_words(machine, talk):
    a, b = machine(), machine()
    id = a("remember", text=FACT).id
    talk(on=b).exchange(f"Is it so that the {FACT[4:]}?")
    a("sync"), b("sync"), a("forget", ids=[id]), a("sync")
    assert b("sync").also_in == [turn(b, "Zanzibar")]


def test_a_preview_names_the_cuts_and_an_everyday_word_is_no_echo(slm, talk):
    talk().exchange(
        "Run the tests for zanzibar", "Zanzibar is ready. I ran the tests and committed the change."
    )
    said, reply = turn(slm, "Run"), turn(slm, "ready")
    assert reply in slm("forget", ids=[said], dry_run=True).render()
    slm("forget", ids=[said])
    assert [one.text for one in stored(slm)] == ["[forgotten] I ran the tests and committed the change."]
