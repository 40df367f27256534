DROP VIEW statement_links_in_force;
DROP TABLE statement_matchings, statement_links;
DROP INDEX statement_lines_open;
ALTER TABLE statement_lines DROP our_entry_ids, DROP by_hand;
