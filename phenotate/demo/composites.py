"""One composite reviewed and published in two versions, and one that waits for its reviewer."""

from accounts.models import User
from composite.models import Answer, Run
from composite.services.consents import record_consent
from composite.services.disease_pairs import get_eligible_pairs
from composite.services.evaluation import list_reference_profiles, start_subsampling
from composite.services.publications import publish_composite
from composite.services.review import RunReview, record_term_answer
from composite.services.runs import start_composite_run
from jobs.services.execution import execute_job
from ontology.services.queries import get_disease
from phenotate.demo.drafts import MYASTHENIC_SYNDROME_ID, THIN_TARGET_ID, THIN_TARGET_PROFILE
from phenotate.demo.state import DemoState

REVIEW_ANSWER_COUNT = 12
# One student in this many is credited by name, and one in this many declines.
NAMED_CREDIT_INTERVAL = 3
DECLINED_CONSENT_INTERVAL = 16


def seed_demo_data(demo: DemoState) -> None:
    instructor = demo.users["instructor"]
    expert = demo.users["expert"]
    record_simulated_consents(demo)

    published_run = build_composite(THIN_TARGET_ID, instructor)
    publish_composite(run=published_run, actor=expert, note="From a simulated class, before review.")
    simulate_review(published_run, demo)
    publish_composite(run=published_run, actor=expert, note="From a simulated class, after a simulated review.")

    unreviewed_run = build_composite(MYASTHENIC_SYNDROME_ID, instructor)
    reference_profile = list_reference_profiles(unreviewed_run, expert)[0]
    start_subsampling(run=unreviewed_run, reference_profile=reference_profile, actor=instructor)


def record_simulated_consents(demo: DemoState) -> None:
    """Record a choice for every student but the demo's own, whose user can then make it."""
    for assignment in demo.finished_assignments:
        students = User.objects.filter(tasks__participation__assignment=assignment).exclude(pk=demo.users["student"].pk)
        for student_number, student in enumerate(students.distinct().order_by("pk"), 1):
            credit = "name" if student_number % NAMED_CREDIT_INTERVAL == 0 else "anonymous"
            has_consented = student_number % DECLINED_CONSENT_INTERVAL != 0
            record_consent(student=student, assignment=assignment, is_granted=has_consented, credit=credit)


def build_composite(disease_id: str, instructor: User) -> Run:
    """Build a composite of `disease_id` in this process, and return its finished run."""
    disease = get_disease(disease_id)
    run = start_composite_run(actor=instructor, disease=disease, pairs=get_eligible_pairs(instructor, disease))
    if run.job_id:
        execute_job(run.job_id)
    run.refresh_from_db()
    return run


def simulate_review(run: Run, demo: DemoState) -> None:
    """Answer the first review questions of `run` from the profile that its class was simulated with."""
    true_term_ids = demo.release.ontology.compute_closure_ids(THIN_TARGET_PROFILE)
    for _ in range(REVIEW_ANSWER_COUNT):
        if question := RunReview(run).question:
            verdict = Answer.Verdict.YES if question.id in true_term_ids else Answer.Verdict.NO
            record_term_answer(run=run, term=question.id, verdict=verdict, actor=demo.users["expert"])
