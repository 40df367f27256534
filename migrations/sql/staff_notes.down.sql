DROP INDEX kyc_records_name_words, users_nickname_words;
DROP FUNCTION name_words;
DROP TABLE staff_notes;
