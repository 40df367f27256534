DROP TABLE payment_control, provider_transactions, payment_callbacks, withdrawals, payments, topups;
DROP FUNCTION database_identity;
DELETE FROM ledger_routes
WHERE biz_type IN ('TOPUP_REFUND', 'TOPUP_REVERSAL', 'WITHDRAWAL_FEE', 'WITHDRAWAL_REVERSAL', 'PROVIDER_FEE')
   OR (biz_type = 'TOPUP' AND 'SUSPENSE' IN (source, destination));
