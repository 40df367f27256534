DROP TABLE user_totp, user_restrictions, identities, users;
DROP SEQUENCE user_id_steps;
