CREATE DOMAIN ladder AS text CHECK (VALUE IN ('WEALTH', 'CHARM', 'GAME', 'USER_HOURS', 'ASSET_HOURS'));

CREATE TABLE level_rules (
  ladder   ladder NOT NULL,
  version  int NOT NULL CHECK (version > 0),
  levels   jsonb NOT NULL,
  saved_by bigint NOT NULL REFERENCES admins,
  saved_at timestamptz NOT NULL,
  PRIMARY KEY (ladder, version)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON level_rules EXECUTE FUNCTION refuse_change();

CREATE TABLE level_tiers (
  id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  track     ladder NOT NULL CHECK (track IN ('WEALTH', 'CHARM', 'GAME')),
  name      text NOT NULL,
  min_level int NOT NULL,
  max_level int NOT NULL,
  frame_id  bigint NOT NULL REFERENCES resources,
  badge_id  bigint NOT NULL REFERENCES resources,
  group_id  bigint REFERENCES resource_groups,
  CHECK (min_level BETWEEN 1 AND max_level),
  -- One constraint for each track, since a single one would need the btree_gist extension.
  EXCLUDE USING gist (int4range(min_level, max_level, '[]') WITH &&) WHERE (track = 'WEALTH'),
  EXCLUDE USING gist (int4range(min_level, max_level, '[]') WITH &&) WHERE (track = 'CHARM'),
  EXCLUDE USING gist (int4range(min_level, max_level, '[]') WITH &&) WHERE (track = 'GAME')
);

CREATE TABLE standings (
  id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  ladder  ladder NOT NULL,
  user_id bigint REFERENCES users,
  scope   text COLLATE "C" NOT NULL,  -- the star or the asset; empty on a track
  total   numeric(30,8) NOT NULL DEFAULT 0 CHECK (total >= 0),
  level   int NOT NULL DEFAULT 0,
  UNIQUE NULLS NOT DISTINCT (user_id, ladder, scope),
  CHECK ((user_id IS NULL) = (ladder = 'ASSET_HOURS'))
) WITH (fillfactor = 70);

CREATE TABLE level_changes (
  id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  standing_id  bigint NOT NULL REFERENCES standings,
  from_level   int NOT NULL,
  to_level     int NOT NULL CHECK (to_level <> from_level),
  total        numeric(30,8) NOT NULL,
  rule_version int NOT NULL,
  cause        text NOT NULL,
  created_at   timestamptz NOT NULL
);
CREATE INDEX level_changes_history ON level_changes (standing_id, id);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON level_changes EXECUTE FUNCTION refuse_change();

CREATE TABLE level_rebuilds (
  id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  ladder       ladder NOT NULL,
  rule_version int NOT NULL,
  status       text NOT NULL DEFAULT 'RUNNING' CHECK (status IN ('RUNNING', 'DONE', 'SUPERSEDED')),
  reason       text NOT NULL,
  after_id     bigint NOT NULL DEFAULT 0,  -- the last standing done
  examined     bigint NOT NULL DEFAULT 0,
  changed      bigint NOT NULL DEFAULT 0,
  requested_by bigint NOT NULL REFERENCES admins,
  requested_at timestamptz NOT NULL,
  finished_at  timestamptz
);

CREATE TABLE growth_facts (
  id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  fact       text COLLATE "C" NOT NULL,
  track      ladder NOT NULL,
  user_id    bigint NOT NULL REFERENCES users,
  amount     numeric(30,8) NOT NULL CHECK (amount > 0),
  counted    boolean NOT NULL DEFAULT false,
  created_at timestamptz NOT NULL,
  UNIQUE (fact, track, user_id)
);
CREATE INDEX growth_facts_waiting ON growth_facts (id) WHERE NOT counted;

CREATE TABLE gifts (
  id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  name           text NOT NULL,
  image_url      text,
  price          numeric(30,8) NOT NULL CHECK (price > 0),
  receiver_share numeric(30,8) NOT NULL CHECK (receiver_share BETWEEN 0 AND 1),
  sort_weight    int NOT NULL,
  on_sale        boolean NOT NULL
);

-- A row for each receiver. `paid` and `received` are for that receiver alone.
CREATE TABLE sent_gifts (
  id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  send_id     bigint NOT NULL,
  gift_id     bigint NOT NULL REFERENCES gifts,
  sender_id   bigint NOT NULL REFERENCES users,
  receiver_id bigint NOT NULL REFERENCES users CHECK (receiver_id <> sender_id),
  quantity    int NOT NULL CHECK (quantity > 0),
  currency    currency NOT NULL,
  paid        numeric(30,8) NOT NULL,
  received    numeric(30,8) NOT NULL CHECK (received BETWEEN 0 AND paid),
  created_at  timestamptz NOT NULL,
  UNIQUE (send_id, receiver_id),
  CONSTRAINT promotional_credit_is_not_passed_on CHECK (currency = 'COIN' OR received = 0)
);
CREATE INDEX sent_gifts_by_sender ON sent_gifts (sender_id, id);
CREATE INDEX sent_gifts_by_receiver ON sent_gifts (receiver_id, id);

CREATE TABLE game_spends (
  id         bigint PRIMARY KEY,
  user_id    bigint NOT NULL REFERENCES users,
  game       text NOT NULL,
  ref        text,
  currency   currency NOT NULL,
  amount     numeric(30,8) NOT NULL CHECK (amount > 0),
  entry_id   bigint NOT NULL,
  created_at timestamptz NOT NULL
);
CREATE INDEX game_spends_history ON game_spends (user_id, id);

INSERT INTO ledger_routes (biz_type, currency, source, destination) VALUES
  ('GIFT_OUT', 'COIN', 'WALLETS', 'CLEARING'),
  ('GIFT_IN', 'COIN', 'CLEARING', 'WALLETS'),
  ('GIFT_FEE', 'COIN', 'CLEARING', 'RESERVE'),
  ('GIFT_OUT', 'CONSUME', 'WALLETS', 'SPENT'),
  ('GAME_SPEND', 'COIN', 'WALLETS', 'RESERVE'),
  ('GAME_SPEND', 'CONSUME', 'WALLETS', 'SPENT');

CREATE TABLE seasons (
  id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  opened_at timestamptz,  -- NULL for the first
  closed_at timestamptz
);
CREATE UNIQUE INDEX seasons_one_open ON seasons ((true)) WHERE closed_at IS NULL;
INSERT INTO seasons DEFAULT VALUES;

CREATE TABLE season_totals (
  season_id bigint NOT NULL REFERENCES seasons,
  asset_id  text COLLATE "C" NOT NULL,
  hours     numeric(30,8) NOT NULL CHECK (hours >= 0),
  PRIMARY KEY (season_id, asset_id)
);

CREATE TABLE exhibitions (
  id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  source_id   text COLLATE "C" NOT NULL UNIQUE,
  user_id     bigint NOT NULL REFERENCES users,
  star_id     text COLLATE "C" NOT NULL,
  asset_id    text COLLATE "C" NOT NULL,
  hours       numeric(30,8) NOT NULL CHECK (hours > 0),
  season_id   bigint REFERENCES seasons,  -- NULL: loaded, from before the first season
  source_app  text,  -- NULL: loaded
  recorded_at timestamptz NOT NULL
);
CREATE INDEX exhibitions_history ON exhibitions (user_id, id);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON exhibitions EXECUTE FUNCTION refuse_change();

-- What has been loaded from files, so that loading it again adds nothing.
CREATE TABLE exhibition_loads (
  subject text COLLATE "C" PRIMARY KEY,
  figures text NOT NULL
);

CREATE TABLE exhibition_repairs (
  id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  status       text NOT NULL DEFAULT 'PREVIEWING' CHECK (
    status IN ('PREVIEWING', 'AWAITING_APPROVAL', 'APPROVED', 'APPLIED', 'NOTHING_TO_DO', 'CANCELLED')),
  reason       text NOT NULL,
  preview      int NOT NULL DEFAULT 0,  -- rises each time that it asks again
  approval_id  bigint REFERENCES approvals,
  requested_by bigint NOT NULL REFERENCES admins,
  requested_at timestamptz NOT NULL,
  finished_at  timestamptz,
  CHECK ((finished_at IS NULL) = (status IN ('PREVIEWING', 'AWAITING_APPROVAL', 'APPROVED')))
);
CREATE UNIQUE INDEX exhibition_repairs_one_open ON exhibition_repairs ((true)) WHERE finished_at IS NULL;

CREATE TABLE repair_differences (
  id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  repair_id    bigint NOT NULL REFERENCES exhibition_repairs,
  preview      int NOT NULL,
  total        text NOT NULL CHECK (total IN ('USER', 'SEASON', 'LIFETIME')),
  user_id      bigint,
  scope        text NOT NULL,
  season_id    bigint,
  hours_before numeric(30,8) NOT NULL,
  hours_after  numeric(30,8) NOT NULL,
  level_before int,
  level_after  int CHECK (level_after <= level_before),
  reward_ids   bigint[] NOT NULL,
  points_back  bigint NOT NULL
);
CREATE INDEX repair_differences_preview ON repair_differences (repair_id, preview, id);

-- Each row that a repair changed, as it was before.
CREATE TABLE repair_copies (
  repair_id  bigint NOT NULL REFERENCES exhibition_repairs,
  table_name text NOT NULL,
  copy       jsonb NOT NULL
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON repair_copies EXECUTE FUNCTION refuse_change();
