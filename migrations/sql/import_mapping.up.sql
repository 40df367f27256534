ALTER TABLE migration_runs
  ADD mapping   jsonb NOT NULL DEFAULT '{}',
  ADD coin_idr  numeric(30,8) CHECK (coin_idr > 0),  -- to one coin of 1.0; NULL where nothing states it
  ADD inventory jsonb;

-- Earlier runs took 1.0's coin for ours.
UPDATE migration_runs SET coin_idr = (SELECT coin_idr FROM deployment);
