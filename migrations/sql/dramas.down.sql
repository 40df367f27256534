DROP TABLE migration_left_out;
DROP VIEW playable_episodes;
DROP TABLE drama_history, drama_total_views, drama_daily_views, drama_views, drama_ad_views, drama_progress,
  drama_favourites, drama_comments, sensitive_words, subtitle_jobs, drama_subtitles, drama_videos, drama_episodes,
  drama_materials, dramas, drama_groups;
DROP FUNCTION count_drama_view;
