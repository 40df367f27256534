from lumbung.core.errors import Refusal


class ImportRunNotFound(Refusal, code=40001, status=404):
    """There is no such import run."""


class ImportNotRunning(Refusal, code=40002, status=409):
    """No import is running."""


class ImportOptionsDiffer(Refusal, code=40003, status=409):
    """The import was started with other options."""


class ImportClosed(Refusal, code=40004, status=409):
    """This deployment can no longer begin such a run."""


class NothingToApprove(Refusal, code=40005, status=409):
    """The import has nothing to approve."""


class InvalidSource(Refusal, code=40006, status=400):
    """The source database cannot be imported."""


class InvalidPlanFile(Refusal, code=40007, status=400):
    """The plan file cannot be used."""


class InvalidMapping(Refusal, code=40008, status=400):
    """The mapping file cannot be used."""
