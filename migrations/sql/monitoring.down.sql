DROP TABLE stuck_workflows;
ALTER TABLE outbox DROP traceparent;
