"""Query and export the pairs of one literature run."""

from collections.abc import Collection, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import Count, Q, QuerySet

from accounts.models import User
from annotations.services.withheld_diseases import get_withheld_disease_ids
from common.errors import NotFoundError
from mining.models import Pair, Run
from ontology.models import Disease

EXPORT_HEADER = ["disease_id", "disease", "term_id", "term", "articles", "pmids", "new_to_hpoa", "quote"]


def get_visible_pairs(run: Run, viewer: User | None) -> QuerySet[Pair]:
    """Return the pairs of `run`, except those of diseases that are withheld from `viewer`."""
    if not run.has_pairs:
        raise NotFoundError("Only a finished literature run has pairs.")
    return run.pairs.exclude(disease__in=get_withheld_disease_ids(viewer))


def count_withheld_diseases(run: Run, viewer: User) -> int:
    return run.pairs.filter(disease__in=get_withheld_disease_ids(viewer)).values("disease").distinct().count()


def count_pairs_by_disease(run: Run, viewer: User, query: str = "") -> list[dict[str, Any]]:
    """Return a row of counts for each disease whose name or id contains `query`, with the most new pairs first."""
    pairs = get_visible_pairs(run, viewer)
    if query:
        matching_diseases = Disease.objects.filter(Q(name__icontains=query) | Q(pk__icontains=query))
        pairs = pairs.filter(disease__in=Disease.objects.filter(twin_group__in=matching_diseases.values("twin_group")))
    # A run can have millions of pairs, so the query uses only the columns of the index `pairs_by_disease`.
    rows: QuerySet[Any] = pairs.values("disease").annotate(
        pair_count=Count("*"), new_pair_count=Count("run", filter=Q(is_new=True))
    )
    return list(rows.order_by("-new_pair_count", "-pair_count", "disease"))


def add_disease_names(rows: Collection[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return copies of `rows`, which are from `count_pairs_by_disease`, with the key "name"."""
    name_by_id = dict(Disease.objects.filter(pk__in=[row["disease"] for row in rows]).values_list("pk", "name"))
    return [row | {"name": name_by_id[row["disease"]]} for row in rows]


def iter_disease_documents(
    run: Run, viewer: User | None, disease_ids: Collection[str] | None = None
) -> Iterator[dict[str, Any]]:
    """Yield a document for each of `disease_ids`, by default all, with its terms in descending order of articles."""
    ontology = run.release.ontology
    pairs = get_visible_pairs(run, viewer).order_by("disease", "term")
    if disease_ids is not None:
        pairs = pairs.filter(disease__in=disease_ids)
    rows = pairs.values_list("disease", "disease__name", "term", "is_new", "pmids", "evidence").iterator()
    for (disease_id, name), disease_rows in groupby(rows, itemgetter(0, 1)):
        terms = [
            {
                "id": term_id,
                "label": ontology.get_label(term_id),
                "is_new": is_new,
                "pmids": pmids,
                "evidence": evidence,
            }
            for _, _, term_id, is_new, pmids, evidence in disease_rows
        ]
        yield {"id": disease_id, "name": name, "terms": sorted(terms, key=lambda term: -len(term["pmids"]))}


def iter_export_rows(run: Run, viewer: User) -> Iterator[list[Any]]:
    """Yield `EXPORT_HEADER`, then a row for each pair of `run` that `viewer` can see."""
    yield EXPORT_HEADER
    for document in iter_disease_documents(run, viewer):
        for term in document["terms"]:
            yield [
                document["id"],
                document["name"],
                term["id"],
                term["label"],
                len(term["pmids"]),
                ";".join(f"PMID:{pmid}" for pmid in term["pmids"]),
                "yes" if term["is_new"] else "no",
                term["evidence"][0]["quote"],
            ]
