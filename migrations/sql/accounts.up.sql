-- A new id is the next value plus a random offset below the step, so ids rise unevenly and cannot collide.
CREATE SEQUENCE user_id_steps START 100000000 INCREMENT 16 MAXVALUE 999999984;

CREATE TABLE users (
  id            bigint PRIMARY KEY DEFAULT nextval('user_id_steps') + floor(random() * 16)::int CHECK (id > 0),
  type          text NOT NULL DEFAULT 'NORMAL' CHECK (type IN ('NORMAL', 'PARTNER', 'SALESMAN', 'AGENT', 'FOAM')),
  status        text NOT NULL DEFAULT 'ACTIVE' CHECK (status IN ('ACTIVE', 'STAGED', 'CLOSED')),
  nickname      text NOT NULL DEFAULT '',
  avatar        text,
  password_hash text,
  password_changes int NOT NULL DEFAULT 0,  -- an upgraded hash is not one
  inviter_ids   bigint[] NOT NULL DEFAULT '{}',  -- the whole chain, nearest first
  created_at    timestamptz NOT NULL
);
CREATE INDEX users_inviter_ids ON users USING gin (inviter_ids);

CREATE TABLE identities (
  value    text COLLATE "C" PRIMARY KEY,  -- in normal form
  kind     text NOT NULL CHECK (kind IN ('EMAIL', 'MOBILE')),
  user_id  bigint NOT NULL REFERENCES users,
  verified boolean NOT NULL,
  UNIQUE (user_id, kind)
);

CREATE TABLE user_restrictions (
  user_id    bigint NOT NULL REFERENCES users,
  kind       text NOT NULL CHECK (kind IN ('NO_INVITING', 'NO_TOPUP', 'NO_WITHDRAWAL', 'DISABLED')),
  reason     text NOT NULL CHECK (btrim(reason) <> ''),
  set_at     timestamptz NOT NULL,
  expires_at timestamptz,  -- NULL: until it is lifted
  lifted_at  timestamptz,  -- the row stays, so that lifting a block and setting it again does not prolong it
  PRIMARY KEY (user_id, kind),
  CONSTRAINT withdrawal_block_ends CHECK (
    kind <> 'NO_WITHDRAWAL' OR (expires_at IS NOT NULL AND expires_at <= set_at + interval '720 hours'))
);

CREATE TABLE user_totp (
  user_id    bigint PRIMARY KEY REFERENCES users,
  secret     ciphertext,
  last_step  bigint,  -- the latest time step accepted; NULL until a first code binds the secret
  cleared_at timestamptz,  -- when staff last cleared a binding
  CHECK (last_step IS NULL OR secret IS NOT NULL)
);
