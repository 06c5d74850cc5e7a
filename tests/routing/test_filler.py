import numpy as np
import pytest

from sage_bench.routing.clauses import clause_spans
from sage_bench.routing.encoder import DEFAULT_ENCODER, Encoder
from sage_bench.routing.encoders.filler import worth_reading
from sage_bench.solvers import retriever

LONG = (
    "Please track the parcel 'AB-99887766' (sent to the studio), and tell me the time of the tide in Brest."
)


@pytest.fixture(scope="module")
def encoder():
    return Encoder(DEFAULT_ENCODER)


def kept(text):
    pieces = text.split()
    return " ".join(pieces[at] for at in worth_reading(pieces))


def test_up_to_twenty_pieces_are_read_whole():
    assert kept("the kiln , " * 6 + "the kiln") == "the kiln , " * 6 + "the kiln"
    assert kept("the kiln , " * 7) == "kiln"


@pytest.mark.parametrize(
    ("pieces", "left"),
    [
        ("order 123 ##45 ##6 of 10 ##kg", "order 123 10 ##kg"),
        ("ip ##v ##6 on s ##3 and k ##8 ##s", "ip ##v ##6 on s ##3 k ##8 ##s"),
        ("get https : / / www . clay . com / kiln", "get https clay kiln"),
        ("the ##rm ##ost ##at to ##gg ##le", "the ##rm ##ost ##at to ##gg ##le"),
        ("kiln ##s glaze ##s kiln ##s kiln", "kiln ##s glaze ##s kiln"),
        ("who paid $ 5 , not 5 % , @ ana # clay ?", "who paid $ 5 not % @ ana # clay"),
    ],
)
def test_a_long_request_keeps_its_telling_words_whole(pieces, left):
    assert kept(". " * 20 + pieces) == left


def test_the_encoder_reads_a_long_request_as_if_it_had_no_filler(encoder):
    bare = "track parcel AB 99 sent studio tell me time tide in Brest"
    np.testing.assert_array_equal(encoder.parts(LONG), encoder.parts(bare))


def test_clauses_keep_their_own_words_when_filler_goes(encoder):
    request = "- " * 20 + LONG
    parcel, tide = encoder.parts(request, clause_spans(request))[1:]
    bare = "track parcel AB 99 sent studio tell me time tide in Brest"
    cut = bare.index("tell")
    np.testing.assert_array_equal([parcel, tide], encoder.parts(bare, [(0, cut), (cut, len(bare))])[1:])


def test_a_clause_may_repeat_the_words_of_another():
    verbs, nouns = ("create", "update", "delete"), ("contact", "ticket", "invoice")
    index = retriever("router", [{"name": f"{verb}_{noun}"} for verb in verbs for noun in nouns])
    request = (
        "Create a contact for Dana at the head office, then update the ticket about the printer, "
        "and then create a ticket for the head office"
    )
    best = {index.catalog.ids[at] for at in np.argsort(-index.signals(request)["needs"])[:3]}
    assert best == {"create_contact", "update_ticket", "create_ticket"}


def test_a_request_of_filler_alone_has_a_vector_and_no_parts(encoder):
    (vector,) = encoder.parts("the, " * 30, [(0, 20), (20, 150)])
    assert np.linalg.norm(vector) == pytest.approx(1)
