CREATE OR REPLACE FUNCTION proof_tree_has_lapsed(tree_id bigint) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT (SELECT max(as_of) FROM proof_published) >= as_of + interval '7 days' FROM proof_snapshots WHERE id = tree_id
$$;
