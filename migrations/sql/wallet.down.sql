DROP TABLE daily_outgoing;
