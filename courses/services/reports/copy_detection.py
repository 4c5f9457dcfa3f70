"""The similarity report: evidence of copying between students or from HPOA. It never changes a mark."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from annotations.models import Finding, Reference
from annotations.services.profiles import get_hpoa_findings
from annotations.services.revisions import get_present_terms
from courses.core.copy_detection import FlaggedPair, ItemSets, find_flagged_pairs
from courses.core.hpoa_similarity import compute_profile_similarity
from courses.models import Assignment, AssignmentDisease, Membership, Task
from courses.services.access import get_visible_participations
from courses.services.grading.scoring import get_standard_phenotypes
from ontology.core.ontology import Ontology
from ontology.models import Disease, Release

# References from one review or one search are correlated, so they are weaker evidence than terms.
REFERENCE_WEIGHT = 0.5
MAX_REPORTED_PAIRS = 500


# The API returns the public dataclasses of this module through `asdict`, so their field names are public.
@dataclass(frozen=True)
class Author:
    label: str
    task: int | None


# Replaces a student outside the sections of the assistant who reads the report.
HIDDEN_AUTHOR = Author(label="A student of another section", task=None)


@dataclass(frozen=True)
class DiseaseOverlap:
    """What two students' submissions for one disease have in common."""

    disease: str
    authors: list[Author]
    class_size: int
    same_terms: int  # The size of the intersection.
    all_terms: int  # The size of the union.
    rare_terms: dict[str, int]  # Student counts by term label.
    rare_references: dict[str, int]  # Student counts by reference key.
    has_standard: bool


@dataclass(frozen=True)
class SimilarStudentPair:
    students: list[str]
    evidence: float
    diseases: list[DiseaseOverlap]


@dataclass(frozen=True)
class HpoaMatch:
    author: Author
    disease: str
    profile: str  # The id of the disease whose HPOA profile matches.
    own_terms: int
    profile_terms: int
    same_terms: int
    same_fractions: dict[str, str]
    same_references: list[str]


@dataclass(frozen=True)
class SimilarityReport:
    pairs: list[SimilarStudentPair]
    mirrors: list[HpoaMatch]


@dataclass
class _DiseaseSubmissions:
    """A class's latest submissions for one disease, in either role. Each dict is keyed by participation id."""

    disease: Disease
    standard_closure: set[str] = field(default_factory=set)
    authors: dict[int, Author] = field(default_factory=dict)
    # Each present phenotype with its frequency if that is a fraction, and otherwise with "".
    frequencies: dict[int, dict[str, str]] = field(default_factory=dict)
    references: dict[int, list[str]] = field(default_factory=dict)


def get_similarity_report(assignment: Assignment, staff: Membership) -> SimilarityReport:
    """Return the report for the students that `staff` has access to. Rarity is computed over the whole class."""
    groups = _load_submissions(assignment, staff)
    return SimilarityReport(
        pairs=_find_similar_pairs(groups, assignment.release.ontology),
        mirrors=_find_hpoa_matches(groups, assignment.release),
    )


def _load_submissions(assignment: Assignment, staff: Membership) -> list[_DiseaseSubmissions]:
    """Return the counted submissions of `assignment`, grouped by disease."""
    release = assignment.release
    groups_by_disease = _create_empty_groups(assignment)
    visible_ids = set(get_visible_participations(staff, assignment).values_list("pk", flat=True))
    tasks = Task.objects.filter_counted().filter(assignment_disease__assignment=assignment).exclude(latest=None)
    rows = tasks.values_list(
        "latest__revision",
        "pk",
        "assignment_disease__disease",
        "participation",
        "participation__membership__name",
        "participation__alias",
    )
    revision_ids = [revision_id for revision_id, *_ in rows]
    terms_by_revision = get_present_terms(revision_ids)
    fractions_by_revision = _load_fractions(revision_ids)
    references_by_revision = _load_references(revision_ids)
    phenotypes = set(release.ontology.resolve_phenotypes(set().union(*terms_by_revision.values())).ids)

    for revision_id, task_id, disease_id, participation_id, name, alias in rows:
        group = groups_by_disease[disease_id]
        author = Author(assignment.format_student_label(name, alias), task_id)
        fractions = fractions_by_revision[revision_id]
        group.authors[participation_id] = author if participation_id in visible_ids else HIDDEN_AUTHOR
        group.frequencies[participation_id] = {
            term: fractions.get(term, "") for term in terms_by_revision[revision_id] if term in phenotypes
        }
        group.references[participation_id] = references_by_revision[revision_id]
    return list(groups_by_disease.values())


def _create_empty_groups(assignment: Assignment) -> dict[str, _DiseaseSubmissions]:
    """Return a group with no submissions for each known or target disease of `assignment`, by disease id."""
    groups_by_disease: dict[str, _DiseaseSubmissions] = {}
    assignment_diseases = assignment.diseases.exclude(role=AssignmentDisease.Role.PRACTICE)
    for assignment_disease in assignment_diseases.select_related("disease", "standard__revision"):
        disease = assignment_disease.disease
        group = groups_by_disease.setdefault(disease.pk, _DiseaseSubmissions(disease))
        standard_terms = get_standard_phenotypes(assignment_disease.standard, assignment.release)
        group.standard_closure |= assignment.release.ontology.compute_closure_ids(standard_terms)
    return groups_by_disease


def _load_fractions(revision_ids: Collection[int]) -> defaultdict[int, dict[str, str]]:
    """Return the present findings' frequencies that are fractions, by revision id and term."""
    findings = Finding.objects.filter(revision__in=revision_ids, present=True, frequency__contains="/").order_by()
    fractions_by_revision: defaultdict[int, dict[str, str]] = defaultdict(dict)
    for revision_id, term, frequency in findings.values_list("revision", "term", "frequency"):
        fractions_by_revision[revision_id][term] = frequency
    return fractions_by_revision


def _load_references(revision_ids: Collection[int]) -> defaultdict[int, list[str]]:
    """Return the reference keys by revision id."""
    references = Reference.objects.filter(revision__in=revision_ids).order_by()
    keys_by_revision = defaultdict(list)
    for revision_id, key in references.values_list("revision", "key"):
        keys_by_revision[revision_id].append(key)
    return keys_by_revision


def _find_similar_pairs(groups: Sequence[_DiseaseSubmissions], ontology: Ontology) -> list[SimilarStudentPair]:
    """Return up to `MAX_REPORTED_PAIRS` flagged pairs that include a visible student, strongest first."""
    term_sets = [ItemSets(group.frequencies, expected=group.standard_closure) for group in groups]
    reference_sets = [ItemSets(group.references, weight=REFERENCE_WEIGHT) for group in groups]
    pairs = []
    for flagged_pair in find_flagged_pairs(term_sets + reference_sets):
        overlaps = list(_iter_overlaps(flagged_pair, groups, ontology))
        authors = overlaps[0].authors
        if any(author is not HIDDEN_AUTHOR for author in authors):
            pairs.append(SimilarStudentPair([author.label for author in authors], flagged_pair.evidence, overlaps))
        if len(pairs) == MAX_REPORTED_PAIRS:
            break
    return pairs


def _iter_overlaps(
    flagged_pair: FlaggedPair, groups: Sequence[_DiseaseSubmissions], ontology: Ontology
) -> Iterator[DiseaseOverlap]:
    """Yield the overlap for each disease that both students of `flagged_pair` submitted."""
    first_id, second_id = flagged_pair.students
    # `_find_similar_pairs` passes every group's terms, then every group's references.
    terms_by_group = flagged_pair.shared_rare_items[: len(groups)]
    references_by_group = flagged_pair.shared_rare_items[len(groups) :]
    for group, rare_terms, rare_references in zip(groups, terms_by_group, references_by_group, strict=True):
        if first_id not in group.authors or second_id not in group.authors:
            continue
        first_terms = group.frequencies[first_id].keys()
        second_terms = group.frequencies[second_id].keys()
        yield DiseaseOverlap(
            disease=group.disease.name,
            authors=[group.authors[first_id], group.authors[second_id]],
            class_size=len(group.authors),
            same_terms=len(first_terms & second_terms),
            all_terms=len(first_terms | second_terms),
            rare_terms={ontology.get_label(term): student_count for term, student_count in rare_terms.items()},
            rare_references=rare_references,
            has_standard=bool(group.standard_closure),
        )


def _find_hpoa_matches(groups: Sequence[_DiseaseSubmissions], release: Release) -> list[HpoaMatch]:
    """Return each submission's closest match among the HPOA profiles of its disease and of equivalent diseases."""
    diseases = Disease.objects.filter(twin_group__in=[group.disease.twin_group for group in groups])
    closest_by_author: dict[Author, HpoaMatch] = {}
    for disease_id, equivalence_group in diseases.order_by("pk").values_list("pk", "twin_group"):
        equivalent_groups = [group for group in groups if group.disease.twin_group == equivalence_group]
        for match in _iter_profile_matches(disease_id, equivalent_groups, release):
            closest = closest_by_author.get(match.author)
            if closest is None or match.same_terms > closest.same_terms:
                closest_by_author[match.author] = match
    return sorted(closest_by_author.values(), key=lambda match: (-len(match.same_fractions), -match.same_terms))


def _iter_profile_matches(
    disease_id: str, groups: Sequence[_DiseaseSubmissions], release: Release
) -> Iterator[HpoaMatch]:
    """Yield a match for each visible submission in `groups` that is a probable copy of the profile of `disease_id`."""
    ontology = release.ontology
    findings = [finding for finding in get_hpoa_findings(disease_id, release) if finding.present]
    phenotypes = ontology.resolve_phenotypes(finding.term for finding in findings).ids
    profile_frequencies = {finding.term: finding.frequency for finding in findings if finding.term in phenotypes}
    profile_references = {key for finding in findings for key in finding.references}
    for group in groups:
        for participation_id, author in group.authors.items():
            similarity = compute_profile_similarity(group.frequencies[participation_id], profile_frequencies)
            if author is HIDDEN_AUTHOR or not similarity.is_probable_copy:
                continue
            yield HpoaMatch(
                author=author,
                disease=group.disease.name,
                profile=disease_id,
                own_terms=similarity.student_term_count,
                profile_terms=similarity.profile_term_count,
                same_terms=similarity.shared_term_count,
                same_fractions={ontology.get_label(term): text for term, text in similarity.shared_fractions.items()},
                same_references=sorted(profile_references.intersection(group.references[participation_id])),
            )
