"""A person's roster details, and an index that finds people by their identifiers."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

IDENTIFIER_FIELDS = ("lms_id", "student_number", "username", "email")
# A person can have several addresses and usernames, but only one value of each of these.
SINGLE_VALUED_FIELDS = {"student_number", "lms_id"}
MAX_FIELD_LENGTHS = {"name": 200, "email": 254, "student_number": 100, "username": 254, "lms_id": 100}


@dataclass(frozen=True)
class Person:
    name: str = ""
    email: str = ""
    student_number: str = ""
    username: str = ""
    lms_id: str = ""

    def __str__(self) -> str:
        return self.name or self.username or self.email or self.student_number or self.lms_id

    @property
    def has_identifier(self) -> bool:
        return any(getattr(self, field_name) for field_name in IDENTIFIER_FIELDS)

    def iter_identifiers(self) -> Iterator[tuple[str, str]]:
        """Yield the field name and normalised value of each identifier.

        Values are case-folded, and numbers lose their leading zeros, which spreadsheets drop.
        """
        for field_name in IDENTIFIER_FIELDS:
            value = getattr(self, field_name).casefold()
            if value.isdecimal():
                value = value.lstrip("0") or value
            if "@" in value:
                # Many universities use the email address as the username.
                yield "email", value
            elif value:
                yield field_name, value

    def conflicts_with(self, other: Self) -> bool:
        """Return whether this person and `other` both have a student number or an LMS id, and it differs."""
        identifiers = dict(self.iter_identifiers())
        other_identifiers = dict(other.iter_identifiers())
        shared_fields = identifiers.keys() & other_identifiers.keys() & SINGLE_VALUED_FIELDS
        return any(identifiers[field_name] != other_identifiers[field_name] for field_name in shared_fields)

    def merge_details(self, other: Self) -> Self:
        """Return a copy with the non-empty fields of `other`, except a number that has only lost its leading zeros."""
        updates = {
            field_name: value
            for field_name, value in vars(other).items()
            if value and value != getattr(self, field_name).lstrip("0")
        }
        return replace(self, **updates)


class PersonIndex:
    """Maps identifiers to the ids of the people who have them. Names are not indexed."""

    def __init__(self, people_by_id: Mapping[int, Person]) -> None:
        self._ids_by_identifier: dict[tuple[str, str], set[int]] = defaultdict(set)
        for person_id, person in people_by_id.items():
            self.add_person(person_id, person)

    def add_person(self, person_id: int, person: Person) -> None:
        for identifier in person.iter_identifiers():
            self._ids_by_identifier[identifier].add(person_id)

    def find_ids(self, person: Person) -> set[int]:
        """Return the ids that share an identifier with `person`. Several ids mean that its identifiers disagree."""
        person_ids: set[int] = set()
        for identifier in person.iter_identifiers():
            person_ids.update(self._ids_by_identifier.get(identifier, ()))
        return person_ids
