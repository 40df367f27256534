DROP VIEW proof_published;
DROP TABLE wind_downs, proof_nodes, proof_blocks, proof_trees, proof_roots, proof_snapshots;
DROP FUNCTION proof_tree_has_lapsed, proof_is_published;
