INSERT INTO ledger_routes (biz_type, currency, source, destination) VALUES
  ('IMPORT', 'COIN', 'SHORTFALL', 'VAULTS'),
  ('VAULT_GRANT', 'COIN', 'RESERVE', 'VAULTS'),
  ('VAULT_RELEASE', 'COIN', 'VAULTS', 'WALLETS');

CREATE TABLE vaults (
  id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id         bigint NOT NULL REFERENCES users,
  origin          text NOT NULL CHECK (origin IN ('IMPORT', 'GRANT')),
  total           numeric(30,8) NOT NULL CHECK (total > 0),
  released        numeric(30,8) NOT NULL DEFAULT 0,
  opened_at       timestamptz NOT NULL,
  plan_name       text NOT NULL,
  basis           text NOT NULL CHECK (basis <> ''),
  first_wait_days int NOT NULL,
  first_ratio     numeric(30,8) NOT NULL,
  period_days     int NOT NULL,
  step_ratio      numeric(30,8) NOT NULL,
  rounding_credit numeric(30,8) NOT NULL DEFAULT 0,  -- paid early, so that a new plan's rounding leaves no date behind
  days_advanced   int NOT NULL DEFAULT 0,
  release_all_at  timestamptz,
  cause           text NOT NULL DEFAULT 'SCHEDULE',  -- why the remaining dates are what they are
  last_period     int NOT NULL DEFAULT 0,
  next_release_at timestamptz,
  CONSTRAINT released_within_total CHECK (released BETWEEN 0 AND total AND rounding_credit >= 0),
  CONSTRAINT runs_until_empty CHECK (
    CASE WHEN released = total THEN next_release_at IS NULL
         ELSE coalesce(next_release_at <= opened_at + interval '17520 hours', false) END),
  CONSTRAINT plan_ends_in_time CHECK (
    first_wait_days BETWEEN 0 AND 730 AND period_days > 0 AND first_ratio > 0 AND step_ratio >= 0
    AND first_ratio + least((730 - first_wait_days) / period_days, 399) * step_ratio >= 1)
) WITH (fillfactor = 80);
CREATE INDEX vaults_of_user ON vaults (user_id, id);
CREATE INDEX vaults_due ON vaults (next_release_at, id) WHERE next_release_at IS NOT NULL;
CREATE UNIQUE INDEX vaults_imported_once ON vaults (user_id) WHERE origin = 'IMPORT';

CREATE FUNCTION vault_ratio_by_day(vault vaults, day int) RETURNS numeric LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN day < vault.first_wait_days THEN 0
              ELSE least(1, vault.first_ratio + (day - vault.first_wait_days) / vault.period_days * vault.step_ratio) END
$$;

CREATE FUNCTION refuse_worse_schedule() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF (NEW.user_id, NEW.total, NEW.opened_at) <> (OLD.user_id, OLD.total, OLD.opened_at)
     OR NEW.released < OLD.released
     OR NEW.days_advanced < OLD.days_advanced
     OR coalesce(NEW.release_all_at, 'infinity') > OLD.release_all_at
     OR (NEW.next_release_at > OLD.next_release_at AND NEW.released = OLD.released) THEN
    RAISE restrict_violation USING MESSAGE = format('the schedule of vault %s can only improve', OLD.id);
  END IF;
  IF (NEW.first_wait_days, NEW.first_ratio, NEW.period_days, NEW.step_ratio)
     <> (OLD.first_wait_days, OLD.first_ratio, OLD.period_days, OLD.step_ratio) THEN
    IF EXISTS (SELECT FROM generate_series(OLD.first_wait_days, 730, OLD.period_days) day
               WHERE vault_ratio_by_day(NEW, day) < vault_ratio_by_day(OLD, day)) THEN
      RAISE restrict_violation USING MESSAGE = format('the plan of vault %s can only improve', OLD.id);
    END IF;
  END IF;
  RETURN NEW;
END $$;
CREATE TRIGGER only_improves BEFORE UPDATE ON vaults FOR EACH ROW EXECUTE FUNCTION refuse_worse_schedule();
CREATE TRIGGER kept BEFORE DELETE OR TRUNCATE ON vaults EXECUTE FUNCTION refuse_change();

-- No foreign key: vaults are never deleted, and its check would add a look-up to every release of a sweep.
CREATE TABLE vault_releases (
  vault_id    bigint NOT NULL,
  period      int NOT NULL,
  amount      numeric(30,8) NOT NULL CHECK (amount > 0),
  planned_at  timestamptz NOT NULL,
  released_at timestamptz NOT NULL,
  cause       text NOT NULL,
  PRIMARY KEY (vault_id, period)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON vault_releases EXECUTE FUNCTION refuse_change();
