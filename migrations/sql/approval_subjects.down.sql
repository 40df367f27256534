DROP INDEX audit_log_subject;
ALTER TABLE audit_log DROP approval_id;
ALTER TABLE approvals DROP subject, DROP effects, DROP outcome;
