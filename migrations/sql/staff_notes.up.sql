CREATE TABLE staff_notes (
  id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id    bigint NOT NULL REFERENCES users,
  kyc_id     bigint REFERENCES kyc_records ON DELETE CASCADE,  -- NULL: it is on the user
  admin_id   bigint REFERENCES admins,  -- NULL: it was written in 1.0
  text       text NOT NULL CHECK (btrim(text) <> ''),
  created_at timestamptz NOT NULL
);
CREATE INDEX staff_notes_user ON staff_notes (user_id);
CREATE INDEX staff_notes_kyc ON staff_notes (kyc_id) WHERE kyc_id IS NOT NULL;
-- Until its final run, an import corrects what it wrote itself.
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE ON staff_notes
  FOR EACH ROW WHEN (OLD.admin_id IS NOT NULL) EXECUTE FUNCTION refuse_change();
CREATE TRIGGER kept BEFORE TRUNCATE ON staff_notes EXECUTE FUNCTION refuse_change();

-- A name's words, without case, accents or apostrophes. Letters are given as ranges, because what Postgres's own
-- parser takes for a letter depends on the server's locale.
CREATE FUNCTION name_words(name text) RETURNS tsvector LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
  SELECT array_to_tsvector(array_remove(regexp_split_to_array(
    lower(regexp_replace(left(normalize(name, NFKD), 400), '[\u0300-\u036f''`\u2018\u2019\u02bc]', '', 'g')),
    '[^a-z0-9\u00c0-\u1fff\u3040-\ud7ff]+'), ''))
$$;
CREATE INDEX users_nickname_words ON users USING gin (name_words(nickname)) WHERE nickname <> '';
CREATE INDEX kyc_records_name_words ON kyc_records USING gin (name_words(first_name || ' ' || last_name));
