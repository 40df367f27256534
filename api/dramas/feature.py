from api.dramas import admin_routes, app_routes, callback_routes, comment_routes, subtitle_routes, video_routes
from api.dramas.directories import DIRECTORIES
from api.dramas.screens import SCREENS
from api.features import ApiFeature
from api.screens.kinds import Group, Section

FEATURE = ApiFeature(
    app_routers=[app_routes.router, callback_routes.router],
    admin_routers=[admin_routes.router, comment_routes.router, subtitle_routes.router, video_routes.router],
    screens=SCREENS,
    directories=DIRECTORIES,
    menu=[
        Section(
            Group.ENGAGEMENT,
            "Dramas",
            "drama/list drama-group/list video/list subtitle-job/list drama/daily-views drama/ad-views",
        ),
        Section(Group.ENGAGEMENT, "Comments", "comment/list sensitive-word/list sensitive-word/try"),
    ],
)
