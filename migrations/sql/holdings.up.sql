CREATE TABLE holdings (
  id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id      bigint NOT NULL REFERENCES users,
  product_id   bigint NOT NULL REFERENCES products,
  terms_id     bigint NOT NULL REFERENCES product_terms,
  title        text NOT NULL,
  category     text NOT NULL,
  trial        boolean NOT NULL,
  shares       int NOT NULL CHECK (shares > 0),
  price        numeric(30,8) NOT NULL,  -- what the saver paid
  principal    numeric(30,8) NOT NULL,  -- at list price
  total_yield  numeric(30,8) NOT NULL,  -- put into escrow at purchase
  bought_at    timestamptz NOT NULL,
  starts_on    date NOT NULL,  -- day 1, in the business zone
  status       text NOT NULL,
  settled_days int NOT NULL,
  earned_yield numeric(30,8) NOT NULL,
  paid_yield   numeric(30,8) NOT NULL,
  next_due_at  timestamptz,
  closed_at    timestamptz,
  CONSTRAINT price_within_principal CHECK (price > 0 AND price <= principal),
  CONSTRAINT yield_within_escrow CHECK (0 <= paid_yield AND paid_yield <= earned_yield AND earned_yield <= total_yield),
  CONSTRAINT runs_until_paid_out CHECK (
    CASE WHEN status IN ('WAIT', 'EFFECTIVE') THEN next_due_at IS NOT NULL AND closed_at IS NULL
         ELSE next_due_at IS NULL AND closed_at IS NOT NULL
              AND (status = 'REFUNDED' OR (status = 'ENDED' AND paid_yield = total_yield)) END)
) WITH (fillfactor = 80);
CREATE INDEX holdings_of_user ON holdings (user_id, id);
CREATE INDEX holdings_due ON holdings (next_due_at, id) WHERE next_due_at IS NOT NULL;
CREATE TRIGGER sold_as_it_is
  BEFORE UPDATE OF user_id, product_id, terms_id, shares, price, principal, total_yield, bought_at, starts_on
  OR DELETE OR TRUNCATE ON holdings EXECUTE FUNCTION refuse_change();

-- The logs below have no foreign keys: what they point to is never deleted, and each check would add a look-up to
-- every settlement of a sweep.
CREATE TABLE holding_days (
  holding_id bigint NOT NULL,
  day        int NOT NULL CHECK (day > 0),
  amount     numeric(30,8) NOT NULL CHECK (amount >= 0),
  settled_at timestamptz NOT NULL,
  PRIMARY KEY (holding_id, day)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON holding_days EXECUTE FUNCTION refuse_change();

-- A user with no row has never saved, and is in tier 1.
CREATE TABLE vip_members (
  user_id      bigint PRIMARY KEY REFERENCES users,
  active_value numeric(30,8) NOT NULL DEFAULT 0 CHECK (active_value >= 0),
  tier         int NOT NULL DEFAULT 1,
  highest_tier int NOT NULL DEFAULT 1,
  CONSTRAINT tier_within_highest CHECK (tier BETWEEN 1 AND highest_tier)
) WITH (fillfactor = 70);

CREATE TABLE active_value_log (
  id         bigint GENERATED ALWAYS AS IDENTITY,
  user_id    bigint NOT NULL,
  holding_id bigint NOT NULL,
  cause      text COLLATE "C" NOT NULL CHECK (cause IN ('START', 'MATURITY', 'REDEMPTION')),
  delta      numeric(30,8) NOT NULL,
  at         timestamptz NOT NULL,  -- when it took effect, however late the work ran
  PRIMARY KEY (user_id, id),
  CHECK ((cause = 'START') = (delta > 0))
);
CREATE UNIQUE INDEX active_value_in_and_out_once ON active_value_log (holding_id, (delta > 0));
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON active_value_log EXECUTE FUNCTION refuse_change();

CREATE TABLE vip_changes (
  id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id       bigint NOT NULL,
  from_tier     int NOT NULL,
  to_tier       int NOT NULL CHECK (to_tier <> from_tier),
  is_new_high   boolean NOT NULL,
  value_before  numeric(30,8) NOT NULL,
  value_after   numeric(30,8) NOT NULL,
  threshold     numeric(30,8) NOT NULL,  -- of to_tier, under the rules of that time
  rules_version int NOT NULL,
  at            timestamptz NOT NULL
);
CREATE INDEX vip_changes_of_user ON vip_changes (user_id, id);
CREATE UNIQUE INDEX vip_high_is_new_once ON vip_changes (user_id, to_tier) WHERE is_new_high;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON vip_changes EXECUTE FUNCTION refuse_change();

-- How far members have been graded again since the `vip` setting last changed.
CREATE TABLE vip_regrading (
  only_row      boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  rules_version int NOT NULL,
  after_user_id bigint  -- NULL: everyone has been
);
INSERT INTO vip_regrading (rules_version) VALUES (0);
