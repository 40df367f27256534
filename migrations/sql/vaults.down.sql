DROP FUNCTION vault_ratio_by_day;
DROP TABLE vault_releases, vaults;
DROP FUNCTION refuse_worse_schedule;
DELETE FROM ledger_routes WHERE 'VAULTS' IN (source, destination);
