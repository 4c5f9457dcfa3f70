"""A one-layer sentence encoder that looks up each word in a table. It embeds "zqxwv" as a synonym of "seizure"."""

import json

import numpy as np

VOCABULARY = ["[UNK]", "zqxwv", "seizure", "seizures", "epilepsy", "epileptic", "short", "stature"]
# The embedding of each word in `VOCABULARY` is a multiple of the unit vector on this axis.
WORD_AXES = [0, 1, 1, 1, 1, 1, 2, 3]
DIMENSION_COUNT = 4
# Protocol Buffers wire types.
VARINT = 0
LENGTH_DELIMITED = 2
# ONNX element types.
FLOAT = 1
INT64 = 7


def encode_varint(number):
    if number < 128:
        return bytes([number])
    return bytes([number & 127 | 128]) + encode_varint(number >> 7)


def encode_field(field_number, value):
    if isinstance(value, int):
        return encode_varint(field_number << 3 | VARINT) + encode_varint(value)
    data = value.encode() if isinstance(value, str) else value
    return encode_varint(field_number << 3 | LENGTH_DELIMITED) + encode_varint(len(data)) + data


def encode_message(*fields):
    """Encode (field number, value) pairs as Protocol Buffers, so that the tests do not need the onnx package."""
    return b"".join(encode_field(field_number, value) for field_number, value in fields)


def encode_value_info(name, element_type):
    tensor_type = encode_message((1, element_type))
    value_type = encode_message((1, tensor_type))
    return encode_message((1, name), (2, value_type))


def build_onnx_model():
    """Return a model with one Gather node. The field numbers are those of onnx.proto."""
    embeddings = np.eye(DIMENSION_COUNT, dtype=np.float32)[WORD_AXES]
    embeddings[VOCABULARY.index("[UNK]")] *= 0.2
    tensor = encode_message(
        (1, len(embeddings)), (1, DIMENSION_COUNT), (2, FLOAT), (8, "table"), (9, embeddings.tobytes())
    )
    node = encode_message((1, "table"), (1, "input_ids"), (2, "states"), (4, "Gather"))
    input_info = encode_value_info("input_ids", INT64)
    output_info = encode_value_info("states", FLOAT)
    graph = encode_message((1, node), (2, "tiny"), (5, tensor), (11, input_info), (12, output_info))
    operator_set = encode_message((2, 13))
    return encode_message((1, 8), (7, graph), (8, operator_set))


def build_tokenizer_json():
    vocabulary = {word: token_id for token_id, word in enumerate(VOCABULARY)}
    configuration = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    return json.dumps(configuration).encode()
