from tests.sandbox import files_with

RETURNING = [
    "The webhook retries pile up whenever the payment provider times out at night",
    "Again the payment provider timed out and the webhook retries piled up in the queue",
    "Webhook retries are piling up because the zanzibar payment provider times out",
]
OTHERS = [
    "Could you make the sidebar collapse on narrow phone screens please",
    "The translation files for German are missing several plural forms",
    "Our docker image grew to two gigabytes after adding the fonts",
]


def fill(slm):
    slm.load([{"text": text, "session": f"s{n}"} for n, text in enumerate(RETURNING + OTHERS)])
    slm("maintain")


def members(slm):
    return [[member.text for member in gist.members] for gist in slm("gists").gists]


def test_related_episodes_form_a_gist_that_displaces_none(slm):
    fill(slm)
    assert members(slm) == [RETURNING]
    assert slm("list").total == 6
    assert set(slm.texts("webhook retries", limit=3)) == set(RETURNING)
    assert slm("maintain").consolidated == 0


def test_forget_reaches_the_gist(slm):
    fill(slm)
    slm("forget", ids=[slm("gists").gists[0].members[2].id])
    assert members(slm) == [RETURNING[:2]]
    assert files_with(slm.home, "zanzibar") == []
