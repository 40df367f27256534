INSERT INTO ledger_routes (biz_type, currency, source, destination, unavoidable) VALUES
  ('DRAWING', 'COIN', 'RESERVE', 'PROVIDER', false),
  ('DRAWING', 'COIN', 'RESERVE', 'BANK', false),
  ('CASH_MOVE', 'COIN', 'PROVIDER', 'BANK', false),
  ('CASH_MOVE', 'COIN', 'BANK', 'PROVIDER', false),
  ('LOSS', 'COIN', 'RESERVE', 'PROVIDER', true),
  ('LOSS', 'COIN', 'RESERVE', 'BANK', true),
  ('LOSS', 'COIN', 'SHORTFALL', 'PROVIDER', true),
  ('LOSS', 'COIN', 'SHORTFALL', 'BANK', true),
  ('SHORTFALL_COVER', 'COIN', 'RESERVE', 'SHORTFALL', true),
  ('REVERSAL', 'COIN', 'RESERVE', 'PROVIDER', true),
  ('REVERSAL', 'COIN', 'RESERVE', 'BANK', true),
  ('REVERSAL', 'COIN', 'SHORTFALL', 'PROVIDER', true),
  ('REVERSAL', 'COIN', 'SHORTFALL', 'BANK', true),
  ('REVERSAL', 'COIN', 'PROVIDER', 'BANK', false),
  ('REVERSAL', 'COIN', 'BANK', 'PROVIDER', false),
  ('REVERSAL', 'COIN', 'RESERVE', 'WALLETS', false),
  ('REVERSAL', 'CONSUME', 'SPENT', 'WALLETS', false);

-- What two admins did with the operator's money. Its entries have the reference 'treasury:' and its id.
CREATE TABLE treasury_operations (
  id              bigint PRIMARY KEY REFERENCES approvals,
  kind            text NOT NULL,
  amount          numeric(30,8) NOT NULL CHECK (amount > 0),
  bank_change     numeric(30,8) NOT NULL,
  provider_change numeric(30,8) NOT NULL,
  reference       text,  -- the bank's
  reason          text,
  user_id         bigint REFERENCES users,
  vault_id        bigint,
  entry_ids       bigint[] NOT NULL,
  reverses_id     bigint UNIQUE REFERENCES treasury_operations,
  created_at      timestamptz NOT NULL
);
CREATE INDEX treasury_operations_of_user ON treasury_operations (user_id, id) WHERE user_id IS NOT NULL;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON treasury_operations EXECUTE FUNCTION refuse_change();

-- The sealed form of an entry. It can never change, since heads that were exported depend on it.
CREATE FUNCTION entry_hash(e asset_ledgers) RETURNS bytea LANGUAGE sql STABLE AS $$
  SELECT sha256(convert_to(concat(
    e.id, '|', e.user_id, '|', e.reverses_id, '|', extract(epoch FROM e.created_at), '|', e.currency, '|', e.kind, '|',
    e.source, '|', e.destination, '|', e.amount, '|', e.available_delta, '|', e.available_before, '|',
    e.available_after, '|', e.frozen_delta, '|', e.frozen_before, '|', e.frozen_after, '|', e.biz_type, '|',
    length(e.reference), '|', e.reference, '|', e.idempotency_key), 'UTF8'))
$$;

-- Enough of a hash to tell which entry of a broken block changed. The chain uses all of it.
CREATE FUNCTION entry_mark(hash bytea) RETURNS int LANGUAGE sql IMMUTABLE AS $$
  SELECT ('x' || encode(substr(hash, 1, 4), 'hex'))::bit(32)::int
$$;

CREATE TABLE ledger_seals (
  through_id  bigint PRIMARY KEY,
  after_id    bigint NOT NULL UNIQUE,  -- so the chain cannot fork
  hash        bytea NOT NULL,  -- of the previous seal's hash, then each entry's
  entry_ids   bigint[] NOT NULL,
  entry_marks int[] NOT NULL,
  sealed_at   timestamptz NOT NULL
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON ledger_seals EXECUTE FUNCTION refuse_change();

CREATE FUNCTION seal_block(final_id bigint, size int, business_time timestamptz) RETURNS SETOF bigint
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
  last_id bigint := (SELECT coalesce(max(through_id), 0) FROM ledger_seals);
  previous bytea := coalesce((SELECT hash FROM ledger_seals WHERE through_id = last_id), '');
BEGIN
  RETURN QUERY
  INSERT INTO ledger_seals
  SELECT max(id), last_id, sha256(previous || string_agg(hash, '' ORDER BY id)), array_agg(id ORDER BY id),
         array_agg(entry_mark(hash) ORDER BY id), business_time
  FROM (SELECT id, entry_hash(e) AS hash FROM asset_ledgers e
        WHERE id > last_id AND id <= final_id ORDER BY id LIMIT size) block
  HAVING count(*) > 0
  RETURNING through_id;
END $$;

CREATE TABLE book_checks (
  id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  cause        text NOT NULL CHECK (cause IN ('NIGHTLY', 'RECHECK', 'ADMIN', 'COMMAND')),
  night        date UNIQUE,
  status       text NOT NULL DEFAULT 'PENDING' CHECK (status IN ('PENDING', 'PASSED', 'FAILED')),
  results      jsonb NOT NULL DEFAULT '{}',  -- each check's findings, by its name
  seal_head    text,
  requested_at timestamptz NOT NULL,
  finished_at  timestamptz
);
CREATE INDEX book_checks_pending ON book_checks (id) WHERE status = 'PENDING';
CREATE TRIGGER finished_once BEFORE UPDATE OR DELETE ON book_checks
  FOR EACH ROW WHEN (OLD.status <> 'PENDING') EXECUTE FUNCTION refuse_change();

CREATE TABLE coverage_history (
  hour        timestamptz PRIMARY KEY,
  as_of       timestamptz NOT NULL,
  cash        numeric(30,8) NOT NULL,
  owed        numeric(30,8) NOT NULL,
  reserve     numeric(30,8) NOT NULL,
  shortfall   numeric(30,8) NOT NULL,
  cash_gap    numeric(30,8) NOT NULL,
  ratio       numeric(30,8),
  intake_open boolean NOT NULL
);

CREATE TABLE statements (
  id                  bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  account             text NOT NULL CHECK (account IN ('PROVIDER', 'BANK')),
  since               date NOT NULL,
  until               date NOT NULL CHECK (until >= since),
  cut_off             timestamptz NOT NULL,  -- the end of `until`, or the upload if that came first
  closing_balance_idr numeric(30,8),
  recorded_late_idr   numeric(30,8) NOT NULL,  -- its lines that the books recorded after `until`
  file_sha256         text NOT NULL,
  counts              jsonb NOT NULL,  -- lines by outcome
  uploaded_by         bigint NOT NULL REFERENCES admins,
  uploaded_at         timestamptz NOT NULL
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON statements EXECUTE FUNCTION refuse_change();

CREATE TABLE statement_lines (
  statement_id     bigint NOT NULL REFERENCES statements,
  position         int NOT NULL,
  outcome          text NOT NULL CHECK (outcome IN ('MATCHED', 'AMOUNT_DIFFERS', 'ONLY_OURS', 'ONLY_THEIRS')),
  day              date NOT NULL,
  file_row         int,
  their_reference  text,
  description      text,
  their_amount_idr numeric(30,8),
  our_reference    text,
  our_amount_idr   numeric(30,8),
  PRIMARY KEY (statement_id, position)
);

CREATE TABLE webhooks (
  id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  url            text NOT NULL CHECK (url LIKE 'https://%'),
  secret         ciphertext,
  event_types    text[],  -- NULL: all
  active         boolean NOT NULL DEFAULT true,
  after_entry_id bigint NOT NULL,  -- entries up to here are in a delivery already, or were not wanted
  created_at     timestamptz NOT NULL
);

CREATE TABLE webhook_deliveries (
  id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  webhook_id      bigint NOT NULL REFERENCES webhooks,
  body            text NOT NULL,
  events          int NOT NULL,
  attempts        int NOT NULL DEFAULT 0,
  last_error      text,
  next_attempt_at timestamptz NOT NULL,
  created_at      timestamptz NOT NULL,
  delivered_at    timestamptz
);
CREATE INDEX webhook_deliveries_of_webhook ON webhook_deliveries (webhook_id, id);
CREATE INDEX webhook_deliveries_waiting ON webhook_deliveries (webhook_id, id) WHERE delivered_at IS NULL;
CREATE INDEX webhook_deliveries_done ON webhook_deliveries (delivered_at) WHERE delivered_at IS NOT NULL;
