"""Dramas: the catalogue, videos, subtitles, comments, views and watch history."""

from migrations.steps import sql_steps

revision = "0016"
down_revision = "0015"
upgrade, downgrade = sql_steps("dramas")
