-- All three tables are derived from the ledger. The worker fills them, so an upgrade reads no entry.
CREATE TABLE report_cursor (
  only_row       boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  after_entry_id bigint NOT NULL DEFAULT 0,
  zone           text,  -- whose days the figures are in
  as_of          timestamptz  -- every entry that had committed by then is counted. NULL: the first count has not ended
);
INSERT INTO report_cursor DEFAULT VALUES;

CREATE TABLE daily_figures (
  day    date NOT NULL,
  figure text COLLATE "C" NOT NULL,
  count  bigint NOT NULL,
  amount numeric(30,8) NOT NULL,
  PRIMARY KEY (day, figure)
);

-- Kept by holder and not by agent, so that nothing here depends on who invited whom.
CREATE TABLE holder_figures (
  user_id bigint NOT NULL,
  day     date NOT NULL,
  figure  text COLLATE "C" NOT NULL,
  count   bigint NOT NULL,
  amount  numeric(30,8) NOT NULL,
  PRIMARY KEY (user_id, day, figure)
);

CREATE INDEX users_created_at ON users (created_at);
