from lumbung.core.features import Feature
from lumbung.staff import errors, roles, settings
from lumbung.staff.appointments import CREATE, RESET, SET_ACCESS
from lumbung.staff.users.attachments import ATTACH_IDENTITY
from lumbung.staff.users.inviters import CORRECT_INVITER
from lumbung.staff.users.restrictions import RENEW_BLOCK

FEATURE = Feature(
    errors=[errors],
    actions=[CREATE, SET_ACCESS, RESET, roles.SAVE, settings.SAVE, RENEW_BLOCK, ATTACH_IDENTITY, CORRECT_INVITER],
)
