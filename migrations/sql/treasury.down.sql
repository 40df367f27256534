DROP TABLE treasury_operations;
DELETE FROM ledger_routes WHERE biz_type IN ('DRAWING', 'CASH_MOVE', 'LOSS', 'SHORTFALL_COVER', 'REVERSAL');
