"""Fixtures for the mining tests."""

import pytest

from mining.core.extraction import MentionExtractor
from mining.core.rare_diseases import DiseaseLexicon
from ontology.core.disease_equivalence import group_equivalent_diseases
from recognition.core.recogniser import build_recogniser


@pytest.fixture(scope="session")
def extractor(catalogue):
    """Return an extractor for the bundled release, built without the database."""
    label_by_disease = dict(zip(catalogue.ids, catalogue.names, strict=True))
    group_by_disease = group_equivalent_diseases(label_by_disease, None)
    # A name that equivalent diseases share is assigned to the first, which must be the one that identifies the group.
    disease_ids = sorted(label_by_disease, key=lambda disease_id: group_by_disease[disease_id] != disease_id)
    names_by_disease = {disease_id: [label_by_disease[disease_id]] for disease_id in disease_ids}
    recogniser = build_recogniser(catalogue.ontology, catalogue, names_by_disease)
    return MentionExtractor(recogniser, DiseaseLexicon(catalogue, names_by_disease, group_by_disease))
