"""The context of `annotations/annotator.html`, which the draft page and the assignment page both include."""

from typing import Any

from django.urls import reverse
from django.utils.crypto import salted_hmac

from annotations.core.attributes import ATTRIBUTE_LABELS, get_attribute_values
from annotations.core.references import MAX_REFERENCE_LENGTH
from annotations.core.validation import MAX_NOTE_LENGTH, MAX_QUOTE_LENGTH
from annotations.models import Annotation
from annotations.services.serialization import serialize_draft
from ontology.core.frequency import EXCLUDED_BAND, FREQUENCY_BANDS
from ontology.core.ontology import Ontology
from ontology.services.serialization import serialize_term_labels

# In the order of `FREQUENCY_BANDS`.
BAND_RANGE_LABELS = ["100%", "80–99%", "30–79%", "5–29%", "under 5%", "0%"]
# The icons that the annotator's JavaScript clones from the page.
ICON_NAMES = ["check", "chevron-right", "cloud-off", "lightbulb", "lock", "refresh-cw", "triangle-alert", "x"]


def build_annotator_context(
    annotation: Annotation,
    *,
    submit_url: str,
    submit_label: str = "Submit",
    require_references: bool = False,
    allow_text: bool = True,
) -> dict[str, Any]:
    """Return the `annotator` template variable for `annotation`. Its `setup` is passed to JavaScript as JSON.

    To submit, the annotator saves every edit and then posts a form to `submit_url`. `allow_text` enables the panel
    that finds terms in a passage.
    """
    return {
        "annotation": annotation,
        "submit_url": submit_url,
        "submit_label": submit_label,
        "require_references": require_references,
        "allow_text": allow_text,
        "icons": ICON_NAMES,
        "setup": {
            "limits": {"reference": MAX_REFERENCE_LENGTH, "note": MAX_NOTE_LENGTH, "quote": MAX_QUOTE_LENGTH},
            "url": reverse("annotations:api-annotation", args=[annotation.pk]),
            "importUrl": reverse("annotations:api-import", args=[annotation.pk]),
            "storage": _compute_storage_key(annotation),
            "requireReferences": require_references,
            "attributes": [_serialize_attribute(name, annotation.release.ontology) for name in ATTRIBUTE_LABELS],
            "bands": _serialize_frequency_bands(),
            "draft": serialize_draft(annotation),
        },
    }


def _compute_storage_key(annotation: Annotation) -> str:
    """Return the browser storage key of the draft's unsaved edits, which differs by author and by installation."""
    # With another algorithm, browsers would lose the edits that they hold under the existing key.
    return salted_hmac("annotator", f"{annotation.author_id} {annotation.pk}", algorithm="sha1").hexdigest()


def _serialize_attribute(attribute_name: str, ontology: Ontology) -> dict[str, Any]:
    common_ids, other_ids = get_attribute_values(attribute_name, ontology)
    return {
        "name": attribute_name,
        "label": ATTRIBUTE_LABELS[attribute_name],
        "usual": serialize_term_labels(ontology, common_ids),
        "others": serialize_term_labels(ontology, other_ids),
    }


def _serialize_frequency_bands() -> list[dict[str, Any]]:
    return [
        {"id": band.id, "label": band.label, "range": range_label, "present": band != EXCLUDED_BAND}
        for band, range_label in zip(FREQUENCY_BANDS, BAND_RANGE_LABELS, strict=True)
    ]
