DROP TABLE settings, request_receipts, roll_calls, outbox, deployment;
DROP FUNCTION refuse_change;
DROP DOMAIN ciphertext;
