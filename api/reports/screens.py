from api.screens.kinds import Screen, Table

SCREENS: list[Screen] = [Table("report/daily", "Daily figures")]
