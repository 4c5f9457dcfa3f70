"""Incrementing a study's version counters, which marks its filter result or its runs as outdated."""

from django.db.models import F

from screening.models import Study


def invalidate_runs(study: Study) -> None:
    Study.objects.filter(pk=study.pk).update(version=F("version") + 1)
    study.refresh_from_db(fields=["version", "cases_version"])


def invalidate_filter_and_runs(study: Study) -> None:
    Study.objects.filter(pk=study.pk).update(version=F("version") + 1, cases_version=F("cases_version") + 1)
    study.refresh_from_db(fields=["version", "cases_version"])
