from lumbung.core.features import Feature

FEATURE = Feature()
