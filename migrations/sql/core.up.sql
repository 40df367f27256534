-- Written by lumbung.crypto.Keyring. Key rotation finds its work by this type.
CREATE DOMAIN ciphertext AS text CHECK (VALUE ~ '^[A-Za-z0-9]+:[A-Za-z0-9+/=]+$');

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE restrict_violation USING MESSAGE = format('%s does not allow this %s', TG_TABLE_NAME, TG_OP);
END $$;

CREATE TABLE deployment (
  only_row             boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  coin_idr             bigint NOT NULL CHECK (coin_idr > 0 AND 100000000 % coin_idr = 0),
  clock_offset_seconds bigint NOT NULL DEFAULT 0 CHECK (clock_offset_seconds >= 0)  -- read by the embedded stack alone
);
INSERT INTO deployment (coin_idr) VALUES (1000);
CREATE TRIGGER kept BEFORE DELETE OR TRUNCATE ON deployment EXECUTE FUNCTION refuse_change();

CREATE TABLE outbox (
  id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  lane            text NOT NULL CHECK (lane IN ('URGENT', 'STANDARD', 'BULK')),
  workflow_type   text NOT NULL,
  workflow_id     text NOT NULL,
  entity_id       bigint NOT NULL,
  task_queue      text NOT NULL,
  signal          text NOT NULL,
  due_at          timestamptz NOT NULL,  -- orders the lane; it does not hold a message back
  attempts        int NOT NULL DEFAULT 0,
  next_attempt_at timestamptz NOT NULL DEFAULT now(),
  created_at      timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX outbox_next ON outbox (lane, due_at, id);
CREATE INDEX outbox_entity ON outbox (workflow_type, entity_id);

CREATE TABLE roll_calls (workflow_type text PRIMARY KEY, after_id bigint NOT NULL);

CREATE TABLE request_receipts (
  id           bigint GENERATED ALWAYS AS IDENTITY,
  caller       text COLLATE "C" NOT NULL,
  route        text COLLATE "C" NOT NULL,
  request_id   text COLLATE "C" NOT NULL,
  content_hash bytea NOT NULL,
  reply        jsonb,
  created_at   timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (caller, route, request_id)
);

CREATE TABLE settings (key text PRIMARY KEY, value jsonb NOT NULL, version int NOT NULL CHECK (version > 0));
