DROP TABLE vip_regrading, vip_changes, active_value_log, vip_members, holding_days, holdings;
