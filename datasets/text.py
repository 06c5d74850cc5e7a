"""The one tokeniser: it splits identifiers, folds case and accents, stems, and cuts up unspaced scripts."""

import hashlib
import re
import unicodedata
from functools import lru_cache

import Stemmer

_IDENTIFIER_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_ACCENT = re.compile("[\u0300-\u036f]")
_HAN_AND_KANA = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
# Logs and checkpoints store hashes of these words, so the pattern cannot change.
_WORD = re.compile(rf"[{_HAN_AND_KANA}]+|[^\W_{_HAN_AND_KANA}]+")

# A character of these carries meaning. Korean has spaces, but attaches its particles.
_SYLLABIC = _HAN_AND_KANA + "\uac00-\ud7a3"
# Thai, Lao, Tibetan, Myanmar and Khmer lack spaces. Hebrew, Arabic, the Indic scripts and Ethiopic attach
# articles, prepositions or endings.
_JOINING = (
    "\u0e01-\u0e4e\u0e81-\u0ecd\u0f40-\u0fbc\u1000-\u103f\u1780-\u17d3"
    "\u05d0-\u05ea\u0620-\u064a\u066e-\u06d3\u0900-\u0963\u0971-\u0df3\u1200-\u135a"
)
# The optional vowel points of Hebrew and Arabic, and the latter's stretching stroke.
_POINT = re.compile("[\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u0652\u0670]")
# The ranges hold vowel signs, which `\w` would take for the end of a word.
_RUN = re.compile(rf"[{_SYLLABIC}]+|[{_JOINING}]+|[^\W_{_SYLLABIC}{_JOINING}]+")
_SYLLABIC_RUN = re.compile(rf"[{_SYLLABIC}]+")
_JOINING_RUN = re.compile(rf"[{_JOINING}]+")

# Requests are full of these and descriptions are not, so idf would take them for rare, telling words.
# Particles such as "on", "off", "in" and "out" are kept: they tell tools apart.
_FUNCTION_WORDS = """
    a about also am an and any are as at be been but by can could did do does for from had has have he her
    him his how i if into is it its just me my of or our please s she should so some t than that the their
    them then there these they this those to us was we were what when where which who will with would you
    your
"""
_STOP_TERMS = frozenset(Stemmer.Stemmer("english").stemWords(_FUNCTION_WORDS.split()))


def split_identifiers(text: str) -> str:
    """`getHTTPResponse_v2` becomes `get HTTP Response v2`."""
    return _IDENTIFIER_BOUNDARY.sub(" ", text).replace("_", " ")


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))


def words(text: str) -> list[str]:
    """Runs of letters and digits, without case or accents."""
    return _WORD.findall(without_accents(text).casefold())


def tokenize(text: str) -> list[str]:
    """Index terms. Syllabic scripts give characters and pairs; joining ones, pairs and triples."""
    return [term for piece in text.split() for term in _terms(piece)]


def content_terms(text: str) -> list[str]:
    """Index terms without function words, unless the text has nothing else."""
    terms = tokenize(text)
    return [term for term in terms if term not in _STOP_TERMS] or terms


@lru_cache(maxsize=1 << 17)
def _terms(piece: str) -> tuple[str, ...]:
    # A stemmer must not be shared between threads, and the cache makes new ones rare.
    stemmer = Stemmer.Stemmer("english", 0)
    terms: list[str] = []
    for word in _RUN.findall(_POINT.sub("", split_identifiers(without_accents(piece)).casefold())):
        if _SYLLABIC_RUN.fullmatch(word):
            terms += [*word, *(word[i : i + 2] for i in range(len(word) - 1))]
        elif _JOINING_RUN.fullmatch(word):
            parts = (word[i : i + size] for size in (2, 3) for i in range(len(word) - size + 1))
            terms += dict.fromkeys([word, *parts])
        else:
            terms.append(stemmer.stemWord(word))
    return tuple(terms)


def request_hash(request: str) -> str:
    """Equal for requests that differ only in case, accents, spacing or punctuation."""
    return hashlib.sha256(" ".join(words(request)).encode()).hexdigest()[:16]
