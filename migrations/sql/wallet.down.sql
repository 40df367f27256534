DROP FUNCTION give_up;
DROP TABLE daily_outgoing;
