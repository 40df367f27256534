INSERT INTO ledger_routes (biz_type, currency, source, destination) VALUES
  ('HOLDING_PURCHASE', 'COIN', 'WALLETS', 'PRINCIPAL'),
  ('HOLDING_DISCOUNT', 'COIN', 'RESERVE', 'PRINCIPAL'),
  ('HOLDING_DISCOUNT', 'COIN', 'PRINCIPAL', 'RESERVE'),
  ('HOLDING_ESCROW', 'COIN', 'RESERVE', 'ESCROW'),
  ('HOLDING_ESCROW', 'COIN', 'ESCROW', 'RESERVE'),
  ('HOLDING_YIELD', 'COIN', 'ESCROW', 'WALLETS'),
  ('HOLDING_MATURITY', 'COIN', 'PRINCIPAL', 'WALLETS'),
  ('HOLDING_REDEMPTION', 'COIN', 'PRINCIPAL', 'WALLETS');
ALTER TABLE ledger_routes ADD CONSTRAINT savings_go_back_where_they_came_from CHECK (
  source NOT IN ('PRINCIPAL', 'ESCROW') OR destination = 'WALLETS'
  OR (destination = 'RESERVE' AND (source = 'ESCROW' OR biz_type = 'HOLDING_DISCOUNT')));

-- A row never changes. Editing a product's terms adds one, and holdings keep the row that they were sold on.
CREATE TABLE product_terms (
  id               bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  unit_price       numeric(30,8) NOT NULL CHECK (unit_price > 0),
  discounted_price numeric(30,8) CHECK (discounted_price > 0 AND discounted_price < unit_price),
  duration_days    int NOT NULL CHECK (duration_days > 0),
  settle_mode      text NOT NULL CHECK (settle_mode IN ('CLAIMABLE', 'FROZEN')),
  yield_mode       text NOT NULL CHECK (yield_mode IN ('FIXED', 'LINEAR', 'SCHEDULE')),
  default_rate     numeric(30,8) NOT NULL,
  min_rate         numeric(30,8),
  daily_increment  numeric(30,8),
  max_rate         numeric(30,8),
  daily_rates      numeric(30,8)[],
  CONSTRAINT rates_not_negative CHECK (
    least(default_rate, min_rate, daily_increment, max_rate) >= 0 AND 0 <= ALL (daily_rates))
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON product_terms EXECUTE FUNCTION refuse_change();

CREATE TABLE products (
  id                  bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  legacy_id           bigint UNIQUE,  -- its id in the 1.0 database
  terms_id            bigint NOT NULL REFERENCES product_terms,
  title               text NOT NULL,
  picture             text,
  description         text NOT NULL,
  category            text NOT NULL,
  sort_weight         int NOT NULL,
  status              text NOT NULL CHECK (status IN ('DRAFT', 'ON_SALE', 'OFF_SALE')),
  trial               boolean NOT NULL,
  sale_starts_at      timestamptz,
  sale_ends_at        timestamptz CHECK (sale_ends_at > sale_starts_at),
  max_shares_per_user int CHECK (max_shares_per_user > 0),
  max_orders_per_user int CHECK (max_orders_per_user > 0),
  max_total_amount    numeric(30,8) CHECK (max_total_amount >= 0),
  exclusive_scope     text NOT NULL CHECK (exclusive_scope IN ('NONE', 'PRODUCT', 'CATEGORY')),
  sold_amount         numeric(30,8) NOT NULL DEFAULT 0 CHECK (sold_amount >= 0),  -- principal, less what was redeemed
  version             int NOT NULL DEFAULT 1,
  created_at          timestamptz NOT NULL,
  updated_at          timestamptz NOT NULL
);
