"""Locate and load the optional sentence encoder and each release's vectors in the data directory."""

import logging
from functools import lru_cache
from pathlib import Path

from django.conf import settings

from common.errors import DomainError
from ontology import snapshots
from ontology.core.search.encoder import InvalidEncoderError, SentenceEncoder
from ontology.core.search.vectors import IndexVectors
from ontology.models import Release

logger = logging.getLogger(__name__)


def get_encoder_directory() -> Path:
    return settings.DATA_DIR / "encoder"


def get_vectors_directory(release: Release) -> Path:
    return get_encoder_directory() / "vectors" / release.directory.name


def is_encoder_loaded(release: Release) -> bool:
    return get_encoder_and_vectors(release) is not None


def get_encoder_and_vectors(release: Release) -> tuple[SentenceEncoder, IndexVectors] | None:
    """Return the encoder and the vectors of `release`, or None if either is missing or invalid.

    Each call checks the modification time of the vectors, so a running server uses new ones without a restart.
    """
    vectors_directory = get_vectors_directory(release)
    try:
        return _load_encoder_and_vectors(vectors_directory, vectors_directory.stat().st_mtime_ns)
    except FileNotFoundError:
        return None


@lru_cache(maxsize=snapshots.MAX_CACHED_RELEASE_COUNT)
def _load_encoder_and_vectors(vectors_directory: Path, mtime_ns: int) -> tuple[SentenceEncoder, IndexVectors] | None:
    """Load both, or log the error and return None. `mtime_ns` is only part of the cache key."""
    encoder_directory = get_encoder_directory()
    try:
        encoder = _load_sentence_encoder(encoder_directory, encoder_directory.stat().st_mtime_ns)
        return encoder, IndexVectors.load(vectors_directory)
    except InvalidEncoderError, DomainError, OSError, ValueError, EOFError:
        logger.exception("The sentence encoder cannot be loaded, so search runs without it. Run load_encoder again.")
        return None


@lru_cache(maxsize=1)
def _load_sentence_encoder(directory: Path, mtime_ns: int) -> SentenceEncoder:
    """Load the encoder that all releases share. `mtime_ns` is only part of the cache key."""
    return SentenceEncoder(directory)
