"""How a run and an episode display themselves."""

from html.parser import HTMLParser

from hypothesis import given
from hypothesis import strategies as st

from tests.viewer.runs import evaluation, lookup
from tool_simulation.core.episode import Problem


class Displayed(HTMLParser):
    def __init__(self, thing):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(thing._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, attributes))

    def handle_data(self, data):
        self.text += data


def saying(text):
    problems = [Problem(text, text, 2), Problem(text, text)]
    return Displayed(lookup(1, say=text, value=text, answer=text, problems=problems))


@given(st.lists(st.sampled_from(["<b>", "</div>", "&amp;", '"', "<!--", "é"]), min_size=1))
def test_what_was_written_adds_no_markup(pieces):
    text = "".join(pieces)
    shown = saying(text)
    assert shown.tags == saying("plain").tags
    assert shown.text.count(text) >= 7


def test_a_reason_stands_at_its_turn():
    text = Displayed(lookup(4, kept=False, problems=[Problem("odd", "Wrong bin.", 2)])).text
    order = ["rejected", "What is in bin 4?", "get_bin(bin=4)", "Wrong bin.", "It holds screws."]
    assert sorted(order, key=text.index) == order


def test_a_run_shows_its_scores_and_first_episode(tmp_path):
    text = Displayed(evaluation(tmp_path / "<run>", {"<agent>": {0, 1, 2}})).text
    assert "<agent>3 passed, 6 of 6 scored: 50.0%" in text
    assert "<run>" in text
    assert "Open bin" in text
