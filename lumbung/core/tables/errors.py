from lumbung.core.errors import Refusal


class FileUnreadable(Refusal, code=15201, status=400):
    """The file cannot be read as a table."""


class FileAmbiguous(Refusal, code=15202, status=400):
    """The file can be read in more than one way."""


class FileTooLarge(Refusal, code=15203, status=413):
    """The file is past a size limit."""


class ExportTooLong(Refusal, code=15204, status=400):
    """The file would have too many rows. Narrow the filters, for instance to a shorter period."""
