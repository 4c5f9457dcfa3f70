"""Load HPO and Mondo. Parsing happens outside any transaction; one short transaction then activates the release."""

from collections.abc import Set

from django.db import transaction
from django.utils import timezone

from accounts.models import User
from accounts.services import audit
from common.files.input_files import InputFile
from common.files.progress import ProgressCallback, ignore_progress
from ontology import snapshots
from ontology.core.bundled_release import get_bundled_file
from ontology.core.disease_equivalence import group_equivalent_diseases
from ontology.core.hpoa import read_hpoa
from ontology.core.mondo import Mondo
from ontology.models import Disease, MondoRelease, Release
from ontology.services import search
from ontology.services.encoder import request_vectors_if_encoder_installed
from ontology.services.queries import get_current_mondo_release, get_current_release


def read_release(hpo: InputFile, hpoa: InputFile, report_progress: ProgressCallback = ignore_progress) -> Release:
    """Parse and store `hpo` and `hpoa` with their snapshots and search index. Return an unsaved `Release`."""
    checksum = snapshots.compute_checksum(hpo, hpoa)
    directory = snapshots.get_release_directory(checksum)
    # hpoa.gz is written last, so it marks a complete directory.
    if not (directory / "hpoa.gz").exists():
        report_progress(0.1, "Reading the ontology")
        ontology = snapshots.parse_hpo(hpo)
        report_progress(0.4, "Reading the disease annotations")
        read_hpoa(hpoa, ontology).save(directory / "catalogue.npz")
        ontology.save(directory / "ontology.npz")
        snapshots.save_source(checksum, "hpo", hpo)
        snapshots.save_source(checksum, "hpoa", hpoa)
    release = Release(
        checksum=checksum,
        version=snapshots.get_ontology(checksum).version,
        annotations_version=snapshots.get_catalogue(checksum).version,
    )
    report_progress(0.7, "Building the search index")
    search.get_term_index(checksum)
    return release


@transaction.atomic
def activate_release(release: Release, *, actor: User | None) -> Release:
    """Make `release` current, and return its saved row. Objects that reference another release are unchanged."""
    Release.objects.update(is_current=False)
    fields = {"version": release.version, "annotations_version": release.annotations_version, "is_current": True}
    release, _ = Release.objects.update_or_create(checksum=release.checksum, defaults=fields)
    _sync_disease_table()
    request_vectors_if_encoder_installed(actor=actor)
    audit.record_audit_event(actor, "release.put_in_use", release, version=release.version)
    return release


def load_bundled_release(report_progress: ProgressCallback = ignore_progress) -> Release:
    """Read and activate the release that is installed with the package."""
    hpo = InputFile.from_file(get_bundled_file("hp.obo"))
    hpoa = InputFile.from_file(get_bundled_file("phenotype.hpoa"))
    return activate_release(read_release(hpo, hpoa, report_progress), actor=None)


def read_mondo_release(source: InputFile, report_progress: ProgressCallback = ignore_progress) -> MondoRelease:
    """Parse and store `source` with its snapshot. Return an unsaved `MondoRelease`."""
    report_progress(0.2, "Reading Mondo")
    checksum = snapshots.compute_checksum(source)
    mondo = snapshots.parse_mondo(source)
    snapshots.save_source(checksum, "mondo", source)
    mondo.save(snapshots.get_release_directory(checksum) / "mondo.npz")
    return MondoRelease(checksum=checksum, version=mondo.version)


@transaction.atomic
def activate_mondo_release(release: MondoRelease, *, actor: User | None) -> MondoRelease:
    """Make `release` current, and return its saved row."""
    fields = {"version": release.version, "loaded_at": timezone.now()}
    release, _ = MondoRelease.objects.update_or_create(checksum=release.checksum, defaults=fields)
    _sync_disease_table()
    audit.record_audit_event(actor, "mondo.put_in_use", release, version=release.version)
    return release


def _sync_disease_table() -> None:
    """Insert the diseases of the current releases, and update the names and equivalence groups that changed."""
    catalogue = get_current_release().catalogue
    mondo_release = get_current_mondo_release()
    mondo = mondo_release.mondo if mondo_release else None
    stored_rows = {row[0]: row for row in Disease.objects.values_list("pk", "name", "twin_group")}

    names = {disease_id: name for disease_id, name, _ in stored_rows.values()}
    names.update(zip(catalogue.ids, catalogue.names, strict=True))
    if mondo:
        names.update(_find_unannotated_diseases(mondo, names.keys()))
    groups = group_equivalent_diseases(names, mondo)

    changed_diseases = [
        Disease(id=disease_id, name=name, twin_group=groups[disease_id])
        for disease_id, name in names.items()
        if stored_rows.get(disease_id) != (disease_id, name, groups[disease_id])
    ]
    Disease.objects.bulk_create(
        changed_diseases, update_conflicts=True, unique_fields=["id"], update_fields=["name", "twin_group"]
    )


def _find_unannotated_diseases(mondo: Mondo, known_ids: Set[str]) -> dict[str, str]:
    """Return the name of each named Mondo concept that has equivalent entries, none of them in `known_ids`.

    These diseases have an OMIM or Orphanet entry but no HPOA profile, so they need annotation most.
    """
    return {
        concept_id: mondo.names[concept_id]
        for concept_id, equivalent_ids in mondo.equivalents.items()
        if equivalent_ids and mondo.names[concept_id] != concept_id and known_ids.isdisjoint(equivalent_ids)
    }
