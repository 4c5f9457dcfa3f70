"""Assertions about estimates."""


def assert_no_term_exceeds_parent(estimate):
    links = estimate.hierarchy.parent_links
    assert (estimate.probabilities[links.lower_indices] <= estimate.probabilities[links.upper_indices]).all()
