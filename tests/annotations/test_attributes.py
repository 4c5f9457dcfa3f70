"""The values that a release offers for each attribute."""

from annotations.core.attributes import get_attribute_values

BILATERAL = "HP:0012832"


def test_common_values_are_in_clinical_order(ontology):
    common_ids, _ = get_attribute_values("severity", ontology)

    labels = [ontology.get_label(value_id) for value_id in common_ids]
    assert labels == ["Borderline", "Mild", "Moderate", "Severe", "Profound"]


def test_spatial_values_exclude_laterality_branch(ontology):
    common_spatial_ids, other_spatial_ids = get_attribute_values("spatial", ontology)
    common_laterality_ids, _ = get_attribute_values("laterality", ontology)

    spatial_ids = common_spatial_ids + other_spatial_ids
    assert len(spatial_ids) > 60
    assert BILATERAL not in spatial_ids
    assert BILATERAL in common_laterality_ids
