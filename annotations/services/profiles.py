"""Disease profiles, which consist of HPOA's annotations and, labelled separately, a published composite."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from django.db.models import Count, Max
from django.utils import timezone

from accounts.models import User
from annotations.core.content import FindingData
from annotations.core.release_upgrade import map_findings_to_release
from annotations.models import CrowdProfile
from annotations.services.withheld_diseases import require_not_withheld
from ontology.models import Disease, Release


@dataclass(frozen=True)
class Profile:
    """The findings of `disease` in `hpoa`, and those of its `crowd_profile` in `crowd`, with the ids of `release`."""

    disease: Disease
    release: Release
    hpoa: list[FindingData]
    crowd: list[FindingData]
    crowd_profile: CrowdProfile | None

    def to_json(self) -> dict[str, Any]:
        """Return the API representation, which has only the annotated phenotypic abnormalities."""
        present_terms = []
        absent_terms = []
        for finding, source in self._list_phenotype_findings():
            label = self.release.ontology.get_label(finding.term)
            term: dict[str, Any] = {"id": finding.term, "label": label, "source": source}
            if finding.present:
                frequency = finding.parsed_frequency
                term["frequency"] = frequency.value if frequency else None
                present_terms.append(term)
            else:
                absent_terms.append(term)
        return {
            "id": self.disease.pk,
            "name": self.disease.name,
            "release": self.release.version,
            "present": present_terms,
            "absent": absent_terms,
        }

    def _list_phenotype_findings(self) -> list[tuple[FindingData, str]]:
        """Return each phenotype's finding and the name of its source. HPOA takes precedence over the composite."""
        ontology = self.release.ontology
        findings_by_term: dict[str, tuple[FindingData, str]] = {}
        for source, findings in (("hpoa", self.hpoa), ("crowd", self.crowd)):
            for finding in findings:
                if ontology.is_phenotype[ontology.index[finding.term]]:
                    findings_by_term.setdefault(finding.term, (finding, source))
        return list(findings_by_term.values())


def get_hpoa_findings(disease_id: str, release: Release) -> list[FindingData]:
    return [FindingData.from_profile(entry, release.ontology) for entry in release.catalogue.get_profile(disease_id)]


def get_profile(disease: Disease, release: Release, *, viewer: User | None) -> Profile:
    """Return the profile of `disease`, or raise `DiseaseWithheldError` if it is withheld from `viewer`."""
    require_not_withheld(viewer, disease.pk)
    crowd_profile = disease.crowd_profiles.filter(withdrawn_at=None).order_by("pk").last()
    crowd_findings = map_findings_to_release(crowd_profile.parsed_findings, release.ontology) if crowd_profile else []
    return Profile(disease, release, get_hpoa_findings(disease.pk, release), crowd_findings, crowd_profile)


def get_crowd_findings(release: Release) -> dict[str, list[FindingData]]:
    """Return the findings of each disease's newest crowd profile, with the term ids of `release`.

    The result includes withheld diseases, so the caller must filter it.
    """
    crowd_profiles = CrowdProfile.objects.filter(withdrawn_at=None).order_by("pk")
    newest_profiles = {profile.disease_id: profile for profile in crowd_profiles}
    return {
        disease_id: map_findings_to_release(profile.parsed_findings, release.ontology)
        for disease_id, profile in newest_profiles.items()
    }


def get_crowd_cache_key() -> tuple[object, ...]:
    """Return a value that changes with every publication and withdrawal. This takes one aggregate query."""
    aggregates = CrowdProfile.objects.aggregate(
        profile_count=Count("pk"), withdrawn_count=Count("withdrawn_at"), last_published_at=Max("published_at")
    )
    return tuple(aggregates.values())


def add_crowd_profile(
    *, disease: Disease, release: Release, findings: Iterable[FindingData], url: str = ""
) -> CrowdProfile:
    """Create a crowd profile. `findings` are the most specific present terms and any reported absences."""
    serialized_findings = [asdict(finding) for finding in findings]
    return CrowdProfile.objects.create(disease=disease, release=release, findings=serialized_findings, url=url)


def withdraw_crowd_profile(profile: CrowdProfile) -> None:
    CrowdProfile.objects.filter(pk=profile.pk, withdrawn_at=None).update(withdrawn_at=timezone.now())
