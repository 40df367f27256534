-- What a request concerns, as the audit log names it; what it will do, in words; and what its approval did.
ALTER TABLE approvals ADD subject text, ADD effects text[] NOT NULL DEFAULT '{}', ADD outcome text;
ALTER TABLE audit_log ADD approval_id bigint REFERENCES approvals;

-- The log is never rewritten. Its older entries are `approval:N`, and get their subject from here when they are read.
ALTER TABLE approvals DISABLE TRIGGER decided_once;
UPDATE approvals SET subject = CASE
  WHEN action = 'role.save' THEN 'role:' || (payload ->> 'name')
  WHEN action = 'setting.save' THEN 'setting:' || (payload ->> 'key')
  WHEN action = 'admin.create' THEN
    (SELECT 'admin:' || admins.id FROM admins WHERE username = payload ->> 'username' AND status = 'APPROVED')
  WHEN starts_with(action, 'admin.') THEN 'admin:' || (payload ->> 'admin_id')
  WHEN starts_with(action, 'payment.') THEN 'payment:' || (payload ->> 'payment_id')
  WHEN action = 'exhibition.repair' THEN 'repair:' || (payload ->> 'repair_id')
  WHEN action = 'import.plan' THEN 'import:' || (payload ->> 'run_id')
  WHEN user_id IS NOT NULL THEN 'user:' || user_id
  WHEN starts_with(action, 'vault.') THEN 'vaults'
  WHEN starts_with(action, 'treasury.') THEN 'treasury'
END;
ALTER TABLE approvals ENABLE TRIGGER decided_once;

CREATE INDEX approvals_subject ON approvals (subject);
CREATE INDEX audit_log_subject ON audit_log (subject);
CREATE INDEX audit_log_approval ON audit_log (approval_id) WHERE approval_id IS NOT NULL;
