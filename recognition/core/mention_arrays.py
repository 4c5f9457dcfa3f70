"""Mentions as parallel arrays of token indices."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from common.numeric.arrays import Float32Array
from common.numeric.ragged import concatenate_ranges, expand_row_indices


@dataclass(frozen=True, eq=False)
class MentionArrays:
    """Mention `i` consists of the tokens `token_indices[pointers[i]:pointers[i + 1]]`.

    A concept index counts the dictionary's terms and then its diseases.
    """

    concept_indices: NDArray[np.intp]
    scores: Float32Array
    first_tokens: NDArray[np.intp]
    last_tokens: NDArray[np.intp]
    pointers: NDArray[np.intp]
    token_indices: NDArray[np.intp]

    @classmethod
    def from_spans(cls, spans: list[tuple[int, int, int]]) -> Self:
        """Build contiguous mentions with score 1. Each of `spans` is (first token, last token, concept index)."""
        first_tokens, last_tokens, concept_indices = np.array(spans, np.intp).reshape(-1, 3).T
        token_indices, _ = concatenate_ranges(first_tokens, last_tokens + 1)
        return cls(
            concept_indices=concept_indices,
            scores=np.ones(len(spans), np.float32),
            first_tokens=first_tokens,
            last_tokens=last_tokens,
            pointers=np.append(0, (last_tokens + 1 - first_tokens).cumsum()),
            token_indices=token_indices,
        )

    def __add__(self, other: MentionArrays) -> MentionArrays:
        return MentionArrays(
            concept_indices=np.append(self.concept_indices, other.concept_indices),
            scores=np.append(self.scores, other.scores),
            first_tokens=np.append(self.first_tokens, other.first_tokens),
            last_tokens=np.append(self.last_tokens, other.last_tokens),
            pointers=np.append(self.pointers, self.pointers[-1] + other.pointers[1:]),
            token_indices=np.append(self.token_indices, other.token_indices),
        )

    def select_rows(self, mention_indices: NDArray[np.intp]) -> MentionArrays:
        element_indices, row_indices = expand_row_indices(self.pointers, mention_indices)
        return MentionArrays(
            concept_indices=self.concept_indices[mention_indices],
            scores=self.scores[mention_indices],
            first_tokens=self.first_tokens[mention_indices],
            last_tokens=self.last_tokens[mention_indices],
            pointers=np.searchsorted(row_indices, np.arange(len(mention_indices) + 1)),
            token_indices=self.token_indices[element_indices],
        )
