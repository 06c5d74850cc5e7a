"""The near-duplicate search, against a comparison of every pair."""

import random

import pytest

from sage_bench.datasets.audit import duplicates
from sage_bench.datasets.audit.duplicates import near_duplicates


def similarity(first, second):
    ours, theirs = ({*zip(w, w[1:], w[2:], strict=False)} for w in (first.split(), second.split()))
    return len(ours & theirs) / len(ours | theirs)


def test_it_finds_what_a_comparison_of_every_pair_finds():
    draw = random.Random(0)
    texts = [" ".join(draw.choices("abc", k=draw.randint(3, 12))) for _ in range(200)]
    ours, theirs = texts[:100], texts[100:]
    across = near_duplicates(ours, theirs)
    expected = [at for at, text in enumerate(ours) if any(similarity(text, t) >= 0.5 for t in theirs)]
    assert 10 < len(expected) < 90
    assert [match.position for match in across] == expected
    assert all(m.similarity == similarity(ours[m.position], theirs[m.other]) for m in across)
    assert [match.position for match in near_duplicates(texts)] == [
        at for at, text in enumerate(texts) if any(similarity(text, t) >= 0.5 for t in texts[:at])
    ]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (
            "Book 2 seats from Lyon to New York for Ines",
            "Book 14 seats from San Juan to Oslo for Kwame Darko",
        ),
        ("send INV-22 to a@example.com now", "send ch_9x to bo@example.org now"),
    ],
)
def test_numbers_and_names_are_masked(first, second):
    assert near_duplicates([first], [second]) == [(0, 0, 1.0)]
    assert not near_duplicates([first], [second], mask=False)


def test_short_shouted_and_chinese_requests():
    assert near_duplicates(["Hi!", "Bye", "hi"]) == [(2, 0, 1.0)]
    assert not near_duplicates(["CANCEL MY ORDER NOW"], ["CANCEL THE WEEKLY MEETING"])
    assert near_duplicates(["请帮我查询明天北京的天气情况"], ["请帮我查询明天北京的天气"])


@pytest.mark.parametrize(("own_words", "matches"), [(1, 3_999), (6, 0)])
def test_shared_boilerplate_does_not_make_the_search_quadratic(monkeypatch, own_words, matches):
    comparisons = 0
    jaccard = duplicates._jaccard

    def counted(*sizes):
        nonlocal comparisons
        comparisons += 1
        return jaccard(*sizes)

    monkeypatch.setattr(duplicates, "_jaccard", counted)
    opening = "please would you be so kind as to look into the following thing"
    texts = [" ".join([opening, *(f"w{n}x{k}" for k in range(own_words))]) for n in range(4_000)]
    assert len(near_duplicates(texts, mask=False)) == matches
    assert comparisons < 10 * len(texts)
