"""The default encoder, all-MiniLM-L6-v2, on ONNX Runtime. Its vectors are those of sentence-transformers."""

import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from threading import Lock
from typing import Any

import numpy as np

from sage_bench.errors import UserError
from sage_bench.routing.encoders.filler import worth_reading
from sage_bench.routing.vector_cache import Vectors

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
DIMENSIONS = 384

_TOKENIZER, _EXACT, _EIGHT_BIT = "tokenizer.json", "onnx/model.onnx", "onnx/model_quantized.onnx"
_MAX_TOKENS = 256
# Far more than those tokens can hold, so that a huge text is not tokenised to its end.
_MAX_CHARACTERS = 16_384
# Larger batches take more memory and are no faster.
_TOKENS_PER_BATCH = 256


class EncoderUnavailable(UserError):
    """The default encoder is not on this machine, and could not be downloaded."""


def download_all() -> None:
    for name in (_TOKENIZER, _EXACT, _EIGHT_BIT):
        _file(name)


def _file(name: str) -> str:
    """Since the revision is pinned, a file that was downloaded once needs no network."""
    from huggingface_hub import hf_hub_download

    try:
        return hf_hub_download(REPOSITORY, name, revision=REVISION)
    # The hub's errors differ with its version and its HTTP library.
    except Exception as error:
        raise EncoderUnavailable(
            f"The default encoder, {REPOSITORY} (114 MB), could not be downloaded ({type(error).__name__}). "
            "Run once with a network, or set HF_HOME to a copy of a Hugging Face cache that has it."
        ) from error


class OnnxModel:
    """Safe to share between threads. Weights are loaded when a text first needs them."""

    identity = f"{REPOSITORY}@{REVISION}"
    passage_prompt = None
    dimensions = DIMENSIONS

    def __init__(self) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(_file(_TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._sessions: dict[str, Any] = {}
        self._lock = Lock()

    def encode(self, texts: Sequence[str], prompt: str | None, is_query: bool) -> Vectors:
        """Texts of equal length share a batch, so nothing is padded."""
        tokens = [self._tokenized((prompt or "") + text).ids for text in texts]
        by_length = defaultdict(list)
        for position, ids in enumerate(tokens):
            by_length[len(ids)].append(position)
        vectors = np.empty((len(texts), DIMENSIONS), dtype=np.float32)
        for length, positions in by_length.items():
            size = max(1, _TOKENS_PER_BATCH // length)
            for start in range(0, len(positions), size):
                batch = positions[start : start + size]
                vectors[batch] = self._states(_EXACT, [tokens[at] for at in batch]).mean(axis=1)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    def skim(self, text: str, spans: Sequence[tuple[int, int]] = ()) -> Vectors:
        """The vectors of a text and of parts of it, from one pass of the 8-bit weights.

        Those weights scale a batch as a whole, so a text is always read alone. A long text is read without
        its filler. Parts with nothing left, or past the model's reach, are left out.
        """
        tokenized = self._tokenized(text)
        (opening, *ids, closing), starts = tokenized.ids, [start for start, _ in tokenized.offsets[1:-1]]
        ranges = [(bisect_left(starts, start), bisect_left(starts, end)) for start, end in spans]
        kept = worth_reading(tokenized.tokens[1:-1], {first for first, _ in ranges})
        (states,) = self._states(_EIGHT_BIT, [[opening, *(ids[at] for at in kept), closing]])
        parts = [states[1 + bisect_left(kept, first) : 1 + bisect_left(kept, end)] for first, end in ranges]
        vectors = np.array([part.sum(axis=0) for part in (states, *parts) if len(part)])
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    def _tokenized(self, text: str) -> Any:
        # The tokeniser refuses half of a surrogate pair, which JSON can hold.
        return self._tokenizer.encode(text[:_MAX_CHARACTERS].encode(errors="replace").decode())

    def _states(self, weights: str, tokens: list[list[int]]) -> Vectors:
        with self._lock:
            if weights not in self._sessions:
                if weights == _EIGHT_BIT:
                    # Searching has begun, so indexing is likely over. If not, the exact weights load again.
                    self._sessions.pop(_EXACT, None)
                self._sessions[weights] = _session(weights)
            session = self._sessions[weights]
        ids = np.array(tokens, dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return np.asarray(session.run(None, inputs)[0])


def _session(weights: str) -> Any:
    # Its official builds report usage to their maker, unless this is set before the import.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    threads = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
    # Idle threads would otherwise spin between requests.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if weights == _EXACT:
        # A packed copy of the weights takes 30 MB, and whole batches gain little from it.
        options.add_session_config_entry("session.disable_prepacking", "1")
    return onnxruntime.InferenceSession(_file(weights), options, providers=["CPUExecutionProvider"])


default_model = cache(OnnxModel)
