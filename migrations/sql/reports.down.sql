DROP INDEX users_created_at;
DROP TABLE holder_figures, daily_figures, report_cursor;
UPDATE roles SET permissions = array_remove(permissions, 'REPORT_READ');
