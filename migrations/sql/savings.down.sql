DROP TABLE products, product_terms;
ALTER TABLE ledger_routes DROP CONSTRAINT savings_go_back_where_they_came_from;
DELETE FROM ledger_routes WHERE starts_with(biz_type, 'HOLDING_');
