-- One of our lines is known by its first ledger entry.
ALTER TABLE statement_lines ADD our_entry_ids bigint[] NOT NULL DEFAULT '{}', ADD by_hand boolean NOT NULL DEFAULT false;
CREATE INDEX statement_lines_open ON statement_lines (statement_id, position) WHERE outcome <> 'MATCHED';

-- What staff say that a line stands for. It names no statement, so it holds in each one that has the line.
CREATE TABLE statement_links (
  id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  account         text NOT NULL CHECK (account IN ('PROVIDER', 'BANK')),
  day             date NOT NULL,
  line_key        text,  -- their line
  undoes_entry_id bigint,  -- or one of ours that never happened
  entry_id        bigint,  -- what was recorded already
  approval_id     bigint UNIQUE REFERENCES approvals,  -- or an order made for the line
  CHECK (num_nonnulls(line_key, undoes_entry_id) = 1 AND num_nonnulls(entry_id, approval_id) = 1),
  UNIQUE (account, entry_id)
);

-- Those that have taken effect, and have not been reversed.
CREATE VIEW statement_links_in_force AS
  SELECT link.id, account, day, line_key, undoes_entry_id, coalesce(entry_id, o.entry_ids[1]) AS entry_id
  FROM statement_links link LEFT JOIN treasury_operations o ON o.id = link.approval_id
  WHERE (entry_id IS NOT NULL OR o.id IS NOT NULL)
    AND NOT EXISTS (SELECT FROM treasury_operations WHERE reverses_id = o.id);

-- A statement's last matching. `statements.counts` keeps the first.
CREATE TABLE statement_matchings (
  statement_id bigint PRIMARY KEY REFERENCES statements,
  counts       jsonb NOT NULL,
  differences  int NOT NULL,
  basis        text  -- a hash of what it went by
);
