"""Decide which runs a user may open."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import User
from accounts.services.access import require_expert
from annotations.services.withheld_diseases import get_withheld_disease_ids, require_not_withheld
from common.errors import NotFoundError
from composite.models import Publication, Run
from composite.services.disease_pairs import get_taught_assignments


def get_visible_runs(user: User) -> QuerySet[Run]:
    """Return the runs that `user` may open, latest first and with `result` deferred."""
    runs = _get_permitted_runs(user).exclude(disease__in=get_withheld_disease_ids(user))
    return runs.defer("result").order_by("-pk")


def get_runs_awaiting_review(user: User) -> QuerySet[Run]:
    """Return the visible, publishable runs that are newer than every published run of their disease."""
    publications = Publication.objects.filter(run__disease=OuterRef("disease"), run__gte=OuterRef("pk"))
    return get_visible_runs(user).filter(~Exists(publications), consented_only=True).exclude(built_at=None)


def get_run(user: User, run_id: int) -> Run:
    """Return the run, or raise a domain error if `user` may not open it."""
    require_expert(user)
    run = _get_permitted_runs(user).select_related("release").filter(pk=run_id).first()
    if run is None:
        raise NotFoundError("There is no such composite, or it is another instructor’s preview.")
    require_not_withheld(user, run.disease_id)
    return run


def teaches_all_assignments(user: User, run: Run) -> bool:
    return not run.assignments.exclude(pk__in=get_taught_assignments(user)).exists()


def _get_permitted_runs(user: User) -> QuerySet[Run]:
    """Return, for an expert, every run of consented work and the previews whose assignments they all teach."""
    if not user.is_expert:
        return Run.objects.none()
    run_assignments = Run.assignments.through.objects.filter(run=OuterRef("pk"))
    untaught_assignments = run_assignments.exclude(assignment__in=get_taught_assignments(user))
    runs = Run.objects.filter(Q(consented_only=True) | ~Exists(untaught_assignments))
    return runs.select_related("disease", "job", "owner")
