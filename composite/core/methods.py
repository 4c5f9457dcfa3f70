"""Build a composite annotation of a class's target disease, by the hierarchical or the sigmoid method."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from scipy.special import expit

from common.errors import DomainError
from common.numeric.arrays import BoolArray, FloatArray
from composite.core.class_annotations import ClassAnnotations
from composite.core.estimates import PROBABILITY_DECIMALS, Estimate
from composite.core.features.extractor import FeatureExtractor
from composite.core.network import Weights, load_default_weights
from composite.core.votes import ClassVotes, VoteMatrix
from ontology.core.ontology import Ontology

MIN_STUDENTS = 3
MAX_STUDENTS = 10_000
# Chang et al. 2020 lost 10-15% of their F1 with seven students.
MIN_RECOMMENDED_STUDENTS = 7
MIN_COVERAGE = 0.1
SIGMOID_HINT = "Use the hierarchical method, or another known disease."


class Method(StrEnum):
    HIERARCHICAL = "hierarchical"
    SIGMOID = "sigmoid"


class InsufficientDataError(DomainError):
    """The class's annotations cannot give a composite. The message names the cause."""

    code = "UnusableClass"


@dataclass(frozen=True, eq=False)
class Composite:
    """A method's estimate, with the votes and the fitted parameters that produced it."""

    estimate: Estimate
    votes: ClassVotes
    student_weights: FloatArray  # Sums to 1.
    parameters: dict[str, float]

    @property
    def notices(self) -> list[str]:
        """Warnings for the reviewer."""
        notices = []
        independent_count = self.votes.independence.sum()
        if independent_count < MIN_RECOMMENDED_STUDENTS - 0.5:
            notices.append(
                f"These {self.votes.student_count} students' work amounts to {independent_count:.1f} independent "
                f"annotations. With fewer than {MIN_RECOMMENDED_STUDENTS}, expect errors, and review every term."
            )
        if self.estimate.is_included.all():
            notices.append("Every chosen term is included: nothing in the votes sets a wrong one apart.")
        return notices


def build_composite(
    ontology: Ontology,
    class_annotations: ClassAnnotations,
    method: Method = Method.HIERARCHICAL,
    weights: Weights | None = None,
) -> Composite:
    """Return the composite, or raise `InsufficientDataError`. Only the hierarchical method reads `weights`."""
    votes = build_validated_votes(ontology, class_annotations)
    if method == Method.SIGMOID:
        return _build_sigmoid_composite(votes)
    return _build_hierarchical_composite(votes, weights or load_default_weights())


def build_validated_votes(ontology: Ontology, class_annotations: ClassAnnotations) -> ClassVotes:
    """Return the class's votes, or raise `InsufficientDataError` if neither method can use them."""
    students = class_annotations.students
    student_count = len(students)
    if student_count < MIN_STUDENTS:
        verb = "is" if student_count == 1 else "are"
        raise InsufficientDataError(
            f"A composite needs at least {MIN_STUDENTS} students with present phenotypes for both the known and "
            f"the target disease, and there {verb} {student_count}."
        )
    if student_count > MAX_STUDENTS:
        raise InsufficientDataError(
            f"A composite takes at most {MAX_STUDENTS:,} students, and there are {student_count:,}."
        )
    if not all(class_annotations.standards):
        raise InsufficientDataError("The known disease's standard has no present phenotypes, so nobody can be graded.")
    distinct_submissions = {(frozenset(student.known), frozenset(student.target)) for student in students}
    if len(distinct_submissions) == 1:
        raise InsufficientDataError(
            f"All {student_count} students submitted identical work, which counts as one annotation."
        )
    votes = ClassVotes.from_annotations(ontology, class_annotations)
    if not votes.grades.any():
        raise InsufficientDataError("Every student scored zero on the known disease, so no vote has any weight.")
    return votes


def _build_hierarchical_composite(votes: ClassVotes, weights: Weights) -> Composite:
    hierarchy = votes.target.hierarchy
    extractor = FeatureExtractor(votes)
    prediction = weights.predict_probabilities(extractor)

    # Both bounds are monotonic along the ontology, so their mean is too.
    lower_bounds = hierarchy.cap_at_ancestors(prediction.closure)
    upper_bounds = hierarchy.ancestor_links.compute_max_below(prediction.closure)
    probabilities = (lower_bounds + upper_bounds) / 2
    # The probabilities 0 and 1 are reserved for an expert's answers.
    probabilities = probabilities.clip(0.001, 0.999).round(PROBABILITY_DECIMALS)

    unseen_ratio = 1 / max(prediction.coverage, MIN_COVERAGE) - 1
    unseen_term_count = round(float(probabilities.sum() * unseen_ratio), 3)
    student_weights = votes.independence * extractor.compute_student_reliabilities(prediction)
    return Composite(
        estimate=Estimate(hierarchy, probabilities, unseen_term_count),
        votes=votes,
        student_weights=student_weights / student_weights.sum(),
        parameters={"coverage": round(prediction.coverage, 3)},
    )


def compute_vote_scores(vote_matrix: VoteMatrix, grades: FloatArray) -> FloatArray:
    """Return C = M · G with M in {+1, −1}, divided by ΣG so that pooled classes of any size share one scale."""
    return 2 * (grades @ vote_matrix.closed) / grades.sum() - 1


def _build_sigmoid_training_data(votes: ClassVotes) -> tuple[FloatArray, BoolArray]:
    """Return the vote score and the label of every known-disease candidate."""
    groups = [group for group in votes.known_groups if group.grades.any()]
    vote_scores = np.concatenate([compute_vote_scores(group.matrix, group.grades) for group in groups])
    labels = np.concatenate([group.is_correct for group in groups])
    return vote_scores, labels


def _build_sigmoid_composite(votes: ClassVotes) -> Composite:
    known_scores, labels = _build_sigmoid_training_data(votes)
    if labels.all():
        raise InsufficientDataError(
            "No student chose a wrong term for the known disease, so the sigmoid would accept everything. "
            f"{SIGMOID_HINT}"
        )
    from composite.core.sigmoid import fit_sigmoid  # noqa: PLC0415 - TensorFlow is slow and large to import

    bias, slope = fit_sigmoid(known_scores, labels)
    if slope <= 0 or np.ptp(known_scores) < 1e-9:
        raise InsufficientDataError(
            "On the known disease, terms with more votes were no more often right, so the votes predict nothing. "
            f"{SIGMOID_HINT}"
        )

    hierarchy = votes.target.hierarchy
    probabilities = expit(bias + slope * compute_vote_scores(votes.target, votes.grades)).round(PROBABILITY_DECIMALS)
    estimate = Estimate(hierarchy, hierarchy.cap_at_ancestors(probabilities), fixed_threshold=0.5)
    if not estimate.is_included.any():
        raise InsufficientDataError(
            f"No term of the target has enough votes to reach a probability of 0.5. {SIGMOID_HINT}"
        )
    grade_total = votes.grades.sum()
    parameters = {
        "bias": round(bias, PROBABILITY_DECIMALS),
        "slope": float(round(slope / grade_total, PROBABILITY_DECIMALS)),
    }
    return Composite(estimate, votes, votes.grades / grade_total, parameters)
