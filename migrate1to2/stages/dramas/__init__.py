"""S6: the drama catalogue, and what users did with it.

Until the accounts open, 1.0 is right: a later run undoes edits to rehearsed rows. Videos, subtitles and sensitive
words that staff have added here stay.
"""

from migrate1to2.stages.dramas import catalogue, comparison, viewing, words
from migrate1to2.steps import Stage

STAGE = Stage("S6", "Dramas", [*catalogue.STEPS, words.STEP, *viewing.STEPS], checks=[*comparison.CHECKS, words.match])
