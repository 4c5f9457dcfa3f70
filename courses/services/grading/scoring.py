"""Pinning a standard to an assignment disease, and scoring submissions against it."""

from collections.abc import Iterable, Mapping, Sequence

from django.db.models import QuerySet

from annotations.core.content import FindingData
from annotations.core.release_upgrade import map_findings_to_release
from annotations.models import Standard
from courses.core.feedback import TermComparator
from courses.core.scoring import SCORER_VERSION, Score, get_scorer
from courses.models import AssignmentDisease, Grade, Participation, Submission
from ontology.models import Release

# By submission id. A score is None if there is no standard.
type SubmissionScores = dict[int, Score | None]


def get_standard_findings(standard: Standard | None, release: Release) -> list[FindingData]:
    """Return the findings of `standard` with the term ids of `release`, which can be newer than the standard.

    If a present and an absent term have merged, the present one is retained, as it is in the score.
    """
    if standard is None:
        return []
    findings = [finding.finding_data for finding in standard.revision.findings.all()]
    present_first = sorted(findings, key=lambda finding: not finding.present)
    return map_findings_to_release(present_first, release.ontology)


def get_standard_phenotypes(standard: Standard | None, release: Release) -> list[str]:
    """Return the present phenotypes of `standard` with the term ids of `release`."""
    if standard is None:
        return []
    present_terms = standard.revision.present_terms.split()
    return list(release.ontology.resolve_phenotypes(present_terms).ids)


def build_term_comparator(standard: Standard | None, release: Release) -> TermComparator:
    return TermComparator(release.ontology, get_standard_findings(standard, release))


def pin_standard(assignment_disease: AssignmentDisease, standard: Standard | None) -> None:
    """Save `assignment_disease` with `standard`, and with that standard's size and guessing baseline."""
    release = assignment_disease.assignment.release
    assignment_disease.standard = standard
    set_standard_statistics(assignment_disease, get_standard_phenotypes(standard, release), release)
    assignment_disease.save()


def set_standard_statistics(
    assignment_disease: AssignmentDisease, standard_terms: Sequence[str], release: Release
) -> None:
    """Set the size and the guessing baseline of `standard_terms` on `assignment_disease`, without saving it."""
    baseline_score = get_scorer(release.catalogue).score_baseline(standard_terms)
    assignment_disease.standard_size = len(standard_terms)
    assignment_disease.blind_score = baseline_score.jaccard
    assignment_disease.blind_weighted_score = baseline_score.weighted


def list_counted_revision_ids(
    assignment_disease: AssignmentDisease, participations: QuerySet[Participation]
) -> list[int]:
    """Return the revision id of the latest submission of each of `participations` for `assignment_disease`."""
    tasks = assignment_disease.tasks.filter_counted().filter(participation__in=participations).exclude(latest=None)
    return list(tasks.values_list("latest__revision", flat=True))


def score_submissions(
    submissions: Iterable[Submission], standard: Standard | None, release: Release
) -> SubmissionScores:
    """Return the scores of `submissions` against `standard`. Their revisions should already be loaded."""
    terms_by_submission = {submission.pk: submission.revision.present_terms.split() for submission in submissions}
    return score_terms(terms_by_submission, get_standard_phenotypes(standard, release), release)


def score_terms(
    terms_by_submission: Mapping[int, Sequence[str]], standard_terms: Sequence[str], release: Release
) -> SubmissionScores:
    """Return the score of each submission's present terms against `standard_terms`."""
    if not standard_terms:
        return dict.fromkeys(terms_by_submission)
    scores = get_scorer(release.catalogue).score_annotations(list(terms_by_submission.values()), standard_terms)
    return dict(zip(terms_by_submission, scores, strict=True))


def save_automatic_scores(scores: SubmissionScores) -> None:
    """Create or update the grade of each submission in `scores`, preserving the fields that staff have entered."""
    grades = [
        Grade(
            submission_id=submission_id,
            score=score.jaccard if score else None,
            weighted_score=score.weighted if score else None,
            scorer_version=SCORER_VERSION,
        )
        for submission_id, score in scores.items()
    ]
    Grade.objects.bulk_create(
        grades,
        update_conflicts=True,
        unique_fields=["submission"],
        update_fields=["score", "weighted_score", "scorer_version"],
    )
