CREATE TYPE currency AS ENUM ('COIN', 'CONSUME');
CREATE TYPE entry_kind AS ENUM ('INCOME', 'EXPENSE', 'FREEZE', 'UNFREEZE', 'SETTLE_FROZEN', 'MOVE');
CREATE TYPE ledger_account AS ENUM (
  'PROVIDER', 'BANK', 'SHORTFALL', 'WALLETS', 'VAULTS', 'PRINCIPAL', 'ESCROW', 'SUSPENSE', 'RESERVE', 'CLEARING',
  'ISSUED', 'SPENT');

-- Every way in which money may move. apply_mutations refuses any other, so the money rules can be held here, on a
-- few dozen rows, at no cost to each entry.
CREATE TABLE ledger_routes (
  biz_type    text COLLATE "C" NOT NULL,
  currency    currency NOT NULL,
  source      ledger_account NOT NULL,
  destination ledger_account NOT NULL,
  -- A cost that the operator cannot decline may empty the reserve. Any other debit may use only its free part.
  unavoidable boolean NOT NULL DEFAULT false,
  PRIMARY KEY (biz_type, currency, source, destination),
  CONSTRAINT currencies_keep_their_own_books CHECK (
    CASE currency WHEN 'CONSUME' THEN (source, destination) IN (('ISSUED', 'WALLETS'), ('WALLETS', 'SPENT'),
                                                                ('WALLETS', 'ISSUED'), ('SPENT', 'WALLETS'))
                  ELSE source NOT IN ('ISSUED', 'SPENT') AND destination NOT IN ('ISSUED', 'SPENT') END),
  CONSTRAINT vaults_are_filled_by_the_operator CHECK (destination <> 'VAULTS' OR source IN ('SHORTFALL', 'RESERVE')),
  CONSTRAINT vaults_empty_into_wallets CHECK (source <> 'VAULTS' OR destination = 'WALLETS'),
  CONSTRAINT yield_comes_from_the_reserve CHECK (destination <> 'ESCROW' OR source = 'RESERVE'),
  CONSTRAINT suspense_is_never_the_operators CHECK (source <> 'SUSPENSE' OR destination IN ('WALLETS', 'PROVIDER'))
);
CREATE TRIGGER routes_stay BEFORE UPDATE OR TRUNCATE ON ledger_routes EXECUTE FUNCTION refuse_change();
INSERT INTO ledger_routes (biz_type, currency, source, destination) VALUES
  ('IMPORT', 'COIN', 'SHORTFALL', 'WALLETS'),
  ('TRANSFER_OUT', 'COIN', 'WALLETS', 'CLEARING'),
  ('TRANSFER_IN', 'COIN', 'CLEARING', 'WALLETS'),
  ('TOPUP', 'COIN', 'PROVIDER', 'WALLETS'),
  ('WITHDRAWAL', 'COIN', 'WALLETS', 'WALLETS'),
  ('WITHDRAWAL', 'COIN', 'WALLETS', 'PROVIDER'),
  ('FUNDING', 'COIN', 'PROVIDER', 'SHORTFALL'),
  ('FUNDING', 'COIN', 'PROVIDER', 'RESERVE'),
  ('FUNDING', 'COIN', 'BANK', 'SHORTFALL'),
  ('FUNDING', 'COIN', 'BANK', 'RESERVE'),
  ('GOODWILL', 'COIN', 'RESERVE', 'WALLETS'),
  ('CONSUME_GRANT', 'CONSUME', 'ISSUED', 'WALLETS');

CREATE TABLE user_assets (
  user_id   bigint NOT NULL REFERENCES users,
  currency  currency NOT NULL,
  available numeric(30,8) NOT NULL DEFAULT 0,
  frozen    numeric(30,8) NOT NULL DEFAULT 0,
  total_in  numeric(30,8) NOT NULL DEFAULT 0,
  total_out numeric(30,8) NOT NULL DEFAULT 0,
  PRIMARY KEY (user_id, currency),
  CONSTRAINT balances_not_negative CHECK (available >= 0 AND frozen >= 0)
) WITH (fillfactor = 70);  -- room on each page keeps updates out of the index

-- `amount` leaves `source` and arrives at `destination`. In a wallet's entry one side is WALLETS and the other is
-- its counter account. A MOVE has no user and no buckets.
CREATE TABLE asset_ledgers (
  id               bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id          bigint,
  reverses_id      bigint,
  created_at       timestamptz NOT NULL,  -- business time
  currency         currency NOT NULL,
  kind             entry_kind NOT NULL,
  source           ledger_account NOT NULL,
  destination      ledger_account NOT NULL,
  amount           numeric(30,8) NOT NULL,
  available_delta  numeric(30,8) NOT NULL,
  available_before numeric(30,8) NOT NULL,
  available_after  numeric(30,8) NOT NULL,
  frozen_delta     numeric(30,8) NOT NULL,
  frozen_before    numeric(30,8) NOT NULL,
  frozen_after     numeric(30,8) NOT NULL,
  biz_type         text COLLATE "C" NOT NULL,
  reference        text NOT NULL,
  idempotency_key  text COLLATE "C" NOT NULL UNIQUE,
  CONSTRAINT available_covers CHECK (available_after >= 0),
  CONSTRAINT frozen_covers CHECK (frozen_after >= 0),
  CONSTRAINT entry_adds_up CHECK (
    amount > 0 AND available_before + available_delta = available_after AND frozen_before + frozen_delta = frozen_after)
);
CREATE INDEX asset_ledgers_history ON asset_ledgers (user_id, id) WHERE user_id IS NOT NULL;
CREATE UNIQUE INDEX asset_ledgers_reversed_once ON asset_ledgers (reverses_id) WHERE reverses_id IS NOT NULL;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON asset_ledgers EXECUTE FUNCTION refuse_change();

CREATE FUNCTION refuse_rate_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF EXISTS (SELECT FROM asset_ledgers) THEN
    RAISE restrict_violation USING MESSAGE = 'the rupiah rate cannot change once an entry exists';
  END IF;
  RETURN NEW;
END $$;
CREATE TRIGGER rate_is_fixed BEFORE UPDATE ON deployment
  FOR EACH ROW WHEN (NEW.coin_idr <> OLD.coin_idr) EXECUTE FUNCTION refuse_rate_change();

-- Each account's arrivals less departures over all entries up to through_id, which is the same in every row.
CREATE TABLE ledger_checkpoint (
  currency   currency NOT NULL,
  account    ledger_account NOT NULL,
  balance    numeric(30,8) NOT NULL,
  through_id bigint NOT NULL,
  PRIMARY KEY (currency, account)
);

-- Real cash found below the books, by cause. A row goes when its cause does.
CREATE TABLE cash_gaps (
  cause    text PRIMARY KEY,
  amount   numeric(30,8) NOT NULL CHECK (amount > 0),
  found_at timestamptz NOT NULL
);

CREATE FUNCTION account_changes(after_id bigint, last_id bigint)
RETURNS TABLE (currency currency, account ledger_account, change numeric) LANGUAGE sql STABLE AS $$
  SELECT flow.currency, side.account, side.change
  FROM (SELECT currency, source, destination, sum(amount) AS amount FROM asset_ledgers
        WHERE id > after_id AND id <= last_id GROUP BY 1, 2, 3) flow,
       LATERAL (VALUES (destination, amount), (source, -amount)) side (account, change)
$$;

CREATE FUNCTION account_balances(last_id bigint DEFAULT 9223372036854775807)
RETURNS TABLE (currency currency, account ledger_account, balance numeric)
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
DECLARE
  checkpoint_id bigint := (SELECT coalesce(max(through_id), 0) FROM ledger_checkpoint);
BEGIN
  RETURN QUERY
  SELECT currency, account, sum(balance)
  FROM (SELECT currency, account, balance FROM ledger_checkpoint
        UNION ALL SELECT * FROM account_changes(checkpoint_id, last_id)) parts
  GROUP BY 1, 2;
END $$;

-- Always taken before any wallet's lock.
CREATE FUNCTION lock_reserve() RETURNS void LANGUAGE sql AS $$ SELECT pg_advisory_xact_lock(hashtext('lumbung.reserve')) $$;

-- The amount is text, because a numeric(30,8) would round a ninth decimal place away before it could be refused.
CREATE TYPE ledger_mutation AS (
  key text COLLATE "C", kind entry_kind, user_id bigint, currency currency, amount text, source ledger_account,
  destination ledger_account, biz_type text COLLATE "C", reference text, reverses_id bigint);

CREATE FUNCTION available_sign(kind entry_kind) RETURNS int LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE kind WHEN 'INCOME' THEN 1 WHEN 'UNFREEZE' THEN 1 WHEN 'EXPENSE' THEN -1 WHEN 'FREEZE' THEN -1 ELSE 0 END
$$;

CREATE FUNCTION frozen_sign(kind entry_kind) RETURNS int LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE kind WHEN 'FREEZE' THEN 1 WHEN 'UNFREEZE' THEN -1 WHEN 'SETTLE_FROZEN' THEN -1 ELSE 0 END
$$;

CREATE FUNCTION is_well_formed(m ledger_mutation, amount numeric) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT amount > 0 AND amount < 1e22 AND amount = trunc(amount, 8)
         AND (m.kind = 'MOVE') = (m.user_id IS NULL)
         AND (m.source = 'WALLETS') = (m.kind NOT IN ('INCOME', 'MOVE'))
         AND (m.destination = 'WALLETS') = (m.kind IN ('INCOME', 'FREEZE', 'UNFREEZE'))
$$;

-- The planner settings pin index look-ups: a plan made while the tables were empty must stay good when they are not.
CREATE FUNCTION apply_mutations(batch json, business_time timestamptz)
RETURNS TABLE (entry_key text, entry_id bigint, available_now numeric, frozen_now numeric, replayed boolean)
LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off
SET enable_hashagg = off SET enable_memoize = off SET jit = off
AS $$
DECLARE
  mutations ledger_mutation[] := ARRAY(SELECT json_populate_recordset(NULL::ledger_mutation, batch));
  m ledger_mutation;
  routed ledger_mutation;
  exact numeric;
  in_clearing numeric := 0;
  cost_is_unavoidable boolean;
  debits_reserve boolean := false;
  needs_free_reserve boolean := false;
  posted_ids bigint[] := '{}';
BEGIN
  FOREACH m IN ARRAY mutations LOOP
    exact := m.amount;
    IF is_well_formed(m, exact) IS NOT TRUE THEN
      RAISE SQLSTATE 'LB001' USING MESSAGE = format(
        '%s needs a positive amount with at most eight decimals, and accounts that fit its kind', m.key);
    END IF;
    -- Neighbours in a batch mostly share a route, which then needs no second look.
    IF (m.biz_type = routed.biz_type AND m.currency = routed.currency AND m.source = routed.source
        AND m.destination = routed.destination) IS NOT TRUE THEN
      SELECT unavoidable INTO cost_is_unavoidable FROM ledger_routes r
      WHERE (r.biz_type, r.currency, r.source, r.destination) = (m.biz_type, m.currency, m.source, m.destination);
      IF NOT FOUND THEN
        RAISE SQLSTATE 'LB001' USING MESSAGE = format(
          '%s: no route lets %s move %s from %s to %s', m.key, m.biz_type, m.currency, m.source, m.destination);
      END IF;
      routed := m;
      IF m.source = 'RESERVE' THEN
        debits_reserve := true;
        needs_free_reserve := needs_free_reserve OR NOT cost_is_unavoidable;
      END IF;
    END IF;
    IF m.source = 'CLEARING' THEN
      in_clearing := in_clearing - exact;
    ELSIF m.destination = 'CLEARING' THEN
      in_clearing := in_clearing + exact;
    END IF;
  END LOOP;
  IF in_clearing <> 0 THEN
    RAISE SQLSTATE 'LB001' USING MESSAGE = 'the legs that pass through CLEARING must add up within one batch';
  END IF;

  IF debits_reserve THEN
    PERFORM lock_reserve();
  END IF;

  -- Creates the missing wallets and locks the others, in one pass in key order.
  INSERT INTO user_assets (user_id, currency)
  SELECT DISTINCT user_id, currency FROM unnest(mutations) WHERE user_id IS NOT NULL ORDER BY 1, 2
  ON CONFLICT (user_id, currency) DO UPDATE SET available = 0 WHERE false;

  -- The guards are the entries' CHECKs: a running balance below zero fails the statement.
  FOR entry_key, entry_id, available_now, frozen_now, replayed IN
    WITH running AS (
      SELECT fresh.*,
             coalesce(wallet.available, 0) + sum(available_delta) OVER so_far AS available_after,
             coalesce(wallet.frozen, 0) + sum(frozen_delta) OVER so_far AS frozen_after
      FROM (SELECT given.*, amount::numeric * available_sign(kind) AS available_delta,
                   amount::numeric * frozen_sign(kind) AS frozen_delta
            FROM unnest(mutations) WITH ORDINALITY given
            WHERE NOT EXISTS (SELECT FROM asset_ledgers WHERE idempotency_key = given.key) OFFSET 0) fresh
      LEFT JOIN user_assets wallet USING (user_id, currency)
      WINDOW so_far AS (PARTITION BY fresh.user_id, fresh.currency ORDER BY ordinality ROWS UNBOUNDED PRECEDING)
    ), posted AS (
      INSERT INTO asset_ledgers (
        user_id, reverses_id, created_at, currency, kind, source, destination, amount, available_delta,
        available_before, available_after, frozen_delta, frozen_before, frozen_after, biz_type, reference,
        idempotency_key)
      SELECT user_id, reverses_id, business_time, currency, kind, source, destination, amount::numeric, available_delta,
             available_after - available_delta, available_after, frozen_delta, frozen_after - frozen_delta,
             frozen_after, biz_type, reference, key
      FROM running ORDER BY user_id, currency, ordinality
      ON CONFLICT (idempotency_key) DO NOTHING
      RETURNING id, idempotency_key, user_id, currency, available_delta, frozen_delta, available_after, frozen_after
    ), wallets AS (
      UPDATE user_assets wallet
      SET available = wallet.available + change.available, frozen = wallet.frozen + change.frozen,
          total_in = wallet.total_in + change.total_in,
          total_out = wallet.total_out + change.total_in - change.available - change.frozen
      FROM (SELECT user_id, currency, sum(available_delta) AS available, sum(frozen_delta) AS frozen,
                   sum(greatest(available_delta + frozen_delta, 0)) AS total_in
            FROM posted GROUP BY 1, 2) change
      WHERE wallet.user_id = change.user_id AND wallet.currency = change.currency
    )
    SELECT idempotency_key, id, available_after, frozen_after, false FROM posted
  LOOP
    posted_ids := posted_ids || entry_id;
    RETURN NEXT;
  END LOOP;

  -- What was not posted was posted before, or by a racer just now, and must have had the same content.
  IF cardinality(posted_ids) < cardinality(mutations) THEN
    IF (SELECT count(DISTINCT given.key) < cardinality(mutations)
               OR bool_or((given.kind, given.user_id, given.currency, given.amount::numeric, given.source,
                           given.destination, given.biz_type, given.reference, given.reverses_id)
                          IS DISTINCT FROM (e.kind, e.user_id, e.currency, e.amount, e.source, e.destination,
                                            e.biz_type, e.reference, e.reverses_id))
               -- One leg replayed and the other new would leave money in CLEARING.
               OR sum(CASE WHEN e.destination = 'CLEARING' THEN e.amount WHEN e.source = 'CLEARING' THEN -e.amount END)
                  FILTER (WHERE (e.source = 'CLEARING' OR e.destination = 'CLEARING') AND e.id = ANY (posted_ids)) <> 0
        FROM unnest(mutations) given JOIN asset_ledgers e ON e.idempotency_key = given.key) THEN
      RAISE SQLSTATE 'LB002' USING MESSAGE = 'an idempotency key was already used with other content';
    END IF;
    RETURN QUERY
    SELECT e.idempotency_key, e.id, e.available_after::numeric, e.frozen_after::numeric, true
    FROM unnest(mutations) given JOIN asset_ledgers e ON e.idempotency_key = given.key
    WHERE e.id NOT IN (SELECT unnest(posted_ids));
  END IF;

  IF debits_reserve AND cardinality(posted_ids) > 0 THEN
    -- SHORTFALL's balance is negative here, as it is a source of money.
    IF (SELECT coalesce(sum(balance), 0) FROM account_balances()
        WHERE account = 'RESERVE' OR (needs_free_reserve AND account = 'SHORTFALL'))
       < (SELECT coalesce(sum(amount), 0) FROM cash_gaps WHERE needs_free_reserve) THEN
      RAISE SQLSTATE 'LB003' USING MESSAGE = 'the reserve cannot meet this';
    END IF;
  END IF;
END $$;

-- For one mutation, starting the set-wise plan costs more than the work. This posts the usual case: a new key, on a
-- wallet that covers it. In any other it leaves everything as it was, and apply_mutations decides.
CREATE FUNCTION apply_one_mutation(
  batch json, business_time timestamptz,
  OUT entry_key text, OUT entry_id bigint, OUT available_now numeric, OUT frozen_now numeric, OUT replayed boolean)
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
  m ledger_mutation := json_populate_record(NULL::ledger_mutation, batch -> 0);
  exact numeric := m.amount;
  to_available numeric := exact * available_sign(m.kind);
  to_frozen numeric := exact * frozen_sign(m.kind);
  to_total_in numeric := greatest(to_available + to_frozen, 0);
  to_total_out numeric := to_total_in - to_available - to_frozen;
BEGIN
  UPDATE user_assets
  SET available = available + to_available, frozen = frozen + to_frozen, total_in = total_in + to_total_in,
      total_out = total_out + to_total_out
  WHERE user_id = m.user_id AND currency = m.currency AND available + to_available >= 0 AND frozen + to_frozen >= 0
    AND is_well_formed(m, exact) AND m.source NOT IN ('RESERVE', 'CLEARING') AND m.destination <> 'CLEARING'
    AND EXISTS (SELECT FROM ledger_routes r WHERE (r.biz_type, r.currency, r.source, r.destination)
                                                  = (m.biz_type, m.currency, m.source, m.destination))
  RETURNING available, frozen INTO available_now, frozen_now;
  IF FOUND THEN
    INSERT INTO asset_ledgers VALUES (
      DEFAULT, m.user_id, m.reverses_id, business_time, m.currency, m.kind, m.source, m.destination, exact,
      to_available, available_now - to_available, available_now, to_frozen, frozen_now - to_frozen, frozen_now,
      m.biz_type, m.reference, m.key)
    ON CONFLICT (idempotency_key) DO NOTHING RETURNING idempotency_key, id, false INTO entry_key, entry_id, replayed;
    IF FOUND THEN
      RETURN;
    END IF;
    UPDATE user_assets
    SET available = available - to_available, frozen = frozen - to_frozen, total_in = total_in - to_total_in,
        total_out = total_out - to_total_out
    WHERE user_id = m.user_id AND currency = m.currency;
  END IF;
  SELECT * INTO entry_key, entry_id, available_now, frozen_now, replayed FROM apply_mutations(batch, business_time);
END $$;
