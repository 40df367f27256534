CREATE TABLE statement_layouts (
  id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  account     text NOT NULL CHECK (account IN ('PROVIDER', 'BANK')),
  key         text NOT NULL,  -- a hash of the headings, without their case and punctuation
  headings    text[] NOT NULL,
  answer      jsonb NOT NULL,
  answered_by bigint NOT NULL REFERENCES admins,
  answered_at timestamptz NOT NULL,
  UNIQUE (account, key)
);
