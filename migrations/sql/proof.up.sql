-- The figures of one instant. They are kept for good, and ids have no gaps, so a missing one would show.
CREATE TABLE proof_snapshots (
  id               bigint PRIMARY KEY,
  as_of            timestamptz NOT NULL,
  owed             numeric(30,8) NOT NULL CHECK (owed >= 0),
  cash             numeric(30,8) NOT NULL,
  cash_as_of       timestamptz,
  provider_read_at timestamptz,
  bank_read_at     timestamptz,
  held             numeric(30,8) NOT NULL,
  legal_holds      numeric(30,8) NOT NULL,
  held_as_of       timestamptz NOT NULL,
  seal_head        text,
  UNIQUE (id, owed)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON proof_snapshots EXECUTE FUNCTION refuse_change();

-- A snapshot is public once it has its root.
CREATE TABLE proof_roots (
  snapshot_id bigint PRIMARY KEY,
  root        bytea NOT NULL CHECK (length(root) = 32),
  total       numeric(30,8) NOT NULL,
  CONSTRAINT the_root_adds_up_to_what_is_owed FOREIGN KEY (snapshot_id, total) REFERENCES proof_snapshots (id, owed)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON proof_roots EXECUTE FUNCTION refuse_change();

CREATE VIEW proof_published AS
  SELECT proof_roots.snapshot_id, encode(root, 'hex') AS root, proof_snapshots.*, coin_idr
  FROM proof_snapshots JOIN proof_roots ON snapshot_id = id, deployment;

-- Salts, cuts and the order of the leaves all follow from `secret`.
CREATE TABLE proof_trees (
  snapshot_id bigint PRIMARY KEY REFERENCES proof_snapshots,
  secret      bytea NOT NULL
);

-- A run of neighbouring leaves in one part of the tree. `amounts` are whole balances, of which the part takes a share.
CREATE TABLE proof_blocks (
  snapshot_id bigint NOT NULL REFERENCES proof_trees ON DELETE CASCADE,
  part        smallint NOT NULL,
  number      int NOT NULL,
  first_salt  bytea NOT NULL,
  user_ids    bigint[] NOT NULL,
  amounts     numeric(30,8)[] NOT NULL CHECK (0 <= ALL (amounts)),
  PRIMARY KEY (snapshot_id, part, number)
);
CREATE INDEX proof_blocks_by_salt ON proof_blocks (snapshot_id, part, first_salt);

-- Tier 0 has the node above each block, and each further tier the node above a run of the tier below.
CREATE TABLE proof_nodes (
  snapshot_id bigint NOT NULL REFERENCES proof_trees ON DELETE CASCADE,
  part        smallint NOT NULL,
  tier        smallint NOT NULL,
  number      int NOT NULL,
  hash        bytea NOT NULL,
  total       numeric(30,8) NOT NULL CHECK (total >= 0),
  PRIMARY KEY (snapshot_id, part, tier, number)
);

CREATE FUNCTION proof_tree_has_lapsed(tree_id bigint) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT (SELECT max(as_of) FROM proof_published) >= as_of + interval '7 days' FROM proof_snapshots WHERE id = tree_id
$$;

CREATE FUNCTION proof_is_published(tree_id bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN EXISTS (SELECT FROM proof_roots WHERE snapshot_id = tree_id);
END $$;

-- A published tree takes no change, and goes only whole, after its week.
CREATE TRIGGER fixed BEFORE UPDATE OR TRUNCATE ON proof_trees EXECUTE FUNCTION refuse_change();
CREATE TRIGGER kept BEFORE DELETE ON proof_trees
  FOR EACH ROW WHEN (proof_tree_has_lapsed(OLD.snapshot_id) IS NOT TRUE) EXECUTE FUNCTION refuse_change();
CREATE TRIGGER fixed BEFORE UPDATE OR DELETE OR TRUNCATE ON proof_blocks
  FOR EACH STATEMENT WHEN (pg_trigger_depth() = 0) EXECUTE FUNCTION refuse_change();
CREATE TRIGGER fixed BEFORE UPDATE OR DELETE OR TRUNCATE ON proof_nodes
  FOR EACH STATEMENT WHEN (pg_trigger_depth() = 0) EXECUTE FUNCTION refuse_change();
CREATE TRIGGER finished BEFORE INSERT ON proof_blocks
  FOR EACH ROW WHEN (proof_is_published(NEW.snapshot_id)) EXECUTE FUNCTION refuse_change();
CREATE TRIGGER finished BEFORE INSERT ON proof_nodes
  FOR EACH ROW WHEN (proof_is_published(NEW.snapshot_id)) EXECUTE FUNCTION refuse_change();

-- Leave for two admins to download a snapshot's wind-down file.
CREATE TABLE wind_downs (
  approval_id  bigint PRIMARY KEY REFERENCES approvals,
  snapshot_id  bigint NOT NULL REFERENCES proof_roots,
  reason       text NOT NULL,
  requested_by bigint NOT NULL REFERENCES admins,
  approved_by  bigint NOT NULL REFERENCES admins,
  expires_at   timestamptz NOT NULL,
  CONSTRAINT two_admins_agree CHECK (approved_by <> requested_by)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON wind_downs EXECUTE FUNCTION refuse_change();
