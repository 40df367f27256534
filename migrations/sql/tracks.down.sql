ALTER TABLE exhibition_repairs DROP reset_without_exhibitions;

ALTER TABLE exhibitions
  DROP CONSTRAINT exhibitions_hours_check,
  ADD CONSTRAINT exhibitions_hours_check CHECK (hours > 0);

ALTER TABLE level_tiers
  DROP CONSTRAINT level_tiers_int4range_excl,
  DROP CONSTRAINT level_tiers_int4range_excl1,
  DROP CONSTRAINT level_tiers_int4range_excl2,
  DROP active,
  ALTER frame_id SET NOT NULL,
  ALTER badge_id SET NOT NULL,
  ADD CONSTRAINT level_tiers_int4range_excl
    EXCLUDE USING gist (int4range(min_level, max_level, '[]') WITH &&) WHERE (track = 'WEALTH'),
  ADD CONSTRAINT level_tiers_int4range_excl1
    EXCLUDE USING gist (int4range(min_level, max_level, '[]') WITH &&) WHERE (track = 'CHARM'),
  ADD CONSTRAINT level_tiers_int4range_excl2
    EXCLUDE USING gist (int4range(min_level, max_level, '[]') WITH &&) WHERE (track = 'GAME');

DROP TABLE growth_tracks;
