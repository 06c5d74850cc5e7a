import pytest

from sage_bench.routing.encoder import DEFAULT_ENCODER, Encoder

TEXTS = ["when is the sea highest?", "", "Réserver 查天气 ☃", "fire the kiln, then glaze " * 80]


def test_the_default_encoder_gives_the_vectors_of_sentence_transformers():
    """The last text is longer than the model reads, so both must also cut it alike."""
    pytest.importorskip("sentence_transformers")
    encoder = Encoder(DEFAULT_ENCODER)
    assert encoder.queries(TEXTS) == pytest.approx(encoder.model.encode(TEXTS), abs=1e-5)


def test_a_vector_does_not_depend_on_its_batch():
    encoder, texts = Encoder(DEFAULT_ENCODER), ["high tide", "low tide", "a much longer text about tides"]
    for text, vector in zip(texts, encoder.queries(texts), strict=True):
        assert encoder.query(text) == pytest.approx(vector, abs=1e-6)
