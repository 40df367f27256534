from dataclasses import replace
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from lumbung.core import refs
from lumbung.core.idempotency import RepeatableRequest
from lumbung.core.paging import Window
from lumbung.core.records import Id, Reason, Record, UnixTime
from lumbung.core.versions import Edit, Versioned
from lumbung.vaults import schedule
from lumbung.vaults.plan import DAYS_MAX, Plan
from lumbung.vaults.schedule import Cause, Vault


class Change(RepeatableRequest):
    """Names one vault, some, or all."""

    vault_id: refs.Vault[Id] | None = None
    vault_ids: Annotated[list[refs.Vault[Id]], Field(min_length=1, max_length=10_000)] | None = None
    all: Literal[True] | None = None
    reason: Reason

    @model_validator(mode="after")
    def _one_selection(self) -> Self:
        if [self.vault_id, self.vault_ids, self.all].count(None) != 2:
            raise ValueError("name one vault, several vaults or every vault, and leave the other two empty")
        return self

    @property
    def named_ids(self) -> list[int] | None:
        return [self.vault_id] if self.vault_id else self.vault_ids and sorted(set(self.vault_ids))


class BringForward(Change):
    days: int = Field(strict=True, ge=1, le=DAYS_MAX)

    def apply(self, vault: Vault, now: datetime) -> Vault:
        return replace(vault, days_advanced=min(DAYS_MAX, vault.days_advanced + self.days), cause=Cause.BROUGHT_FORWARD)

    def describe(self) -> str:
        return f"Bring forward by {self.days} days"

    def effect(self) -> str:
        return f"Every date that is left comes {self.days} days sooner, and what is then due becomes spendable."


class ReleaseAll(Change):
    def apply(self, vault: Vault, now: datetime) -> Vault:
        return replace(vault, release_all_at=vault.release_all_at or now)

    def describe(self) -> str:
        return "Release everything"

    def effect(self) -> str:
        return "All of it becomes spendable, and can be withdrawn."


class ChangePlan(Change, Edit):
    plan: Plan

    @model_validator(mode="after")
    def _version_of_one(self) -> Self:
        if self.version is not None and self.vault_id is None:
            raise ValueError("version goes only with vault_id")
        return self

    def apply(self, vault: Vault, now: datetime) -> Vault:
        return vault if vault.plan == self.plan else schedule.on_better_plan(vault, self.plan)

    def describe(self) -> str:
        return f"Move to the plan {self.plan.name}"

    def effect(self) -> str:
        return self.plan.describe()


class PlannedVault(Versioned):
    edit_type = ChangePlan

    vault_id: refs.Vault[int]
    plan: Plan


AnyChange = BringForward | ReleaseAll | ChangePlan


class ChangeResult(Record):
    approval_id: refs.Approval[int] | None  # set when the change waits for a second admin
    changed: bool | None = Field(
        None,
        exclude_if=lambda changed: changed is None,
        description="Of one vault. False if it was empty, or as well off already.",
    )


class MassChange(Record):
    approval_id: refs.Approval[int]
    summary: str
    status: Literal["RUNNING", "DONE"]
    vaults: int = Field(description="Those that were open when it was approved.")
    changed: int = Field(description="A vault that has emptied, or is as well off already, is left as it is.")
    started_at: UnixTime
    finished_at: UnixTime | None


class MassChangeSearch(Window):
    approval_id: refs.Approval[Id] | None = None
