DROP TABLE approvals, audit_log, admin_roles, roles, admins;
