-- The reference schema: a 1.0 database of this shape needs no mapping. Its codes are in mapping/reference.py.

CREATE TABLE users (
  id                 bigserial PRIMARY KEY,
  user_id            bigint NOT NULL UNIQUE,
  type               smallint NOT NULL DEFAULT 1,
  status             smallint NOT NULL DEFAULT 1,
  nickname           varchar,
  avatar             varchar,
  comment            text,
  email              varchar,
  mobile             varchar,
  password           varchar,
  pay_password       varchar,
  otp                varchar,
  meta               bigint NOT NULL DEFAULT 0,
  verified_meta      bigint NOT NULL DEFAULT 0,
  available_point    numeric NOT NULL DEFAULT 0,
  frozen_point       numeric NOT NULL DEFAULT 0,
  inviter_fans       varchar[],
  inviter_user_ids   bigint[],
  tips_level         smallint NOT NULL DEFAULT 6,
  highest_tips_level smallint NOT NULL DEFAULT 6,
  terminated_at      timestamptz,
  created_at         timestamptz NOT NULL DEFAULT now(),
  updated_at         timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE verifications (
  id         bigserial PRIMARY KEY,
  no         varchar,
  user_id    bigint NOT NULL,
  status     smallint NOT NULL,
  country    varchar,
  first_name varchar,
  last_name  varchar,
  id_type    smallint,
  number     varchar,
  front_url  varchar,
  back_url   varchar,
  created_at timestamptz NOT NULL DEFAULT now(),
  updated_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE tips_ledgers (
  id           bigint PRIMARY KEY,
  user_id      bigint NOT NULL,
  robot_id     bigint,
  total_amount numeric NOT NULL,
  status       smallint NOT NULL
);

CREATE TABLE robots (
  id                 bigserial PRIMARY KEY,
  title              varchar NOT NULL,
  avatar             varchar,
  fold_text          text,
  type               varchar NOT NULL,
  status             smallint NOT NULL DEFAULT 1,
  version_type       smallint NOT NULL DEFAULT 2,
  support_amount     numeric(20,8) NOT NULL,
  price              numeric(20,8) NOT NULL DEFAULT 0,
  income_duration    int NOT NULL,
  buy_limit          int NOT NULL DEFAULT 0,
  run_limit          int NOT NULL DEFAULT 0,
  total_amount_limit numeric NOT NULL DEFAULT -1,
  buy_tips_level     smallint,
  on_sale_at         timestamptz,
  last_buy_at        timestamptz,
  updated_at         timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE robot_daily_income_rates (robot_id bigint NOT NULL, day_index int NOT NULL, rate numeric NOT NULL);

CREATE TABLE global_parameters (repurchase_exclusive boolean, ai_invest_exclusive boolean);

CREATE TABLE tips_param (
  max_shares_per_order int, max_amount_per_user numeric, instructions jsonb, tips_rebate jsonb, consume_rebate jsonb
);

CREATE TABLE wealth_param (
  coin_idr numeric, withdraw_min numeric, withdraw_max numeric, withdraw_free_count int, withdraw_fee_rate numeric
);

CREATE TABLE configs (key varchar PRIMARY KEY, value text NOT NULL);

CREATE TABLE playlet_groups (id bigserial PRIMARY KEY, titles jsonb, updated_at timestamptz NOT NULL DEFAULT now());

CREATE TABLE playlets (
  id bigserial PRIMARY KEY, group_id bigint, titles jsonb, descriptions jsonb, covers jsonb, banner_covers jsonb,
  status smallint NOT NULL DEFAULT 1,
  created_at timestamptz NOT NULL DEFAULT now(), updated_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE playlet_episodes (
  id bigserial PRIMARY KEY, playlet_id bigint NOT NULL, episode_no int NOT NULL, video_id varchar,
  video_info jsonb,
  is_old_ali boolean NOT NULL DEFAULT false,
  duration_seconds int, updated_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE subtitles (
  id bigserial PRIMARY KEY, episode_id bigint NOT NULL, language varchar, url varchar,
  updated_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE chats (
  id bigserial PRIMARY KEY, user_id bigint NOT NULL, episode_id bigint NOT NULL, offset_seconds int, content text,
  created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE sensitive_words (id bigserial PRIMARY KEY, word varchar NOT NULL);

CREATE TABLE playlet_materials (
  id bigserial PRIMARY KEY, playlet_id bigint NOT NULL, titles jsonb, descriptions jsonb, url varchar,
  updated_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE ad_records (
  id bigserial PRIMARY KEY, user_id bigint NOT NULL, playlet_id bigint, episode_no int,
  created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE user_playlet_episodes (
  id bigserial PRIMARY KEY, user_id bigint NOT NULL, playlet_id bigint NOT NULL, episode_no int, position_seconds int,
  updated_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE user_playlet_collects (
  id bigserial PRIMARY KEY, user_id bigint NOT NULL, playlet_id bigint NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE user_playlet_ledgers (
  id bigserial PRIMARY KEY, user_id bigint NOT NULL, playlet_id bigint NOT NULL, episode_no int, position_seconds int,
  created_at timestamptz NOT NULL DEFAULT now()
);
