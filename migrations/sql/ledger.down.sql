DROP FUNCTION apply_one_mutation, apply_mutations, is_well_formed;
DROP FUNCTION available_sign, frozen_sign, lock_reserve, account_balances, account_changes;
DROP TRIGGER rate_is_fixed ON deployment;
DROP FUNCTION refuse_rate_change;
DROP TABLE cash_gaps, ledger_checkpoint, asset_ledgers, user_assets, ledger_routes;
DROP TYPE ledger_mutation, ledger_account, entry_kind, currency;
