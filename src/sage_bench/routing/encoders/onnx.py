"""The default encoder, all-MiniLM-L6-v2, on ONNX Runtime. Its vectors are those of sentence-transformers."""

import os
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np

from sage_bench.errors import UserError
from sage_bench.routing.vector_cache import Vectors

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
DIMENSIONS = 384

_MAX_TOKENS = 256
# Far more than those tokens can hold, so that a huge text is not tokenised to its end.
_MAX_CHARACTERS = 16_384
# Larger batches take more memory and are no faster.
_TOKENS_PER_BATCH = 384


class EncoderUnavailable(UserError):
    """The default encoder is not on this machine, and could not be downloaded."""


def model_files() -> tuple[str, str]:
    """The paths of the weights and the tokeniser. Once they are downloaded, no network is needed."""
    from huggingface_hub import hf_hub_download

    try:
        tokenizer = hf_hub_download(REPOSITORY, "tokenizer.json", revision=REVISION)
        return hf_hub_download(REPOSITORY, "onnx/model.onnx", revision=REVISION), tokenizer
    except OSError as error:
        raise EncoderUnavailable(
            f"The default encoder, {REPOSITORY} (90 MB), could not be downloaded ({type(error).__name__}). "
            "Run once with a network, or set HF_HOME to a copy of a Hugging Face cache that has it."
        ) from error


class OnnxModel:
    """Safe to share between threads."""

    identity = f"{REPOSITORY}@{REVISION}"
    passage_prompt = None

    def __init__(self) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        weights, tokenizer = model_files()
        options = onnxruntime.SessionOptions()
        threads = os.environ.get("OMP_NUM_THREADS", "")
        options.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
        # Idle threads would otherwise spin between requests.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(tokenizer)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)

    def encode(self, texts: Sequence[str], prompt: str | None, is_query: bool) -> Vectors:
        """Texts of equal length share a batch, so nothing is padded."""
        tokens = [self._tokenizer.encode((prompt or "") + text[:_MAX_CHARACTERS]).ids for text in texts]
        by_length = defaultdict(list)
        for position, ids in enumerate(tokens):
            by_length[len(ids)].append(position)
        vectors = np.empty((len(texts), DIMENSIONS), dtype=np.float32)
        for length, positions in by_length.items():
            size = max(1, _TOKENS_PER_BATCH // length)
            for start in range(0, len(positions), size):
                batch = positions[start : start + size]
                vectors[batch] = self._states([tokens[at] for at in batch]).mean(axis=1)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    def _states(self, tokens: list[list[int]]) -> Vectors:
        ids = np.array(tokens, dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return np.asarray(self._session.run(None, inputs)[0])


default_model = cache(OnnxModel)
