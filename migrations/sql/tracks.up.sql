CREATE TABLE growth_tracks (
  track       ladder PRIMARY KEY CHECK (track IN ('WEALTH', 'CHARM', 'GAME')),
  name        text NOT NULL,
  sort_weight int NOT NULL,
  active      boolean NOT NULL DEFAULT true,
  description text,
  icon_url    text,
  color       text,
  on_profile  boolean NOT NULL DEFAULT true
);
INSERT INTO growth_tracks VALUES ('WEALTH', 'Wealth', 30), ('CHARM', 'Charm', 20), ('GAME', 'Game', 10);

-- A tier that is switched off holds no levels, so that another can take its place.
ALTER TABLE level_tiers
  ALTER frame_id DROP NOT NULL,
  ALTER badge_id DROP NOT NULL,
  ADD active boolean NOT NULL DEFAULT true,
  DROP CONSTRAINT level_tiers_int4range_excl,
  DROP CONSTRAINT level_tiers_int4range_excl1,
  DROP CONSTRAINT level_tiers_int4range_excl2,
  ADD CONSTRAINT level_tiers_int4range_excl
    EXCLUDE USING gist (int4range(min_level, max_level, '[]') WITH &&) WHERE (track = 'WEALTH' AND active),
  ADD CONSTRAINT level_tiers_int4range_excl1
    EXCLUDE USING gist (int4range(min_level, max_level, '[]') WITH &&) WHERE (track = 'CHARM' AND active),
  ADD CONSTRAINT level_tiers_int4range_excl2
    EXCLUDE USING gist (int4range(min_level, max_level, '[]') WITH &&) WHERE (track = 'GAME' AND active);

-- NOT VALID spares a scan: every stored row passed the stricter check.
ALTER TABLE exhibitions
  DROP CONSTRAINT exhibitions_hours_check,
  ADD CONSTRAINT exhibitions_hours_check CHECK (hours >= 0) NOT VALID;

ALTER TABLE exhibition_repairs ADD reset_without_exhibitions boolean NOT NULL DEFAULT false;
-- A repair that has shown its differences counted that way, and must apply what it showed.
UPDATE exhibition_repairs SET reset_without_exhibitions = true WHERE preview > 0;
