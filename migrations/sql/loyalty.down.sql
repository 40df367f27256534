DROP TABLE repair_copies, repair_differences, exhibition_repairs, exhibition_loads, exhibitions, season_totals, seasons,
  game_spends, sent_gifts, gifts, growth_facts, level_rebuilds, level_changes, standings, level_tiers, level_rules;
DROP DOMAIN ladder;
DELETE FROM ledger_routes WHERE biz_type IN ('GIFT_OUT', 'GIFT_IN', 'GIFT_FEE', 'GAME_SPEND');
