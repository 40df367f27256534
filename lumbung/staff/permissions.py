from enum import auto

from lumbung.core.records import Choice

EVERY_PERMISSION = "*"


class Permission(Choice):
    USER_READ = auto()
    USER_MANAGE = auto()
    KYC_REVIEW = auto()
    DELIVERY_READ = auto()

    LEDGER_READ = auto()
    PAYMENT_READ = auto()
    WITHDRAWAL_REVIEW = auto()
    TREASURY_READ = auto()
    TREASURY_MANAGE = auto()
    REPORT_READ = auto()

    VAULT_READ = auto()
    VAULT_MANAGE = auto()
    HOLDING_READ = auto()
    PRODUCT_MANAGE = auto()

    LOYALTY_READ = auto()
    LOYALTY_MANAGE = auto()
    PARTNER_MANAGE = auto()
    DRAMA_MANAGE = auto()
    COMMENT_MODERATE = auto()

    IMPORT_MANAGE = auto()
    SETTINGS_MANAGE = auto()
    STAFF_MANAGE = auto()
    INVITER_MANAGE = auto()
    AUDIT_READ = auto()


# Every route behind one of these applies the data scope. The rest concern the whole business, so an admin with
# a scope does not have them, whatever their roles say.
SCOPED_PERMISSIONS = frozenset(
    {
        Permission.USER_READ,
        Permission.USER_MANAGE,
        Permission.KYC_REVIEW,
        Permission.DELIVERY_READ,
        Permission.LEDGER_READ,
        Permission.PAYMENT_READ,
        Permission.WITHDRAWAL_REVIEW,
        Permission.REPORT_READ,
        Permission.VAULT_READ,
        Permission.VAULT_MANAGE,
        Permission.HOLDING_READ,
        Permission.LOYALTY_READ,
    }
)
