"""On a projector and on a phone: a whole network in view, and no text small, cut or overlaid."""

import pytest

import nn
from engine import walk
from nn.xor import candidate
from tests.engine.view.reading import X, Y
from tests.pages import PHONE, Words, batch, example, keys, network, ring
from tests.watched import WATCHED

PAGES = {
    "c(a + 2b)": example,
    "2-2-2": lambda: network([2, 2]),
    "2-8-2": lambda: network([8, 2]),
    "2-16-16-2": lambda: network([16, 16, 2]),
    "deep": lambda: network([4] * 10 + [2], "sigmoid"),
    "batch": batch,
    "deep and tall": lambda: network([8, 8, 8, 2], "relu"),
    "xor playground": lambda: nn.playground(nn.MLP(2, [8, 2], seed=0), X, Y),
    "embedding playground": lambda: nn.playground(Words(), [[0, 1], [1, 2]], [2, 3]),
    "lab": lambda: nn.lab(
        candidate,
        {"ring": (*ring(100), ring(200, seed=1))},
        {"layers": [2], "units": [4], "activation": ["sigmoid"]},
    ),
}

FAULTS = """(card) => {
    const faults = [], seen = [], texts = document.createTreeWalker(card, NodeFilter.SHOW_TEXT);
    const within = (a, b) => a.left > b.left - 1 && a.right < b.right + 1
        && a.top > b.top - 2 && a.bottom < b.bottom + 2;
    while (texts.nextNode()) {
        const text = texts.currentNode, element = text.parentElement, range = new Range();
        const shown = element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
        if (!text.data.trim() || !shown || element.closest(".unseen, option")) continue;
        if (parseFloat(getComputedStyle(element).fontSize) < 12) faults.push(`small: ${text.data}`);
        if (element.closest("#speech, #sheet, #listing")) continue;  // which flows, and may scroll
        range.selectNode(text);
        const box = range.getBoundingClientRect();
        const frame = element.closest(".numbers, #frame, #stage, #card").getBoundingClientRect();
        if (!within(box, frame)) faults.push(`cut: ${text.data}`);
        for (const [other, b] of seen) {
            const across = Math.min(box.right, b.right) - Math.max(box.left, b.left);
            const down = Math.min(box.bottom, b.bottom) - Math.max(box.top, b.top);
            if (across > 1 && down > 2) faults.push(`overlap: ${text.data} and ${other}`);
        }
        seen.push([text.data, box]);
    }
    const speech = card.querySelector("#speech"), { scrollWidth, scrollHeight } = document.body;
    if (speech.scrollWidth > speech.clientWidth) faults.push("the panel scrolls sideways");
    if (scrollWidth > innerWidth || (innerWidth > 600 && scrollHeight > innerHeight))
        faults.push("the page scrolls");
    return faults;
}"""


@pytest.mark.parametrize("screen", [{"width": 1280, "height": 720}, PHONE], ids=["wide", "phone"])
@pytest.mark.parametrize("name", PAGES)
def test_it_is_legible_through_a_whole_pass(page, visit, name, screen):
    page.set_viewport_size(screen)
    visit(PAGES[name]())
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    for key in (
        "Home",
        "ArrowRight",
        "ArrowDown",
        "End",
        "ArrowDown",
        "ArrowDown",
        "End",
        "ArrowRight",
    ):
        keys(page, key)
        assert page.locator("#card").evaluate(FAULTS) == [], key
    for view in page.locator("#view option:enabled").all_text_contents()[1:]:
        page.locator("#view").select_option(label=view)
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        assert page.locator("#card").evaluate(FAULTS) == [], view


@pytest.mark.parametrize("name", WATCHED)
def test_a_watched_function_is_in_view_whole_and_legible(page, visit, name):
    visit(walk(*WATCHED[name]()[0]))
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    for key in ("Home", "ArrowRight", "ArrowDown", "End", "ArrowDown", "ArrowDown"):
        keys(page, key)
        assert page.locator("#card").evaluate(FAULTS) == [], key
