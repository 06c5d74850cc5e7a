import pytest

from sage_bench.datasets.text import content_terms, request_hash, tokenize


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("getHTTPResponse_v2", ["get", "http", "respons", "v2"]),
        ("fleet.locate/all-vans", ["fleet", "locat", "all", "van"]),
        ("Booking booked books", ["book"] * 3),
        ("Café ZÜRICH cafe\u0301", ["cafe", "zurich", "cafe"]),
        ("查天气API", ["查", "天", "气", "查天", "天气", "api"]),
        ("", []),
    ],
)
def test_terms(text, terms):
    assert tokenize(text) == terms


def test_function_words_go_but_particles_stay():
    assert content_terms("Could you please turn off the lamp?") == ["turn", "off", "lamp"]
    assert content_terms("who") == ["who"]


def test_a_request_is_known_again_whatever_its_case_and_punctuation():
    assert (
        request_hash("Track parcel 7!") == request_hash("track  parcel 7") != request_hash("track parcel 8")
    )


def test_the_hash_of_a_request_in_another_script_is_what_old_logs_hold():
    assert request_hash("พรุ่งนี้ฝนตกไหม 날씨를 मौसम") == "4125c52811fa1660"
