DROP TABLE user_restrictions, identities, users;
DROP SEQUENCE user_id_steps;
