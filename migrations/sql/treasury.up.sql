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
  entry_ids       bigint[] NOT NULL,
  reverses_id     bigint UNIQUE REFERENCES treasury_operations,
  created_at      timestamptz NOT NULL
);
CREATE INDEX treasury_operations_of_user ON treasury_operations (user_id, id) WHERE user_id IS NOT NULL;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON treasury_operations EXECUTE FUNCTION refuse_change();
