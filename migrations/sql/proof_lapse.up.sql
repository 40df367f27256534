-- Or one snapshot by a clock that was far ahead would make every later tree lapse as soon as it is published.
CREATE OR REPLACE FUNCTION proof_tree_has_lapsed(tree_id bigint) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT (SELECT as_of FROM proof_published ORDER BY id DESC LIMIT 1) >= as_of + interval '7 days'
  FROM proof_snapshots WHERE id = tree_id
$$;
