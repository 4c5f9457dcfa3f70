"""The state that the steps of the demo share."""

from dataclasses import dataclass, field

import numpy as np

from accounts.models import User
from courses.models import Assignment
from ontology.models import Release


@dataclass
class DemoState:
    users: dict[str, User]
    release: Release
    rng: np.random.Generator
    # Closed and graded, with feedback released: ready for a composite.
    finished_assignments: list[Assignment] = field(default_factory=list)
