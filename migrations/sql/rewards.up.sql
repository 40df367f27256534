CREATE TABLE partners (
  id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  name        text NOT NULL,  -- shown as source_app, and never changed
  client_id   text COLLATE "C" NOT NULL UNIQUE,
  secret_hash bytea NOT NULL,
  awarder     boolean NOT NULL,
  game        boolean NOT NULL,
  active      boolean NOT NULL DEFAULT true,
  created_at  timestamptz NOT NULL
);
CREATE UNIQUE INDEX partners_name ON partners (lower(name));

CREATE TABLE point_balances (
  user_id bigint PRIMARY KEY REFERENCES users,
  balance bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 80);

CREATE TABLE point_entries (
  id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id         bigint NOT NULL REFERENCES point_balances,
  delta           bigint NOT NULL CHECK (delta <> 0),
  reason          text NOT NULL,
  source_app      text COLLATE "C" NOT NULL,
  idempotency_key text COLLATE "C" NOT NULL,
  ref             text,
  actor_user_id   bigint,  -- as the partner gave it
  admin_id        bigint REFERENCES admins,
  note            text,  -- for staff alone
  created_at      timestamptz NOT NULL,
  UNIQUE (source_app, idempotency_key)
);
CREATE INDEX point_entries_history ON point_entries (user_id, id);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON point_entries EXECUTE FUNCTION refuse_change();

CREATE TABLE resources (
  id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  type      text NOT NULL CHECK (type IN ('AVATAR_FRAME', 'BADGE', 'CHAT_BUBBLE', 'ENTRY_EFFECT', 'NAMEPLATE')),
  name      text NOT NULL,
  image_url text,
  active    boolean NOT NULL
);
CREATE TRIGGER type_is_fixed BEFORE UPDATE ON resources
  FOR EACH ROW WHEN (NEW.type <> OLD.type) EXECUTE FUNCTION refuse_change();

CREATE TABLE resource_groups (
  id   bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  name text NOT NULL
);

CREATE TABLE resource_group_items (
  group_id    bigint NOT NULL REFERENCES resource_groups,
  resource_id bigint NOT NULL REFERENCES resources,
  days        int CHECK (days > 0),  -- NULL: permanent
  PRIMARY KEY (group_id, resource_id)
);

CREATE TABLE inventory (
  id          bigint GENERATED ALWAYS AS IDENTITY,
  user_id     bigint NOT NULL REFERENCES users,
  resource_id bigint NOT NULL REFERENCES resources,
  acquired_at timestamptz NOT NULL,
  expires_at  timestamptz,  -- NULL: permanent
  PRIMARY KEY (user_id, resource_id)
);

CREATE TABLE rewards (
  id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id         bigint NOT NULL REFERENCES users,
  source          text NOT NULL,
  scope           text COLLATE "C" NOT NULL,  -- tells apart a source's ladders, if it has several
  milestone       bigint NOT NULL,
  -- No foreign key: a mistaken group must fail the delivery, and not the payment that earned the reward.
  group_id        bigint,
  resource_ids    bigint[] NOT NULL,
  points          bigint NOT NULL CHECK (points >= 0),
  status          text NOT NULL CHECK (status IN ('PENDING', 'FAILED', 'DELIVERED', 'REVERSED')),
  attempts        int NOT NULL DEFAULT 0,
  problem         text,
  next_attempt_at timestamptz,
  earned_at       timestamptz NOT NULL,
  delivered_at    timestamptz,
  CHECK ((next_attempt_at IS NOT NULL) = (status IN ('PENDING', 'FAILED')))
);
-- A reward that was taken back can be earned again.
CREATE UNIQUE INDEX rewards_once ON rewards (user_id, source, scope, milestone) WHERE status <> 'REVERSED';
CREATE INDEX rewards_history ON rewards (user_id, id);
CREATE INDEX rewards_due ON rewards (next_attempt_at, id) WHERE next_attempt_at IS NOT NULL;
