"""Mined pairs as a curator sees them. They reach an annotation only when an expert adds them to their own."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from django.db.models import Count, Q, QuerySet

from accounts.models import User
from annotations.core.content import FindingData
from annotations.models import Annotation
from annotations.services.drafts import edit_draft, get_or_create_annotation
from annotations.services.withheld_diseases import get_withheld_disease_ids, require_not_withheld
from common.errors import DomainError, NotFoundError
from mining.core.literature.aggregation import QUOTED
from mining.core.literature.hpoa_relation import Curated, Standing
from mining.core.literature.pairs import Basis
from mining.models import Pair, Run
from ontology.models import Disease
from ontology.services.queries import get_current_release, include_equivalent_diseases

HEADER = ["disease_id", "disease", "term_id", "term", "articles", "pmids", "new_to_hpoa", "quote"]


@dataclass(frozen=True)
class Suggestion:
    id: str
    label: str
    standing: Standing
    pmids: list[int]
    evidence: list[dict[str, Any]]
    sources: list[str]


def pairs_of(run: Run, viewer: User | None) -> QuerySet[Pair]:
    """Without the diseases that are withheld from the viewer."""
    if run.kind != Run.Kind.LITERATURE or run.stage != Run.Stage.DONE:
        raise NotFoundError("Only a finished literature run has pairs.")
    return run.pairs.exclude(disease__in=get_withheld_disease_ids(viewer))


def withheld_count(run: Run, viewer: User) -> int:
    return run.pairs.filter(disease__in=get_withheld_disease_ids(viewer)).values("disease").distinct().count()


def diseases_of(run: Run, viewer: User, query: str = "") -> list[dict[str, Any]]:
    """Those with the most to add come first. The counts come from an index alone, since a run can have millions."""
    pairs = pairs_of(run, viewer)
    if query:
        named = Disease.objects.filter(Q(name__icontains=query) | Q(pk__icontains=query))
        pairs = pairs.filter(disease__in=Disease.objects.filter(twin_group__in=named.values("twin_group")))
    rows: QuerySet[Any] = pairs.values("disease").annotate(pairs=Count("*"), new=Count("run", filter=Q(is_new=True)))
    return list(rows.order_by("-new", "-pairs", "disease"))


def with_names(rows: Collection[dict[str, Any]]) -> list[dict[str, Any]]:
    names = dict(Disease.objects.filter(pk__in=[row["disease"] for row in rows]).values_list("pk", "name"))
    return [row | {"name": names[row["disease"]]} for row in rows]


def documents_of(run: Run, viewer: User | None, only: Collection[str] | None = None) -> Iterator[dict[str, Any]]:
    """One document for each disease, with its best supported terms first."""
    ontology, pairs = run.release.ontology, pairs_of(run, viewer).order_by("disease", "term")
    pairs = pairs if only is None else pairs.filter(disease__in=only)
    rows = pairs.values_list("disease", "disease__name", "term", "is_new", "pmids", "evidence").iterator()
    for (disease, name), own in groupby(rows, lambda row: row[:2]):
        terms = [
            {"id": term, "label": ontology.get_label(term), "is_new": is_new, "pmids": pmids, "evidence": evidence}
            for _, _, term, is_new, pmids, evidence in own
        ]
        yield {"id": disease, "name": name, "terms": sorted(terms, key=lambda term: -len(term["pmids"]))}


def pair_table(run: Run, viewer: User) -> Iterator[list[Any]]:
    yield HEADER
    for document in documents_of(run, viewer):
        for term in document["terms"]:
            names = [document["id"], document["name"], term["id"], term["label"]]
            cited = ";".join(f"PMID:{pmid}" for pmid in term["pmids"])
            yield [*names, len(term["pmids"]), cited, "yes" if term["is_new"] else "no", term["evidence"][0]["quote"]]


def _mined(disease: Disease) -> QuerySet[Pair]:
    return Pair.objects.filter(disease__twin_group=disease.twin_group, run__stage=Run.Stage.DONE)


def count_suggestions(disease: Disease, viewer: User) -> int:
    count = _mined(disease).values("term").distinct().count()
    return count if count and disease.pk not in get_withheld_disease_ids(viewer) else 0


def suggestions_for(disease: Disease, viewer: User | None) -> list[Suggestion]:
    """From every finished run, in the current release's terms, the best supported first."""
    require_not_withheld(viewer, disease.pk)
    release = get_current_release()
    ontology, curated = release.ontology, Curated(release.catalogue, include_equivalent_diseases([disease.pk]))
    by_term = defaultdict(list)
    for pair in _mined(disease).order_by("pk").values_list("term", "pmids", "evidence", "run__name", named=True):
        for term in ontology.resolve_phenotypes([pair.term]).ids:
            by_term[term].append(pair)
    suggestions = []
    for term, pairs in by_term.items():
        entries = sorted(
            (e for pair in pairs for e in pair.evidence), key=lambda e: (list(Basis).index(e["basis"]), -e["pmid"])
        )
        strongest: dict[int, dict[str, Any]] = {}
        for entry in entries:
            strongest.setdefault(entry["pmid"], entry)
        pmids = sorted({pmid for pair in pairs for pmid in pair.pmids}, reverse=True)
        sources, evidence = sorted({pair.run__name for pair in pairs}), list(strongest.values())[:QUOTED]
        suggestions.append(Suggestion(term, ontology.get_label(term), curated.standing(term), pmids, evidence, sources))
    return sorted(suggestions, key=lambda each: (-len(each.pmids), each.label))


def add_to_annotation(*, disease: Disease, terms: Collection[str], actor: User) -> tuple[Annotation, int]:
    """Put the suggestions in the expert's own draft, with their quoted articles. Also gives how many it lacked."""
    chosen = [suggestion for suggestion in suggestions_for(disease, actor) if suggestion.id in terms]
    if unknown := set(terms) - {suggestion.id for suggestion in chosen}:
        raise DomainError(f"{min(unknown)[:40]} is not suggested for this disease.")
    if not chosen:
        raise DomainError("Tick at least one phenotype.")
    annotation, _ = get_or_create_annotation(author=actor, disease=disease)
    content = annotation.content
    listed = {finding.term for finding in content.findings}
    added = [
        FindingData(
            suggestion.id,
            references=tuple(f"PMID:{entry['pmid']}" for entry in suggestion.evidence),
            # A predication is a machine's paraphrase, and no quotation.
            quote="" if suggestion.evidence[0]["basis"] == Basis.PREDICATION else suggestion.evidence[0]["quote"],
        )
        for suggestion in chosen
        if suggestion.id not in listed
    ]
    extended = replace(content, findings=(*content.findings, *added))
    edit_draft(annotation=annotation, content=extended, version=annotation.version)
    return annotation, len(added)
