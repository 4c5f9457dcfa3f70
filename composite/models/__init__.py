"""Composite runs, their publications, student consent and model weights."""

from composite.models.consents import Consent
from composite.models.publications import Publication, Withdrawal
from composite.models.runs import Answer, Run, RunInput, Subsampling
from composite.models.weights import StoredWeights, Tuning

__all__ = [
    "Answer",
    "Consent",
    "Publication",
    "Run",
    "RunInput",
    "StoredWeights",
    "Subsampling",
    "Tuning",
    "Withdrawal",
]
