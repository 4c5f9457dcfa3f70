"""Execute one job of a run, without letting the contents of its files reach job errors or logs."""

import logging
import shutil
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from common.errors import DomainError, FileFormatError
from common.files.large.dates import AmbiguousDateError
from common.files.versions import NewerFormatError
from common.web.server_errors import describe_infrastructure_error
from diagnosis.core.cohort import InvalidCohortError
from jobs.services.execution import JobAttempt
from mining.core.shards import prepare_run_directory
from mining.models import Run
from mining.services.runs import enter_stage

logger = logging.getLogger(__name__)


class EmptyResultError(DomainError):
    """The input files are valid, but yield no cohort or pair."""

    code = "NoResult"


class StaleStageError(Exception):
    """The run was deleted, or another of its jobs changed its stage."""


@dataclass(frozen=True)
class StageContext:
    """The job `attempt` that is executing `stage` of `run`."""

    attempt: JobAttempt
    run: Run
    stage: str

    @contextmanager
    def commit_result(self) -> Iterator[None]:
        """Open the job's final transaction with the run locked, or raise `StaleStageError` if its stage changed."""
        with self.attempt.commit_result():
            stored_run = Run.objects.select_for_update().filter(pk=self.run.pk, stage=self.stage).first()
            if stored_run is None:
                raise StaleStageError
            # Other processes can change these fields, and saving `run` must not revert them.
            self.run.max_queued_shards = stored_run.max_queued_shards
            self.run.owner_id = stored_run.owner_id
            yield

    @contextmanager
    def commit_final_result(self) -> Iterator[None]:
        """Open the transaction that saves the run's result and marks the run as done."""
        with self.commit_result():
            yield
            enter_stage(self.run, Run.Stage.DONE)


def execute_stage(attempt: JobAttempt, run_id: int, stage: Run.Stage, handler: Callable[[StageContext], None]) -> None:
    """Call `handler` if the run is still in `stage`. An error in the input is saved on the run, and not on the job."""
    runs_in_stage = Run.objects.filter(pk=run_id, stage=stage)
    run = runs_in_stage.select_related("release").first()
    if run is None:
        return
    context = StageContext(attempt, run, stage)
    try:
        prepare_run_directory(run.directory)
        try:
            handler(context)
        except (FileFormatError, EmptyResultError, InvalidCohortError) as error:
            _record_input_error(context, error)
    except Exception as error:
        if runs_in_stage.exists():
            raise _redact_error(error, attempt) from None
    finally:
        # A job that outlives its run may have written files after the run's directory was erased.
        if not Run.objects.filter(pk=run_id).exclude(stage__in=Run.FINAL_STAGES).exists():
            shutil.rmtree(run.directory, ignore_errors=True)


def _record_input_error(context: StageContext, error: Exception) -> None:
    next_stage = Run.Stage.AWAITING_DATE_ORDER if isinstance(error, AmbiguousDateError) else Run.Stage.REJECTED
    with context.commit_result():
        context.run.error_message = str(error).replace("\0", "")
        enter_stage(context.run, next_stage)


def _redact_error(error: Exception, attempt: JobAttempt) -> Exception:
    """Return an error that is safe to store. The message of `error` may quote a note, so it is not logged."""
    if describe_infrastructure_error(error) or isinstance(error, NewerFormatError):
        return error
    error_type = type(error).__name__
    stack_trace = "".join(traceback.format_tb(error.__traceback__))
    logger.error("Job %s (%s) failed with %s at:\n%s", attempt.job.pk, attempt.job.kind, error_type, stack_trace)
    return DomainError(f"The job stopped unexpectedly ({error_type}). The server’s log says where.")
