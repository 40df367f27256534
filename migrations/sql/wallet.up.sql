CREATE TABLE daily_outgoing (
  user_id bigint NOT NULL,
  day     date NOT NULL,
  amount  numeric(30,8) NOT NULL,
  PRIMARY KEY (user_id, day)
) WITH (fillfactor = 80);
