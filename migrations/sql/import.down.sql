DROP TABLE migration_documents, migration_users, migration_links, migration_notes, migration_progress, migration_runs;
ALTER TABLE users DROP legacy_level, DROP legacy_highest_level;
