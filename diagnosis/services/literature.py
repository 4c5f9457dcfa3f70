"""Registers mined literature as a labelled source for the collaborative filter's fusion strategies."""

from collections.abc import Iterable, Mapping

from django.db import transaction

from accounts.models import User
from accounts.services import audit
from diagnosis.models import MinedLiterature


@transaction.atomic
def register_mined_literature(*, label: str, terms: Mapping[str, Iterable[str]], actor: User | None) -> MinedLiterature:
    """Store `terms` (HPO ids by disease id) for every expert's rankings, replacing any source with this `label`."""
    unregister_mined_literature(label=label, actor=actor)
    sorted_terms = {disease_id: sorted(set(term_ids)) for disease_id, term_ids in terms.items()}
    literature = MinedLiterature.objects.create(label=label, terms=sorted_terms)
    audit.record_audit_event(actor, "literature.offered", literature)
    return literature


@transaction.atomic
def unregister_mined_literature(*, label: str, actor: User | None) -> None:
    for literature in MinedLiterature.objects.filter(label=label).only("pk"):
        audit.record_audit_event(actor, "literature.withdrawn", literature)
        literature.delete()
