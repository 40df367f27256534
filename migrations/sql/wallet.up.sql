CREATE TABLE daily_outgoing (
  user_id bigint NOT NULL,
  day     date NOT NULL,
  amount  numeric(30,8) NOT NULL,
  PRIMARY KEY (user_id, day)
) WITH (fillfactor = 80);

-- Undoes the statement that calls it.
CREATE FUNCTION give_up() RETURNS json LANGUAGE plpgsql AS $$
BEGIN
  RAISE SQLSTATE 'LB004' USING MESSAGE = 'not the usual case';
END $$;
