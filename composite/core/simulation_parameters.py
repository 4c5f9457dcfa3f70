"""The parameters of a simulated class, and the distributions that training draws them from."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from numpy.random import Generator


@dataclass(frozen=True)
class ClassSimulationParameters:
    """How simulated students annotate. The defaults resemble the undergraduates of Chang et al. 2020.

    A substitution replaces a term with a parent, sibling or child. A distractor is a term from a similar disease.
    The order of the fields and of the draws below determines the classes that a seed gives.
    """

    recall_log_odds: float = 0.0  # Log odds that an average student annotates an average true term.
    recall_spread: float = 1.1  # Standard deviation of those log odds between students.
    trait_correlation: float = 0.55  # Correlation of a student's traits between the two diseases.
    frequency_effect: float = 1.8  # Difference in log odds between the rarest finding and an obligate one.
    term_spread: float = 0.8  # Standard deviation of the log odds between terms.
    obscure_term_fraction: float = 0.33  # Fraction of terms that few students encounter.
    obscure_term_penalty: float = 2.8  # Log odds subtracted for those terms.
    substitution_rate: float = 0.35
    shared_substitution_fraction: float = 0.5  # Fraction of substitutions that use the same term as other students.
    original_retention_rate: float = 0.25  # Fraction of substitutions that retain the original term too.
    distractor_substitution_factor: float = 0.3  # Substitution rate of distractors, relative to true terms.
    error_spread: float = 0.33  # Standard deviation of the log error rate between students.
    similar_disease_count: int = 6
    exposure_probability: float = 0.6  # Probability that a student reads about a given similar disease.
    misleading_source_probability: float = 0.68  # The same for the first one, which is the misleading source.
    misleading_source_factor: float = 3.2  # Rate of distractors from that source, relative to the others.
    confusion_probability: float = 0.22  # Probability of annotating a term of a similar disease after reading about it.
    omitted_term_ratio: float = 0.0  # Real findings that the standard omits, per term that it lists.
    mean_random_term_count: float = 0.4  # Unrelated terms in one annotation.
    low_effort_fraction: float = 0.07
    spam_fraction: float = 0.02
    copy_fraction: float = 0.07

    def jitter_values(self, rng: Generator) -> Self:
        """Return a copy with each parameter multiplied by a random factor near 1."""
        changes: dict[str, Any] = {
            name: type(value)(value * rng.uniform(0.7, 1.35)) for name, value in asdict(self).items()
        }
        return replace(self, **changes)

    @classmethod
    def from_broad_prior(cls, rng: Generator) -> Self:
        """Draw from the whole range of classes that the model must handle, including sparse and very precise ones."""
        noise_level = rng.uniform(0, 1) ** 0.8
        return cls(
            recall_log_odds=rng.uniform(-2.5, 2.0),
            recall_spread=rng.uniform(0.3, 1.4),
            trait_correlation=rng.uniform(0.2, 0.9),
            frequency_effect=rng.uniform(0.5, 3.0),
            term_spread=rng.uniform(0.4, 1.6),
            obscure_term_fraction=rng.uniform(0.05, 0.6),
            obscure_term_penalty=rng.uniform(1.5, 6.0),
            substitution_rate=rng.uniform(0.05, 0.5),
            shared_substitution_fraction=rng.uniform(0.2, 0.9),
            original_retention_rate=rng.uniform(0, 0.7),
            distractor_substitution_factor=rng.uniform(0.01, 1),
            error_spread=rng.uniform(0.15, 0.7),
            misleading_source_factor=rng.uniform(1, 4),
            similar_disease_count=int(rng.integers(2, 12)),
            exposure_probability=rng.uniform(0.15, 0.9),
            misleading_source_probability=rng.uniform(0.0, 0.9),
            confusion_probability=noise_level * rng.uniform(0.1, 0.55),
            omitted_term_ratio=rng.uniform(0, 1) ** 3 * 0.3,
            mean_random_term_count=noise_level * rng.uniform(0, 3),
            low_effort_fraction=rng.uniform(0, 0.2),
            spam_fraction=noise_level * rng.uniform(0, 0.1),
            copy_fraction=rng.uniform(0, 0.25),
        )

    @classmethod
    def from_case_report_prior(cls, rng: Generator) -> Self:
        """Draw a class whose students each read one case report, and so have high precision and low recall."""
        return cls(
            recall_log_odds=rng.uniform(-2.8, 0.0),
            recall_spread=rng.uniform(0.4, 1.2),
            trait_correlation=rng.uniform(0.1, 0.7),
            frequency_effect=rng.uniform(1.0, 3.0),
            term_spread=rng.uniform(1.4, 2.8),
            obscure_term_fraction=rng.uniform(0.25, 0.75),
            obscure_term_penalty=rng.uniform(8.0, 14.0),
            substitution_rate=rng.uniform(0.05, 0.25),
            shared_substitution_fraction=rng.uniform(0.85, 1.0),
            original_retention_rate=0.0,
            error_spread=rng.uniform(0.1, 0.4),
            similar_disease_count=3,
            exposure_probability=rng.uniform(0.0, 0.5),
            misleading_source_probability=1.0,
            misleading_source_factor=1.0,
            confusion_probability=rng.uniform(0.0, 0.08),
            omitted_term_ratio=rng.uniform(0.2, 0.8),
            mean_random_term_count=rng.uniform(0, 0.05),
            low_effort_fraction=0.0,
            spam_fraction=0.0,
            copy_fraction=rng.uniform(0, 0.3),
        )


DEFAULT_PARAMETERS = ClassSimulationParameters()
