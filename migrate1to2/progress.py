"""How far a run has come, and what it is waiting for."""

from enum import auto

from sqlalchemy import Connection

from lumbung.core import db
from lumbung.core.records import Choice, Record
from migrate1to2.runs import Run, State
from migrate1to2.stages import STAGES

SETTINGS_STAGE = "S7"


class Wait(Choice):
    RESUME = auto()
    PLAN_APPROVAL = auto()
    SETTINGS_APPROVAL = auto()

    @property
    def in_words(self) -> str:
        return {
            Wait.RESUME: "an operator to resume it",
            Wait.PLAN_APPROVAL: "two admins to approve the repayment plan",
            Wait.SETTINGS_APPROVAL: "an operator to approve the translated settings",
        }[self]


class StepProgress(Record):
    step: str
    rows_total: int = 0
    rows_read: int = 0
    rows_written: int = 0
    milliseconds: int = 0
    done: bool = False


class StageProgress(Record):
    stage: str
    title: str
    done: bool
    percent: int
    steps: list[StepProgress]


class Progress(Record):
    stages: list[StageProgress]
    stage: str | None  # the first that is not done
    waiting_for: Wait | None


def read(conn: Connection, run: Run) -> Progress:
    recorded = {
        (stage, row[0]): StepProgress(**dict(zip(StepProgress.model_fields, row, strict=True)))
        for stage, *row in db.rows(
            conn,
            """SELECT stage, step, sum(rows_total), sum(rows_read), sum(rows_written),
                      greatest(max(milliseconds), div(sum(milliseconds), 2)), bool_and(done)  -- two parts at a time
               FROM migration_progress WHERE run_id = %(id)s GROUP BY 1, 2""",
            id=run.id,
        )
    }
    stages = []
    for stage in STAGES:
        steps = [
            # A run that passed under an earlier release lacks the steps that were added since.
            recorded.get((stage.code, step.name), StepProgress(step=step.name, done=run.state is State.PASSED))
            for step in stage.steps_of(run)
        ]
        shares = [1 if step.done else step.rows_read / max(step.rows_total, step.rows_read, 1) for step in steps]
        percent = int(100 * sum(shares) / len(shares)) if shares else 100
        done = all(step.done for step in steps)
        stages.append(StageProgress(stage=stage.code, title=stage.title, done=done, percent=percent, steps=steps))
    upcoming = next((stage.stage for stage in stages if not stage.done), None)
    return Progress(stages=stages, stage=upcoming, waiting_for=wait_before(run, upcoming) if upcoming else None)


def wait_before(run: Run, stage: str) -> Wait | None:
    if run.state is not State.RUNNING:
        return None
    if run.paused or (run.stop_after and stage > run.stop_after):
        return Wait.RESUME
    if stage != STAGES[0].code and not run.plan_approved:
        return Wait.PLAN_APPROVAL
    if stage == SETTINGS_STAGE and run.awaits_settings_approval:
        return Wait.SETTINGS_APPROVAL
    return None
