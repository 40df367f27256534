CREATE TABLE admins (
  id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  username      text NOT NULL UNIQUE CHECK (username = lower(username)),
  password_hash text,
  scope_user_id bigint REFERENCES users,  -- sees only users below this one; NULL sees everyone
  active        boolean NOT NULL DEFAULT true,
  totp_secret   ciphertext,
  totp_step     bigint,  -- the last time step accepted; NULL until the secret is bound
  created_at    timestamptz NOT NULL
);

CREATE TABLE roles (
  name        text PRIMARY KEY,
  permissions text[] NOT NULL
);
-- '*' is every permission, those of later releases included.
INSERT INTO roles VALUES ('OWNER', '{*}');

CREATE TABLE admin_roles (
  admin_id bigint NOT NULL REFERENCES admins,
  role     text NOT NULL REFERENCES roles,
  PRIMARY KEY (admin_id, role)
);

CREATE TABLE audit_log (
  id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  admin_id   bigint REFERENCES admins,  -- NULL: the command line
  action     text NOT NULL,
  subject    text NOT NULL,
  user_id    bigint,  -- whom it concerns, if it is one user
  reason     text,
  before     jsonb,
  after      jsonb,
  created_at timestamptz NOT NULL
);
CREATE INDEX audit_log_user ON audit_log (user_id, id) WHERE user_id IS NOT NULL;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_log EXECUTE FUNCTION refuse_change();

CREATE TABLE approvals (
  id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  action       text NOT NULL,
  permission   text NOT NULL,  -- needed both to ask and to decide
  payload      jsonb NOT NULL,  -- what the action runs with; never shown
  summary      text NOT NULL,
  before       jsonb,
  after        jsonb,
  user_id      bigint,
  status       text NOT NULL DEFAULT 'PENDING' CHECK (status IN ('PENDING', 'APPROVED', 'REJECTED')),
  requested_by bigint NOT NULL REFERENCES admins,
  requested_at timestamptz NOT NULL,
  decided_by   bigint REFERENCES admins,
  decided_at   timestamptz,
  note         text,
  CHECK ((status = 'PENDING') = (decided_by IS NULL)),
  CONSTRAINT approved_by_another CHECK (status <> 'APPROVED' OR decided_by <> requested_by)
);
CREATE INDEX approvals_pending ON approvals (id) WHERE status = 'PENDING';
CREATE TRIGGER decided_once BEFORE UPDATE OR DELETE ON approvals
  FOR EACH ROW WHEN (OLD.status <> 'PENDING') EXECUTE FUNCTION refuse_change();
