from functools import partial

from api.screens.kinds import Action, Page, Screen, Table

_on_vaults = partial(
    Action,
    about="vault_id",
    subject="vault/detail",
    not_with_subject="vault_ids all",
    offered=lambda vault: vault.next_release_at,
    done="The schedule is changed.",
    unchanged="Nothing changed: the vault is empty, or is as well off already.",
)
_VAULT_CHANGES = "vault/bring-forward vault/change-plan vault/release-all"

SCREENS: list[Screen] = [
    Table(
        "vault/list",
        "Vaults",
        about="user_id",
        columns="vault_id, user_id, origin, total, released, next_release_at, opened_at",
        opens="vault/detail",
        buttons=_VAULT_CHANGES,
        workflow="vault-{vault_id}",
        empty="No vaults to show.",
    ),
    Page(
        "vault/detail",
        "Vault",
        operation="vault/list",
        about="vault_id",
        heading=lambda vault: f"Vault {vault.vault_id}",
        columns="user_id, total, released, declined, next_release_at, origin, opened_at, basis, schedule",
        buttons=_VAULT_CHANGES,
        workflow="vault-{vault_id}",
    ),
    Table(
        "vault/mass-changes",
        "Mass changes",
        columns="approval_id, summary, status, changed, vaults, started_at, finished_at",
        intro="Approved changes to more than one vault. A vault that has emptied, or is as well off already, is left.",
        workflow="vault-change-{approval_id}",
        empty="No change to many vaults has been approved.",
    ),
    _on_vaults("vault/bring-forward", "Bring forward"),
    _on_vaults("vault/change-plan", "Change the plan", edits=True),
    _on_vaults("vault/release-all", "Release all", grave=True),
]
