"""Literature runs, their pairs and the suggestions made from them."""

from operator import itemgetter

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotations.models import Annotation, Standard
from annotations.services.profiles import get_profile
from common.errors import ConflictError
from diagnosis.models import MinedLiterature
from mining.core.literature import files
from mining.models import Pair, Run
from mining.services.suggestions import list_suggestions
from ontology.services.queries import get_disease
from tests.support.course_factories import enrol_student, make_assignment, make_course
from tests.support.factories import make_user
from tests.support.mining_factories import (
    ATAXIA,
    ECTOPIA_LENTIS,
    FABRY,
    MARFAN,
    MEDLINE_TEXT,
    TINNITUS,
    complete_run,
    enqueue_literature_run,
    filter_existing,
    get_run_directories,
)

FIRST_PMID = 900000001
SECOND_PMID = 900000002
SEMMED_TEXT = "1,2,7,COEXISTS_WITH,C0024796,Marfan Syndrome,dsyn,1,C0040264,Tinnitus,sosy,1\n"


def get_pmids_by_pair(run):
    return {(pair.disease_id, pair.term): pair.pmids for pair in run.pairs.all()}


@pytest.mark.postgresql
def test_run_creates_document_per_disease_and_leaves_profiles_unchanged(expert, create_api_client, release):
    client = create_api_client(expert)
    marfan = get_disease(MARFAN)
    original_profile = get_profile(marfan, release, viewer=None).to_json()
    upload = SimpleUploadedFile("pubmed.txt", MEDLINE_TEXT.encode())
    client.post(
        reverse("mining:new-literature"), {"name": "Search", "files": [upload], "min_articles": 1}, format="multipart"
    )
    run = Run.objects.get()
    directories = get_run_directories(run)
    complete_run(run)
    documents = client.get(reverse("mining:api-documents", args=[run.pk])).data["results"]
    get_term_fields = itemgetter("id", "pmids", "is_new")
    assert {document["id"]: list(map(get_term_fields, document["terms"])) for document in documents} == {
        MARFAN: [(TINNITUS, [SECOND_PMID, FIRST_PMID], True), (ECTOPIA_LENTIS, [FIRST_PMID], False)],
        FABRY: [(ATAXIA, [SECOND_PMID], True)],
    }
    source = MinedLiterature.objects.get()
    assert source.label == "Search"
    assert source.terms == {MARFAN: [TINNITUS, ECTOPIA_LENTIS], FABRY: [ATAXIA]}
    assert get_profile(marfan, release, viewer=None).to_json() == original_profile
    assert Standard.objects.count() == 0
    assert filter_existing(directories) == []


def test_later_file_shard_replaces_article_of_earlier_one(expert, monkeypatch):
    monkeypatch.setattr(files, "MIN_FILES_AS_SHARDS", 2)
    run = complete_run(enqueue_literature_run(expert, MEDLINE_TEXT, f"PMID- {SECOND_PMID}\nTI  - Withdrawn.\n"))
    assert get_pmids_by_pair(run) == {(MARFAN, TINNITUS): [FIRST_PMID], (MARFAN, ECTOPIA_LENTIS): [FIRST_PMID]}


def test_invalid_file_shard_rejects_whole_run(expert, monkeypatch):
    monkeypatch.setattr(files, "MIN_FILES_AS_SHARDS", 2)
    run = enqueue_literature_run(expert, MEDLINE_TEXT, "PMID- 1\nTI  - A title.\nPMID- x\n")
    directories = get_run_directories(run)
    complete_run(run)
    assert run.stage == "refused"
    assert run.error_message == "pubmed.txt, line 3: “x” is not a PMID."
    assert Pair.objects.count() == 0
    assert MinedLiterature.objects.count() == 0
    assert filter_existing(directories) == []


def test_min_articles_excludes_pairs_with_fewer_articles(expert):
    run = complete_run(enqueue_literature_run(expert, min_articles=2))
    assert list(get_pmids_by_pair(run)) == [(MARFAN, TINNITUS)]
    assert run.report["pairs_below_minimum"] == 2


def test_semmeddb_requires_licence_confirmation(expert):
    assert "UMLS licence" in complete_run(enqueue_literature_run(expert, SEMMED_TEXT)).error_message
    assert get_pmids_by_pair(complete_run(enqueue_literature_run(expert, SEMMED_TEXT, umls_licence=True))) == {
        (MARFAN, TINNITUS): [7]
    }


def test_source_can_be_withdrawn_offered_and_deleted(expert, create_api_client):
    run = complete_run(enqueue_literature_run(expert))
    client = create_api_client(expert)
    terms = MinedLiterature.objects.get().terms
    with pytest.raises(ConflictError):
        enqueue_literature_run(make_user(is_expert=True))
    client.post(reverse("mining:offer", args=[run.pk]), {"offered": "no"}, format="multipart")
    assert not MinedLiterature.objects.exists()
    client.put(reverse("mining:api-offer", args=[run.pk]), {"offered": True})
    assert MinedLiterature.objects.get().terms == terms
    client.delete(reverse("mining:api-run", args=[run.pk]))
    assert MinedLiterature.objects.count() == 0
    assert Pair.objects.count() == 0


@pytest.mark.postgresql
def test_list_suggestions_combines_runs_and_equivalent_diseases_and_ranks_evidence(expert):
    enqueue_literature_run(expert, SEMMED_TEXT, name="SemMedDB", umls_licence=True)
    complete_run(enqueue_literature_run(expert))
    tinnitus, lens = list_suggestions(get_disease("ORPHA:558"), expert)
    assert tinnitus.pmids == [SECOND_PMID, FIRST_PMID, 7]
    assert tinnitus.sources == ["Abstracts", "SemMedDB"]
    assert lens.hpoa_relation == "annotated"
    assert [entry["basis"] for entry in tinnitus.evidence] == ["sentence", "predication", "title"]


@pytest.mark.parametrize("url_name", ["mining:run", "mining:api-documents", "mining:export"])
def test_query_count_does_not_depend_on_disease_count(expert, create_api_client, url_name):
    small_run = complete_run(enqueue_literature_run(expert, name="One disease", min_articles=2))
    large_run = complete_run(enqueue_literature_run(expert, name="Two diseases"))
    client = create_api_client(expert)
    query_counts = []
    # The first request fills the caches.
    for run in (small_run, small_run, large_run):
        with CaptureQueriesContext(connection) as queries:
            assert MARFAN in client.get(reverse(url_name, args=[run.pk])).getvalue().decode()
        query_counts.append(len(queries))
    assert query_counts[1] == query_counts[2]


def test_accepted_suggestion_is_added_to_draft_with_evidence(expert, create_api_client):
    complete_run(enqueue_literature_run(expert))
    client = create_api_client(expert)
    url = reverse("mining:api-disease", args=[MARFAN])
    assert client.post(url, {"terms": [ATAXIA]}).status_code == 400
    assert [client.post(url, {"terms": [TINNITUS]}).data["added"] for _ in range(2)] == [1, 0]
    (finding,) = Annotation.objects.get(author=expert).content.findings
    assert finding.term == TINNITUS
    assert finding.references == (f"PMID:{SECOND_PMID}", f"PMID:{FIRST_PMID}")
    assert finding.quote == "Tinnitus is common in Marfan syndrome."


def test_suggestion_page_escapes_html_in_abstract(expert, create_api_client):
    complete_run(enqueue_literature_run(expert, "PMID- 1\nTI  - On <b>Tinnitus</b> in Marfan syndrome.\n"))
    page = create_api_client(expert).get(reverse("mining:disease", args=[MARFAN])).text
    assert "&lt;b&gt;Tinnitus" in page
    assert "<b>Tinnitus" not in page


@pytest.mark.postgresql
def test_assigned_disease_is_withheld_from_enrolled_expert(expert, create_api_client):
    run = complete_run(enqueue_literature_run(expert))
    course = make_course()
    client = create_api_client(enrol_student(course, make_user(is_expert=True)))
    make_assignment(course, known=[MARFAN])
    for name in ("mining:disease", "mining:api-disease"):
        urls = [reverse(name, args=[disease_id]) for disease_id in (MARFAN, "ORPHA:558", FABRY)]
        assert [client.get(url).status_code for url in urls] == [403, 403, 200]
    assert client.post(reverse("mining:api-disease", args=[MARFAN]), {"terms": [TINNITUS]}).status_code == 403
    for name in ("mining:run", "mining:api-documents", "mining:export"):
        body = client.get(reverse(name, args=[run.pk])).getvalue().decode()
        assert MARFAN not in body, name
        assert FABRY in body, name
