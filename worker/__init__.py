"""The worker process: task queues, schedules and the outbox relay."""
