DROP FUNCTION seal_block, entry_mark, entry_hash;
DROP TABLE webhook_deliveries, webhooks, statement_lines, statements, coverage_history, book_checks, ledger_seals,
  treasury_operations;
DELETE FROM ledger_routes WHERE biz_type IN ('DRAWING', 'CASH_MOVE', 'LOSS', 'SHORTFALL_COVER', 'REVERSAL');
