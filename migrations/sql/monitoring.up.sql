ALTER TABLE outbox ADD traceparent text;

-- Written by workers, so that staff can see trouble without a connection to Temporal.
CREATE TABLE stuck_workflows (
  workflow_id   text NOT NULL,
  cause         text NOT NULL CHECK (cause IN ('WORKFLOW_FAILING', 'ACTIVITY_FAILING')),
  workflow_type text NOT NULL,
  problem       text NOT NULL,
  since         timestamptz NOT NULL DEFAULT now(),
  seen_at       timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (workflow_id, cause)
);
