from lumbung.core.errors import Refusal


class DramaNotFound(Refusal, code=30001, status=404):
    """There is no such drama."""


class EpisodeNotFound(Refusal, code=30002, status=404):
    """There is no such episode."""


class GroupNotFound(Refusal, code=30003, status=404):
    """There is no such group."""


class MaterialNotFound(Refusal, code=30004, status=404):
    """There is no such promotional material."""


class EpisodeNumberTaken(Refusal, code=30005, status=409):
    """This drama already has an episode with that number."""


class PlayKeyMissing(Refusal, code=30006, status=409):
    """This deployment has no key for encrypting play addresses."""


class VideoNotFound(Refusal, code=30101, status=404):
    """There is no such video."""


class VideoNotReady(Refusal, code=30102, status=409):
    """This needs a video that is ready to play."""


class UploadFinished(Refusal, code=30103, status=409):
    """This video's file has already arrived. Start a new upload to replace it."""


class VideoServiceUnavailable(Refusal, code=30104, status=503):
    """The video or subtitle service is not configured, or did not take the request."""


class VideoUnsuitable(Refusal, code=30105, status=409):
    """The video is not one that this can be done to."""


class InvalidSubtitles(Refusal, code=30201, status=400):
    """That is not a subtitle file that can be read whole."""


class SubtitleJobNotFound(Refusal, code=30202, status=404):
    """There is no such subtitle job."""


class SubtitleJobExists(Refusal, code=30203, status=409):
    """This work has already been ordered for this video."""


class SubtitleJobStateConflict(Refusal, code=30204, status=409):
    """The job's state does not allow this."""


class CommentNotFound(Refusal, code=30301, status=404):
    """There is no such comment."""


class CommentBlocked(Refusal, code=30302, status=400):
    """The comment holds a word that is not allowed."""
