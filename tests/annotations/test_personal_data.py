"""Export and erasure of a user's annotations."""

import json

from django.core.serializers.json import DjangoJSONEncoder

from annotations.models import Annotation
from annotations.services.personal_data import erase_personal_data, export_personal_data
from tests.support.factories import ARACHNODACTYLY, ATAXIA, SEIZURE, fill_draft, make_annotation, make_revision


def test_export_contains_only_drafts_and_revisions_of_user(student, expert):
    fill_draft(make_revision(student, SEIZURE).annotation, ATAXIA)
    make_revision(expert, ARACHNODACTYLY)

    exported_json = json.dumps(export_personal_data(student), cls=DjangoJSONEncoder)

    (exported_annotation,) = json.loads(exported_json)["annotations"]
    (exported_revision,) = exported_annotation["revisions"]
    assert exported_annotation["draft"]["findings"][0]["term"] == ATAXIA
    assert exported_revision["findings"][0]["term"] == SEIZURE


def test_erasure_removes_drafts_but_retains_revisions_coursework_and_other_authors(student, expert):
    make_annotation(student, SEIZURE)
    revision = make_revision(student, SEIZURE)
    coursework = make_annotation(student, ATAXIA)
    Annotation.objects.filter(pk=coursework.pk).update(is_coursework=True)
    expert_annotation = make_annotation(expert, ARACHNODACTYLY)

    erase_personal_data(student)

    assert {annotation.pk: annotation.content.present_terms for annotation in Annotation.objects.all()} == {
        revision.annotation_id: [],
        coursework.pk: [ATAXIA],
        expert_annotation.pk: [ARACHNODACTYLY],
    }
    assert revision.content.present_terms == [SEIZURE]
