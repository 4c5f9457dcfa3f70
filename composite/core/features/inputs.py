"""The inputs that the feature groups share: vote statistics, and the previous round's probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from common.numeric.arrays import FloatArray
from composite.core.votes import ClassVotes

# One value per candidate term, or one value for the whole class.
type FeatureColumn = FloatArray | float


@dataclass(frozen=True, eq=False)
class TermProbabilities:
    """One round's prediction for the target disease."""

    closure: FloatArray  # For each candidate, the probability that the disease has the term or a descendant.
    exact: FloatArray  # For each candidate, the probability that the disease's profile lists the term itself.
    coverage: float  # The fraction of the profile's closure that is among the candidates.


class VoteStatistics:
    """The aggregates of a class's votes that do not change between rounds."""

    def __init__(self, votes: ClassVotes) -> None:
        self.target = votes.target
        self.hierarchy = votes.target.hierarchy
        self.known_groups = votes.known_groups
        self.independent_student_count = float(votes.independence.sum())
        self.student_weights = votes.independence / self.independent_student_count

        # Per candidate term.
        self.closed_votes_by_term = votes.target.closed.T
        self.exact_votes_by_term = votes.target.exact.T
        self.closed_shares = self.closed_votes_by_term @ self.student_weights
        self.exact_shares = self.exact_votes_by_term @ self.student_weights

        # Per student, on the known disease.
        groups = votes.known_groups
        self.known_true_positive_counts = votes.merge_group_values([group.true_positive_counts for group in groups])
        self.known_closure_sizes = votes.merge_group_values([group.matrix.closure_sizes for group in groups])
        self.known_exact_match_counts = votes.merge_group_values(
            [group.matrix.exact @ group.is_exact_term for group in groups]
        )
        self.known_exact_counts = votes.merge_group_values([group.matrix.exact_counts for group in groups])
        self.known_true_candidate_counts = votes.merge_group_values([int(group.is_correct.sum()) for group in groups])
        self.known_false_candidate_counts = votes.merge_group_values(
            [int((~group.is_correct).sum()) for group in groups]
        )


def compute_clipped_log_odds(probabilities: FloatArray) -> FloatArray:
    return logit(np.clip(probabilities, 0.002, 0.998))
