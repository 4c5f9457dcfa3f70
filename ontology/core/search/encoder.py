"""An ONNX sentence encoder: mean pooling over the last layer of a transformer."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import batched
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from common.files.versions import check_directory_version
from common.numeric.arrays import Float32Array

# The version of the directory that contains the model and tokenizer.
FORMAT_VERSION = 1
MODEL_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"
MAX_TOKEN_COUNT = 64
BATCH_SIZE = 32
FATAL_LOG_SEVERITY = 4


class InvalidEncoderError(Exception):
    """The model or tokenizer file is missing, corrupt, or not part of a sentence encoder."""


class SentenceEncoder:
    def __init__(self, directory: Path, *, thread_count: int = 1) -> None:
        """Load the encoder in `directory` and run it once. Raise `InvalidEncoderError` if either step fails."""
        import onnxruntime  # noqa: PLC0415 - slow import
        from tokenizers import Tokenizer, Truncation  # noqa: PLC0415 - slow import

        check_directory_version(directory, FORMAT_VERSION)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = thread_count
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = FATAL_LOG_SEVERITY
        try:
            tokenizer = Tokenizer.from_file(str(directory / TOKENIZER_FILE))
            tokenizer.padding = None
            tokenizer.truncation = Truncation(max_length=MAX_TOKEN_COUNT)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(directory / MODEL_FILE, options, ["CPUExecutionProvider"])
            self._input_names = [node.name for node in self._session.get_inputs()]
            self.encode_texts(["short stature"])
        except Exception as error:  # Neither library has a base class for its exceptions.
            first_line = str(error).partition("\n")[0]
            raise InvalidEncoderError(first_line[:200]) from error

    def encode_texts(
        self, texts: Sequence[str], report_progress: Callable[[float], None] | None = None
    ) -> Float32Array:
        """Return a unit vector for each of `texts`. `report_progress` receives the fraction of tokens encoded."""
        token_ids_by_text = {text: self._tokenizer.encode(text).ids for text in dict.fromkeys(texts)}
        # A batch has texts of one length, so that no padding is needed.
        texts_by_length = defaultdict(list)
        for text, token_ids in token_ids_by_text.items():
            texts_by_length[len(token_ids)].append(text)

        total_token_count = sum(map(len, token_ids_by_text.values()))
        encoded_token_count = 0
        vector_by_text: dict[str, Float32Array] = {}
        for equal_length_texts in texts_by_length.values():
            for batch in batched(equal_length_texts, BATCH_SIZE, strict=False):
                token_matrix = np.array([token_ids_by_text[text] for text in batch], np.int64)
                vector_by_text.update(zip(batch, self._encode_batch(token_matrix), strict=True))
                encoded_token_count += token_matrix.size
                if report_progress:
                    report_progress(encoded_token_count / total_token_count)
        return np.array([vector_by_text[text] for text in texts], np.float32)

    def _encode_batch(self, token_matrix: NDArray[np.int64]) -> Float32Array:
        inputs = {
            "input_ids": token_matrix,
            "attention_mask": np.ones_like(token_matrix),
            "token_type_ids": np.zeros_like(token_matrix),
        }
        hidden_states = self._session.run(None, {name: inputs[name] for name in self._input_names})[0]
        means = hidden_states.mean(axis=1)
        return means / np.linalg.norm(means, axis=1, keepdims=True)
