-- Texts and pictures are JSON objects from language to value. `legacy_id` is a row's id in 1.0.
CREATE TABLE drama_groups (
  id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  legacy_id   bigint UNIQUE,
  titles      jsonb NOT NULL,
  sort_weight int NOT NULL DEFAULT 0,
  status      text NOT NULL DEFAULT 'PUBLISHED' CHECK (status IN ('DRAFT', 'PUBLISHED', 'DELETED'))
);

CREATE TABLE dramas (
  id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  legacy_id     bigint UNIQUE,
  group_id      bigint REFERENCES drama_groups,
  titles        jsonb NOT NULL,
  search_text   text NOT NULL,  -- every title, folded
  descriptions  jsonb NOT NULL DEFAULT '{}',
  covers        jsonb NOT NULL DEFAULT '{}',
  banner_covers jsonb NOT NULL DEFAULT '{}',
  sort_weight   int NOT NULL DEFAULT 0,
  status        text NOT NULL CHECK (status IN ('DRAFT', 'PUBLISHED', 'DELETED')),
  created_at    timestamptz NOT NULL
);
CREATE INDEX dramas_featured ON dramas (sort_weight, id) WHERE status = 'PUBLISHED';

CREATE TABLE drama_materials (
  id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  legacy_id    bigint UNIQUE,
  drama_id     bigint NOT NULL REFERENCES dramas,
  titles       jsonb NOT NULL,
  descriptions jsonb NOT NULL DEFAULT '{}',
  covers       jsonb NOT NULL DEFAULT '{}',
  url          text,
  status       text NOT NULL CHECK (status IN ('DRAFT', 'PUBLISHED', 'DELETED'))
);
CREATE INDEX drama_materials_of_drama ON drama_materials (drama_id);

CREATE TABLE drama_episodes (
  id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  legacy_id    bigint UNIQUE,
  drama_id     bigint NOT NULL REFERENCES dramas,
  episode_no   int NOT NULL CHECK (episode_no >= 0),
  titles       jsonb NOT NULL DEFAULT '{}',
  descriptions jsonb NOT NULL DEFAULT '{}',
  covers       jsonb NOT NULL DEFAULT '{}',
  video_id     bigint,  -- the one that plays
  status       text NOT NULL CHECK (status IN ('DRAFT', 'PUBLISHED', 'DELETED'))
);
CREATE UNIQUE INDEX drama_episode_numbers ON drama_episodes (drama_id, episode_no) WHERE status <> 'DELETED';

CREATE TABLE drama_videos (
  id               bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  legacy_id        bigint UNIQUE,  -- its episode's
  episode_id       bigint NOT NULL REFERENCES drama_episodes,
  erased_from_id   bigint REFERENCES drama_videos,  -- set on a copy without burnt-in text
  vod_id           text,
  in_old_account   boolean NOT NULL DEFAULT false,
  status           text NOT NULL CHECK (status IN ('UPLOADING', 'TRANSCODING', 'READY', 'FAILED', 'ABANDONED')),
  status_since     timestamptz NOT NULL,
  error            text,
  streams          jsonb NOT NULL DEFAULT '[]',
  duration_seconds int,
  cover_url        text,
  created_at       timestamptz NOT NULL,
  CHECK (status <> 'READY' OR streams <> '[]')
);
CREATE INDEX drama_videos_of_episode ON drama_videos (episode_id);
CREATE INDEX drama_videos_by_vod_id ON drama_videos (vod_id);
CREATE INDEX drama_videos_open ON drama_videos (id) WHERE status IN ('UPLOADING', 'TRANSCODING');
ALTER TABLE drama_episodes ADD FOREIGN KEY (video_id) REFERENCES drama_videos;

-- What users may see: a published episode of a published drama, with a video that plays.
CREATE VIEW playable_episodes AS
SELECT e.id AS episode_id, e.drama_id, e.episode_no, e.titles, e.descriptions, e.covers,
       v.streams, v.duration_seconds, v.cover_url
FROM drama_episodes e
JOIN dramas d ON d.id = e.drama_id AND d.status = 'PUBLISHED'
JOIN drama_videos v ON v.id = e.video_id AND v.status = 'READY'
WHERE e.status = 'PUBLISHED';

CREATE TABLE drama_subtitles (
  episode_id bigint NOT NULL REFERENCES drama_episodes,
  language   text NOT NULL,
  legacy_id  bigint UNIQUE,
  file       text NOT NULL,  -- an object's key, or an address from 1.0
  origin     text NOT NULL CHECK (origin IN ('UPLOAD', 'JOB', 'IMPORT')),
  updated_at timestamptz NOT NULL,
  PRIMARY KEY (episode_id, language)
);

CREATE TABLE subtitle_jobs (
  id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  reference       uuid NOT NULL UNIQUE DEFAULT gen_random_uuid(),  -- names the job in its callback address
  kind            text NOT NULL CHECK (kind IN ('TRANSLATE', 'ERASE')),
  episode_id      bigint NOT NULL REFERENCES drama_episodes,
  video_id        bigint NOT NULL REFERENCES drama_videos,
  source_url      text NOT NULL,
  source_language text NOT NULL,
  target_language text,
  from_speech     boolean NOT NULL,
  top_percent     int NOT NULL,
  bottom_percent  int NOT NULL,
  status          text NOT NULL DEFAULT 'QUEUED' CHECK (
                    status IN ('QUEUED', 'SUBMITTING', 'UNCONFIRMED', 'RUNNING', 'SUCCEEDED', 'FAILED', 'CANCELLED')),
  status_since    timestamptz NOT NULL,
  work_id         text UNIQUE,  -- GhostCut's
  error           text,
  result_video_id bigint REFERENCES drama_videos,
  created_by      bigint NOT NULL REFERENCES admins,
  created_at      timestamptz NOT NULL
);
CREATE INDEX subtitle_jobs_of_episode ON subtitle_jobs (episode_id);
CREATE UNIQUE INDEX subtitle_jobs_open_once ON subtitle_jobs (video_id, kind, target_language) NULLS NOT DISTINCT
  WHERE status IN ('QUEUED', 'SUBMITTING', 'UNCONFIRMED', 'RUNNING');

CREATE TABLE sensitive_words (
  id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  word    text NOT NULL,
  folded  text COLLATE "C" NOT NULL UNIQUE CHECK (folded <> ''),
  allowed boolean NOT NULL DEFAULT false,  -- an innocent phrase, which excuses the listed words inside it
  legacy_id bigint UNIQUE
);

CREATE TABLE drama_comments (
  id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  legacy_id      bigint UNIQUE,
  episode_id     bigint NOT NULL REFERENCES drama_episodes,
  user_id        bigint NOT NULL REFERENCES users,
  offset_seconds int NOT NULL CHECK (offset_seconds >= 0),
  content        text NOT NULL,
  created_at     timestamptz NOT NULL,
  removed_at     timestamptz,
  removed_by     bigint REFERENCES admins  -- NULL when its author removed it
);
CREATE INDEX drama_comments_in_order ON drama_comments (episode_id, offset_seconds, id);
CREATE INDEX drama_comments_of_user ON drama_comments (user_id);

CREATE TABLE drama_favourites (
  user_id    bigint NOT NULL REFERENCES users,
  drama_id   bigint NOT NULL REFERENCES dramas,
  legacy_id  bigint UNIQUE,
  created_at timestamptz NOT NULL,
  PRIMARY KEY (user_id, drama_id)
);

CREATE TABLE drama_progress (
  user_id          bigint NOT NULL REFERENCES users,
  episode_id       bigint NOT NULL REFERENCES drama_episodes,
  legacy_id        bigint UNIQUE,
  position_seconds int NOT NULL DEFAULT 0 CHECK (position_seconds >= 0),
  updated_at       timestamptz NOT NULL,
  PRIMARY KEY (user_id, episode_id)
);

CREATE TABLE drama_ad_views (
  id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  legacy_id  bigint UNIQUE,
  user_id    bigint NOT NULL REFERENCES users,
  drama_id   bigint REFERENCES dramas,
  episode_id bigint REFERENCES drama_episodes,
  created_at timestamptz NOT NULL
);
CREATE INDEX drama_ad_views_of_user ON drama_ad_views (user_id);
CREATE INDEX drama_ad_views_of_drama ON drama_ad_views (drama_id);

-- A view is a row here. The two tables of counts follow from it, and refuse any other write.
CREATE TABLE drama_views (
  day        date NOT NULL,
  episode_id bigint NOT NULL REFERENCES drama_episodes,
  user_id    bigint NOT NULL REFERENCES users,
  PRIMARY KEY (day, episode_id, user_id)
);
CREATE TABLE drama_daily_views (
  day date, drama_id bigint, episode_id bigint, views bigint NOT NULL, PRIMARY KEY (day, drama_id, episode_id)
);
CREATE TABLE drama_total_views (
  drama_id bigint, episode_id bigint, views bigint NOT NULL, PRIMARY KEY (drama_id, episode_id)
);

CREATE FUNCTION count_drama_view() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  drama bigint := (SELECT drama_id FROM drama_episodes WHERE id = NEW.episode_id);
BEGIN
  INSERT INTO drama_total_views AS counted VALUES (drama, NEW.episode_id, 1)
    ON CONFLICT (drama_id, episode_id) DO UPDATE SET views = counted.views + 1;
  INSERT INTO drama_daily_views AS counted VALUES (NEW.day, drama, NEW.episode_id, 1)
    ON CONFLICT (day, drama_id, episode_id) DO UPDATE SET views = counted.views + 1;
  RETURN NULL;
END $$;
CREATE TRIGGER counted AFTER INSERT ON drama_views FOR EACH ROW EXECUTE FUNCTION count_drama_view();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON drama_views EXECUTE FUNCTION refuse_change();
CREATE TRIGGER only_from_views BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON drama_daily_views
  FOR EACH STATEMENT WHEN (pg_trigger_depth() = 0) EXECUTE FUNCTION refuse_change();
CREATE TRIGGER only_from_views BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON drama_total_views
  FOR EACH STATEMENT WHEN (pg_trigger_depth() = 0) EXECUTE FUNCTION refuse_change();

-- The largest table, so it has no foreign keys. The rows that it names are never deleted.
CREATE TABLE drama_history (
  user_id          bigint NOT NULL,
  watched_at       timestamptz NOT NULL,
  id               bigserial,
  legacy_id        bigint,
  drama_id         bigint NOT NULL,
  episode_id       bigint,
  position_seconds int NOT NULL CHECK (position_seconds >= 0),
  PRIMARY KEY (user_id, watched_at, id)
) PARTITION BY RANGE (watched_at);
CREATE INDEX drama_history_imported ON drama_history (legacy_id) WHERE legacy_id IS NOT NULL;
CREATE TABLE drama_history_unsorted PARTITION OF drama_history DEFAULT;

-- A work table of the import: the 1.0 rows that the running S6 has listed as left out.
CREATE TABLE migration_left_out (
  source_table text COLLATE "C",
  source_id    bigint,
  PRIMARY KEY (source_table, source_id)
);
