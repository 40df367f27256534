ALTER TABLE migration_runs DROP mapping, DROP coin_idr, DROP inventory;
